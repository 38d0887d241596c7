#include "fit/fitted.hpp"

#include <fmt/core.h>

#include <limits>

namespace warpfit::table {

std::string target_path(Index target, std::string_view member) {
  return fmt::format("/targets/{}/{}", target, member);
}

std::vector<std::string> coefficient_names(const LinearModel& model) {
  std::vector<std::string> names = warpfit::term_names(model);
  if (model.has_intercept) names.insert(names.begin(), "intercept");
  return names;
}

std::vector<double> coefficient_values(const LinearModel& model, Index target,
                                       const std::vector<Index>& undefined) {
  const auto first = model.coefficients.begin() + target * model.terms();
  std::vector<double> values(first, first + model.terms());
  for (const Index term : undefined) values[term] = std::numeric_limits<double>::quiet_NaN();
  if (model.has_intercept) values.insert(values.begin(), model.intercepts[target]);
  return values;
}

void write_coefficients(JsonWriter& json, const LinearModel& model,
                        const std::vector<Index>& undefined) {
  json.set("/terms", coefficient_names(model));
  for (Index target = 0; target < model.targets; ++target) {
    json.set(target_path(target, "coefficients"), coefficient_values(model, target, undefined));
  }
}

LeastSquaresOptions least_squares_options(const FitData& data, const FitArguments& arguments) {
  return {.intercept = arguments.intercept,
          .weights = data.train().weights,
          .degrees = data.terms().degrees,
          .minimum_norm = arguments.minimum_norm};
}

}  // namespace warpfit::table
