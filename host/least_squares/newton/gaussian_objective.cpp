#include "least_squares/newton/gaussian_objective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "least_squares/accuracy_rules.hpp"
#include "least_squares/forms.hpp"

namespace warpfit {
namespace {

// One component of a random error is taken to be at most this many times its root mean square.
constexpr double kComponentMargin = 3;

}  // namespace

// The solution `point + step` and its error estimates, in scaled units.
struct GaussianObjective::Solution {
  std::vector<double> coefficients;
  double intercept = 0;  // For unshifted features and target.
  double residual_squares = 0;
  double residual_squares_error = 0;
  double rmse = 0;
  double coefficient_norm = 0;  // Each coefficient is weighted by its feature's norm.
  double error = 0;             // In that norm.
  double rounding_error = 0;    // The part of `error` that no further step removes.
  double shifted_row_size = 0;  // The magnitudes that add up to a residual in a gradient pass.
  double row_size = 0;          // The same for unshifted data.
};

GaussianObjective::GaussianObjective(MixedPrecisionBackend& backend, const Dataset& data,
                                     const DatasetScaling& scaling,
                                     std::span<const double> penalties,
                                     const ApproximateHessian& hessian, Index target)
    : backend_(backend),
      data_(data),
      scaling_(scaling),
      penalties_(penalties),
      hessian_(hessian),
      target_(target),
      target_scaling_(scaling.columns[data.x.cols + target]) {
  for (const SampledScaling& column : scaling.columns) shifts_.push_back(column.shift);
}

// The pass works in the data's units. The scales are powers of two, so converting is exact.
std::vector<double> GaussianObjective::compute_negative_gradient(std::span<const double> point) {
  const Index feature_count = data_.x.cols;
  const double target_scale = target_scaling_.scale;
  std::vector<double> coefficients(feature_count);
  for (Index j = 0; j < feature_count; ++j) {
    coefficients[j] = point[j] * scaling_.columns[j].scale / target_scale;
  }
  const double intercept = hessian_.has_intercept() ? point.back() / target_scale : 0;
  Gradient gradient = backend_.compute_gradient(data_, {target_, shifts_, coefficients, intercept});

  const double sum_scale = scaling_.weight_scale * target_scale;
  const ResidualTotals& totals = gradient.totals;
  totals_ = {.residuals = totals.residuals * sum_scale,
             .residual_squares = totals.residual_squares * sum_scale * target_scale,
             .targets = totals.targets * sum_scale,
             .target_squares = totals.target_squares * sum_scale * target_scale,
             .weights = totals.weights * scaling_.weight_scale,
             .row_count = totals.row_count};
  products_ = std::move(gradient.products);
  for (Index j = 0; j < feature_count; ++j) products_[j] *= scaling_.columns[j].scale * sum_scale;
  if (hessian_.has_intercept()) products_.push_back(totals_.residuals);
  std::vector<double> negative_gradient = products_;
  for (Index j = 0; j < feature_count; ++j) negative_gradient[j] -= penalties_[j] * point[j];
  return negative_gradient;
}

bool GaussianObjective::is_converged(const NewtonIterate& iterate) const {
  const Solution solution = evaluate_solution(iterate);
  return are_coefficients_accurate(solution) && is_rmse_accurate(solution) &&
         (!hessian_.has_intercept() || is_intercept_accurate(solution));
}

void GaussianObjective::write_results(const NewtonIterate& iterate, LeastSquaresFit& fit) const {
  const Solution solution = evaluate_solution(iterate);
  const double target_scale = target_scaling_.scale;
  for (Index j = 0; j < data_.x.cols; ++j) {
    // Adding zero takes the sign off a zero.
    fit.model.coefficients[target_ * data_.x.cols + j] =
        solution.coefficients[j] * scaling_.columns[j].scale / target_scale + 0.0;
  }
  if (hessian_.has_intercept()) fit.model.intercepts[target_] = solution.intercept / target_scale;
  const double mean = hessian_.has_intercept() ? totals_.targets / totals_.weights : 0;
  fit.r_squared[target_] =
      1 - solution.residual_squares / (totals_.target_squares - mean * totals_.targets);
  fit.rmse[target_] = solution.rmse / target_scale;
  fit.rows_used = static_cast<Index>(totals_.row_count);
  fit.digits = std::min(fit.digits, digits_left_by(solution.error / solution.coefficient_norm));
}

GaussianObjective::Solution GaussianObjective::evaluate_solution(
    const NewtonIterate& iterate) const {
  const Index feature_count = data_.x.cols;
  const double root_weight = std::sqrt(totals_.weights);
  const double target_norm = hessian_.data_norms[feature_count + target_];
  const double target_shift = target_scaling_.shift * target_scaling_.scale;
  Solution solution{.shifted_row_size = target_norm / root_weight};
  double shift_size = std::abs(target_shift);
  double max_shrinkage = 0;
  DoubleDouble intercept{target_shift};
  // With H = Z'Z + P and H d = Z'r - P b, the step d lowers r'r by d'(Z'r + P (b + d)).
  double decrease = 0;
  double step_energy = 0;  // d' H d.
  for (Index j = 0; j < hessian_.order; ++j) {
    const DoubleDouble value = two_sum(iterate.point[j], iterate.step[j]);
    const double penalty = j < feature_count ? penalties_[j] : 0;
    decrease += iterate.step[j] * (products_[j] + penalty * value.high);
    step_energy += iterate.step[j] * (products_[j] - penalty * iterate.point[j]);
    if (j == feature_count) {
      intercept = intercept + value;
      break;
    }
    const double shift = shifts_[j] * scaling_.columns[j].scale;
    intercept = intercept - value * DoubleDouble{shift};
    solution.coefficients.push_back(value.high);
    solution.coefficient_norm += std::pow(value.high * hessian_.norms[j], 2);
    solution.shifted_row_size += std::abs(value.high) * hessian_.data_norms[j] / root_weight;
    shift_size += std::abs(value.high * shift);
    max_shrinkage = std::max(max_shrinkage, hessian_.data_norms[j] / hessian_.norms[j]);
  }
  solution.intercept = intercept.high;
  solution.coefficient_norm = std::sqrt(solution.coefficient_norm);
  solution.row_size = solution.shifted_row_size + shift_size;
  solution.residual_squares = std::max(totals_.residual_squares - decrease, 0.0);
  solution.residual_squares_error =
      iterate.contraction * std::abs(step_energy) + kUnitRoundoff * totals_.residual_squares;
  solution.rmse = std::sqrt(solution.residual_squares / totals_.weights);

  // Rounding in the residuals acts as noise in y, and averages out over the rows. Rounding in the
  // gradient's sums is multiplied by inverse(A).
  const double residual_noise =
      4 * std::hypot(target_norm, solution.coefficient_norm) *
      std::sqrt(hessian_.inverse_norm * static_cast<double>(feature_count) / totals_.row_count);
  const double sum_noise =
      hessian_.inverse_frobenius_norm * std::sqrt(solution.residual_squares) / 4;
  solution.rounding_error = kUnitRoundoff * max_shrinkage * (residual_noise + sum_noise);
  solution.error = iterate.error + solution.rounding_error;
  return solution;
}

bool GaussianObjective::are_coefficients_accurate(const Solution& solution) const {
  const double noise = std::sqrt(solution.residual_squares / totals_.row_count);
  for (Index j = 0; j < data_.x.cols; ++j) {
    const double sensitivity = hessian_.sensitivities[j];
    const double share =
        std::min(kComponentMargin * sensitivity / hessian_.inverse_frobenius_norm, 1.0);
    const double error = share * solution.error;
    const double size = std::abs(solution.coefficients[j]) * hessian_.norms[j];
    const double standard_error =
        noise * std::sqrt(sensitivity) * hessian_.data_norms[j] / hessian_.norms[j];
    const double rounding =
        std::max(share * solution.rounding_error, kUnitRoundoff * solution.coefficient_norm);
    if (error > kUsualLimits.coefficient * size &&
        is_clearly_nonzero(size + error, standard_error, rounding)) {
      return false;
    }
  }
  return solution.error <= kUsualLimits.coefficients * solution.coefficient_norm;
}

// The intercept is mean(y) - b' mean(x), so an error e in A's system moves it by e' inverse(A) m.
bool GaussianObjective::is_intercept_accurate(const Solution& solution) const {
  const double gain = 1 / std::sqrt(totals_.weights) +
                      kComponentMargin * hessian_.mean_response / hessian_.inverse_frobenius_norm;
  const double mean_rounding =
      kUnitRoundoff * solution.shifted_row_size / std::sqrt(totals_.row_count);
  const double error = gain * solution.error + mean_rounding;
  const double size = std::abs(solution.intercept);
  if (error <= kUsualLimits.intercept * size) return true;
  const double standard_error =
      solution.rmse * std::sqrt((1 + totals_.weights * hessian_.mean_leverage) / totals_.row_count);
  if (is_clearly_nonzero(size + error, standard_error, kUnitRoundoff * solution.row_size)) {
    return false;
  }
  const double typical_target = target_scaling_.typical_magnitude * target_scaling_.scale;
  const double target_spread =
      hessian_.data_norms[data_.x.cols + target_] / std::sqrt(totals_.weights);
  return error <= kUsualLimits.zero_intercept * solution.rmse ||
         error <= get_negligible_intercept(target_spread, typical_target);
}

bool GaussianObjective::is_rmse_accurate(const Solution& solution) const {
  // The residuals' rounding errors average out over the rows, and must leave nine digits.
  const double max_rounding = std::min(
      kUsualLimits.measured_residual, kUsualLimits.residual_sum / 2 * std::sqrt(totals_.row_count));
  if (solution.residual_squares_error <= kUsualLimits.coefficients * solution.residual_squares &&
      kUnitRoundoff * solution.shifted_row_size <= max_rounding * solution.rmse) {
    return true;
  }
  const double max_rmse =
      std::sqrt((solution.residual_squares + solution.residual_squares_error) / totals_.weights);
  return is_exact_fit(max_rmse, kUnitRoundoff * solution.row_size,
                      target_scaling_.typical_magnitude * target_scaling_.scale);
}

}  // namespace warpfit
