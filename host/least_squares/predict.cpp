#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "least_squares/residual_products.hpp"
#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"
#include "warpfit/linear_model.hpp"

namespace warpfit {
namespace {

void check_arguments(const LinearModel& model, const InputView& x, const InputView& y,
                     const char* y_name) {
  check_model(model);
  check_pair(x, "x", y, y_name);
  if (x.cols != model.features) {
    throw InvalidArgument(
        fmt::format("x has {} columns but the model has {} features", x.cols, model.features));
  }
  if (y.cols != model.targets) {
    throw InvalidArgument(fmt::format("{} has {} columns but the model has {} targets", y_name,
                                      y.cols, model.targets));
  }
}

// A factor for errors whose squares came to this mean, so that none overflows, and none that
// matters underflows.
double scale_into_range(double sum) {
  if (!std::isfinite(sum)) return 0x1p-600;
  return sum < 0x1p-900 ? 0x1p600 : 1;
}

// For each target, of (y - prediction) * scale. A last combination, the ones, sums the weights.
std::vector<double> weighted_mean_squares(const ReplayableData& source, const TermScaling& scaling,
                                          const LinearModel& model, std::span<const double> scale) {
  const Index order = count_columns(source.data);
  const Index terms = model.terms();
  std::vector<DoubleDouble> combinations((model.targets + 1) * order);
  for (Index t = 0; t < model.targets; ++t) {
    DoubleDouble* combination = &combinations[t * order];
    for (Index j = 0; j < terms; ++j) combination[j] = {-model.coefficient(t, j) * scale[t]};
    combination[terms + t] = {scale[t]};
    combination[order - 1] = {-model.intercepts[t] * scale[t]};
  }
  combinations.back() = {1};
  const std::vector<DoubleDouble> sums =
      residual_sums(source, scaling, combinations, ResidualSums::squares);
  std::vector<double> means(model.targets);
  for (Index t = 0; t < model.targets; ++t) {
    means[t] = sums[t * (order + 1) + order].high / sums.back().high;
  }
  return means;
}

// From one float64 pass. Returns nothing unless the sums are well inside float64's range, which
// also shows that every value is finite and every weight valid.
std::optional<std::vector<double>> try_weighted_rmse(const ReplayableData& source,
                                                     const LinearModel& model) {
  std::vector<double> sums =
      source.backend.squared_errors(model, source.data, std::vector<double>(model.targets, 1.0));
  if (!std::ranges::all_of(sums, [](double sum) { return sum > 0x1p-500 && sum < 0x1p500; })) {
    return std::nullopt;
  }
  const double weight = sums.back();
  sums.pop_back();
  for (double& sum : sums) sum = std::sqrt(sum / weight);
  return sums;
}

}  // namespace

void predict(Context& context, const LinearModel& model, const InputView& x,
             const OutputView& out) {
  const InputView written = as_input(out);
  check_arguments(model, x, written, "out");
  if (x.rows == 0) return;
  Backends::of(context).for_views({x, "x"}, {written, "out"}).predict(model, x, out);
}

std::vector<double> root_mean_squared_error(Context& context, const LinearModel& model,
                                            const InputView& x, const InputView& y,
                                            const std::optional<InputView>& weights) {
  check_arguments(model, x, y, "y");
  if (x.rows == 0) throw InvalidArgument("x has no rows");
  Dataset data{x, y};
  Backend& backend = Backends::of(context).for_views({x, "x"}, {y, "y"});
  TermScaling scaling;
  if (weights) {
    check_weight_view(x, *weights);
    backend.check_memory(*weights, "weights");
    data = {x, y, *weights, model.degrees};
    if (auto errors = try_weighted_rmse({backend, data}, model)) return std::move(*errors);
    const WeightScan scan = backend.scan_weights(data);
    check_weights(scan, data.columns(), Missing::error);
    if (scan.positive == 0) throw InvalidArgument("all weights are zero");
    scaling.weight_scale = std::ldexp(1.0, -scan.exponent());
  }
  const auto mean_squares = [&](std::span<const double> scale) {
    if (weights) return weighted_mean_squares({backend, data}, scaling, model, scale);
    std::vector<double> sums = backend.squared_errors(model, data, scale);
    for (double& sum : sums) sum /= static_cast<double>(x.rows);
    return sums;
  };
  std::vector<double> scale(model.targets, 1.0);
  std::vector<double> sums = mean_squares(scale);
  if (!all_finite(sums)) {
    check_finite(backend.scan_columns({x, y}), x.cols, Missing::error);
  }
  std::ranges::transform(sums, scale.begin(), scale_into_range);
  if (std::ranges::count(scale, 1.0) != model.targets) {
    sums = mean_squares(scale);
  }
  std::vector<double> errors(model.targets);
  for (Index target = 0; target < model.targets; ++target) {
    errors[target] = std::sqrt(sums[target]) / scale[target];
  }
  return errors;
}

}  // namespace warpfit
