#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inference/distributions.hpp"
#include "inference/second_pass.hpp"
#include "inference/uncertainty.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// Appends each aliased term to the root, with the row that gives its violation of its constraint,
// over the tolerance. Returns the number of those rows.
Index append_constraints(const Uncertainty& uncertainty, CovarianceRoot& covariance) {
  if (uncertainty.constraints.empty()) return 0;
  auto& [coordinates, kept, root] = covariance;
  const Index rank = std::ssize(kept);
  const double* constraint = uncertainty.constraints.data();
  for (Index column = coordinates.first_term; column < coordinates.first_target; ++column) {
    if (std::ranges::binary_search(uncertainty.kept, column - coordinates.first_term)) continue;
    const double tolerance = constraint[rank];
    for (Index k = 0; k < std::ssize(kept); ++k)
      root.push_back({k < rank ? -constraint[k] / tolerance : 0});
    root.push_back({1 / tolerance});
    kept.push_back(column);
    constraint += rank + 1;
  }
  return std::ssize(kept) - rank;
}

}  // namespace

void predict_interval(Context& context, const LinearModel& model, const InputView& x,
                      const OutputView& out, const IntervalOptions& options) {
  constexpr Index kColumnsEach = 3;
  const InputView written = as_input(out);
  check_model(model);
  if (!model.uncertainty) {
    throw InvalidArgument(
        "the model has no uncertainty, so it gives no intervals; set model.uncertainty = "
        "infer(fit).uncertainty, which needs an unpenalised fit with residual degrees of freedom");
  }
  const Uncertainty& uncertainty = *model.uncertainty;
  check_uncertainty(uncertainty, model);
  check_pair(x, "x", written, "out");
  if (x.cols != model.features || out.cols != kColumnsEach * model.targets) {
    throw InvalidArgument(fmt::format("x has {} columns and out has {}; the model needs {} and {}",
                                      x.cols, out.cols, model.features,
                                      kColumnsEach * model.targets));
  }
  const double t = t_for_level(options.level, uncertainty.degrees_of_freedom);
  if (options.weights) check_weight_view(x, *options.weights);
  if (x.rows == 0) return;

  Backend& backend = Backends::of(context).for_views({x, "x"}, {written, "out"});
  Dataset data{.x = x, .y = {.rows = x.rows, .type = x.type, .memory = x.memory}};
  const bool adds_noise = options.interval == Interval::prediction;
  if (adds_noise && options.weights) {
    data.weights = *options.weights;
    backend.check_memory(data.weights, "weights");
    check_weights(backend.scan_weights(data), x.cols, Missing::drop_row);
  }
  const double weight_unit = data.weighted() ? 1 : uncertainty.mean_weight;
  for (Index target = 0; target < model.targets; ++target) {
    CovarianceRoot covariance(uncertainty, model, target);
    const Index constraint_count = append_constraints(uncertainty, covariance);
    const auto& [coordinates, kept, root] = covariance;
    RowTransform map = make_row_transform(coordinates, kept, root,
                                          coordinates.scaled_coefficients(model, target, 0, 0));
    map.recipe.output = RowOutput::interval;
    map.recipe.careful = !uncertainty.root_tails.empty();
    map.recipe.spread = t * uncertainty.scales[target];
    map.recipe.constraint_count = constraint_count;
    if (!uncertainty.rounding_floors.empty())
      map.recipe.min_squares = std::pow(uncertainty.rounding_floors[target], 2);
    if (adds_noise) map.recipe.noise = t * uncertainty.residual_sd[target] / std::sqrt(weight_unit);
    write_mapped_rows(backend, map, data, kColumnsEach, out, kColumnsEach * target);
  }
}

}  // namespace warpfit
