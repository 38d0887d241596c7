#include "least_squares/newton/mixed_precision_fit.hpp"

#include <algorithm>
#include <cmath>

#include "least_squares/newton/gaussian_objective.hpp"
#include "math/rank_rule.hpp"

namespace warpfit {
namespace {

// Whether the rank rule would alias no feature. Any residual is X w, with
// |X w|^2 >= |norms * w|^2 / |inverse(A)|. The rule's bound is at most
// tolerance * |norms * w| * offset, with offset^2 the sum of (uncentred norm / centred norm)^2.
bool has_full_rank(const ApproximateHessian& hessian, const DatasetScaling& scaling) {
  constexpr double kMaxTolerance = 2 * kMaxDecimalError;
  // For the error in the estimate of |inverse(A)|.
  constexpr double kMargin = 8;
  double offset_squared = 0;
  for (Index j = 0; j < hessian.feature_count(); ++j) {
    const double mean = scaling.columns[j].shift * scaling.columns[j].scale + hessian.means[j];
    offset_squared += 1 + hessian.weight_sum * std::pow(mean / hessian.norms[j], 2);
  }
  return kMargin * hessian.inverse_norm * kMaxTolerance * kMaxTolerance * offset_squared < 1;
}

std::optional<LeastSquaresFit> fit_by_newton(Backend& backend, const Dataset& data, bool intercept,
                                             double alpha) {
  MixedPrecisionBackend& operations = backend.mixed_precision();
  const DatasetScaling scaling = operations.estimate_scaling(data, intercept);
  const auto is_invalid = [](const SampledScaling& column) { return std::isnan(column.scale); };
  if (std::isnan(scaling.weight_scale) || std::ranges::any_of(scaling.columns, is_invalid)) {
    return std::nullopt;
  }
  const Index feature_count = data.x.cols;
  const Index target_count = data.y.cols;
  std::vector<double> penalties(feature_count);
  for (Index j = 0; j < feature_count; ++j) {
    penalties[j] = alpha * scaling.weight_scale * std::pow(scaling.columns[j].scale, 2);
  }
  const std::optional<ApproximateHessian> hessian =
      ApproximateHessian::factor(operations, operations.compute_approximate_gram(data, scaling),
                                 scaling, penalties, intercept);
  if (!hessian || (alpha == 0 && !has_full_rank(*hessian, scaling))) {
    return std::nullopt;
  }

  LeastSquaresFit fit{
      .model = LinearModel{.features = feature_count,
                           .targets = target_count,
                           .has_intercept = intercept,
                           .intercepts = std::vector<double>(target_count),
                           .coefficients = std::vector<double>(feature_count * target_count)},
      .rank = hessian->order,
      .r_squared = std::vector<double>(target_count),
      .rmse = std::vector<double>(target_count),
      .device = backend.device(),
      .condition = hessian->condition,
      .digits = HUGE_VAL};
  for (Index target = 0; target < target_count; ++target) {
    backend.workers().poll();
    GaussianObjective objective(operations, data, scaling, penalties, *hessian, target);
    const std::optional<NewtonIterate> solution =
        minimize_newton(*hessian, objective, hessian->initial_solutions[target]);
    if (!solution) return std::nullopt;
    objective.write_results(*solution, fit);
  }
  return fit;
}

}  // namespace

bool should_use_mixed_precision(Backend& backend, const Dataset& data,
                                const LeastSquaresOptions& options) {
  // With fewer rows for each column, the design is seldom well conditioned.
  constexpr Index kMinRowsPerColumn = 4;
  return options.form == Form::automatic && data.degrees.empty() &&
         data.rows() >= kMinRowsPerColumn * data.x.cols &&
         backend.mixed_precision().is_faster_than_float64(data);
}

std::optional<LeastSquaresFit> try_mixed_precision_fit(Backend& backend, const Dataset& data,
                                                       bool intercept, double alpha) {
  try {
    return fit_by_newton(backend, data, intercept, alpha);
  } catch (const DeviceError& error) {
    // cuBLAS and cuSOLVER report a lack of memory under several statuses. Any other recoverable
    // fault either spares the exact path or is reported by it.
    if (!error.recoverable()) throw;
  }
  backend.mixed_precision().release_workspace();
  return std::nullopt;
}

}  // namespace warpfit
