// The `linear` kind of model file.
#include "io/linear_file.hpp"

#include <cmath>

#include "inference/uncertainty.hpp"
#include "runtime/checks.hpp"
#include "warpfit/save_file.hpp"

namespace warpfit {
namespace {

Uncertainty read_uncertainty(const DocumentReader& document) {
  std::vector<Index> exponents;
  for (const double unit : document.numbers("feature_units")) exponents.push_back(std::ilogb(unit));
  const auto read_optional_numbers = [&](std::string_view key) {
    return document.has(key) ? document.numbers(key) : std::vector<double>();
  };
  const std::vector<std::string> weight_names =
      document.has("weight_names") ? document.names("weight_names") : std::vector<std::string>();
  return {.degrees_of_freedom = document.count("degrees_of_freedom"),
          .kept = document.counts("kept_terms"),
          .exponents = std::move(exponents),
          .centres = document.numbers("term_centres"),
          .roots = document.numbers("covariance_roots"),
          .root_tails = document.numbers("covariance_root_tails"),
          .scales = document.numbers("covariance_scales"),
          .residual_sd = document.numbers("residual_sd"),
          .mean_weight = document.has("mean_weight") ? document.number("mean_weight") : 1,
          .constraints = read_optional_numbers("aliased_constraints"),
          .rounding_floors = read_optional_numbers("rounding_floors"),
          .weight_name = weight_names.empty() ? "" : weight_names.front()};
}

void write_uncertainty(const Uncertainty& uncertainty, DocumentWriter& document) {
  std::vector<double> units;
  units.reserve(uncertainty.exponents.size());
  for (const Index exponent : uncertainty.exponents) units.push_back(std::scalbln(1.0, exponent));
  document.add_count("degrees_of_freedom", uncertainty.degrees_of_freedom);
  document.add_counts("kept_terms", uncertainty.kept);
  document.add_numbers("feature_units", units);
  document.add_numbers("term_centres", uncertainty.centres);
  document.add_numbers("covariance_roots", uncertainty.roots);
  document.add_numbers("covariance_root_tails", uncertainty.root_tails);
  document.add_numbers("covariance_scales", uncertainty.scales);
  document.add_numbers("residual_sd", uncertainty.residual_sd);
  if (!uncertainty.weight_name.empty())
    document.add_names("weight_names", {&uncertainty.weight_name, 1});
  if (uncertainty.mean_weight != 1) document.add_number("mean_weight", uncertainty.mean_weight);
  if (!uncertainty.constraints.empty())
    document.add_numbers("aliased_constraints", uncertainty.constraints);
  if (!uncertainty.rounding_floors.empty())
    document.add_numbers("rounding_floors", uncertainty.rounding_floors);
}

}  // namespace

LinearModel read_linear_model(const DocumentReader& document) {
  document.require_kind(kLinearKind);
  LinearModel model{.features = document.count("features"),
                    .targets = document.count("targets"),
                    .has_intercept = document.flag("has_intercept"),
                    .intercepts = document.numbers("intercepts"),
                    .coefficients = document.numbers("coefficients"),
                    .feature_names = document.names("feature_names"),
                    .target_names = document.names("target_names")};
  if (document.has("source_columns")) model.source_columns = document.columns("source_columns");
  if (document.has("degrees")) model.degrees = document.counts("degrees");
  check_model(model);
  if (document.has("degrees_of_freedom")) {
    check_uncertainty(model.uncertainty.emplace(read_uncertainty(document)), model);
  }
  return model;
}

std::string serialize(const LinearModel& model) {
  check_model(model);
  DocumentWriter document(kLinearKind);
  document.add_count("features", model.features);
  document.add_count("targets", model.targets);
  document.add_flag("has_intercept", model.has_intercept);
  document.add_names("feature_names", model.feature_names);
  document.add_names("target_names", model.target_names);
  if (!model.source_columns.empty()) document.add_columns("source_columns", model.source_columns);
  if (!model.degrees.empty()) document.add_counts("degrees", model.degrees);
  document.add_numbers("intercepts", model.intercepts);
  document.add_numbers("coefficients", model.coefficients);
  if (model.uncertainty) {
    check_uncertainty(*model.uncertainty, model);
    write_uncertainty(*model.uncertainty, document);
  }
  return document.text();
}

LinearModel deserialize_model(std::string_view text, std::string_view origin) {
  LinearModel model;
  DocumentReader::read(text, origin,
                       [&model](const auto& document) { model = read_linear_model(document); });
  return model;
}

void save_model(const LinearModel& model, const std::filesystem::path& path) {
  save_file(path, serialize(model));
}

LinearModel load_model(const std::filesystem::path& path) {
  return deserialize_model(read_document_file(path), path.string());
}

}  // namespace warpfit
