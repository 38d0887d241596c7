#include "least_squares/newton/approximate_hessian.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "least_squares/normal_equations.hpp"

namespace warpfit {
namespace {

constexpr Index kProbeCount = 4;
// A smaller eigenvalue of A could be the error of float32 sums, and hide a singular matrix.
constexpr double kMaxInverseNorm = 1e4;
constexpr double kMaxExpectedContraction = 0.25;

double compute_dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

std::optional<ApproximateHessian> ApproximateHessian::factor(MixedPrecisionBackend& backend,
                                                             const ApproximateGram& gram,
                                                             const DatasetScaling& scaling,
                                                             std::span<const double> penalties,
                                                             bool intercept) {
  ApproximateHessian hessian(backend);
  const Index feature_count = std::ssize(penalties);
  hessian.order = feature_count + (intercept ? 1 : 0);
  if (!hessian.measure_columns(gram, penalties)) return std::nullopt;
  const LowerTriangle& products = gram.products;
  double largest_eigenvalue = 1;
  if (std::ranges::max(penalties) == 0) {
    std::vector<double> inverse_norms = hessian.norms;
    for (double& norm : inverse_norms) norm = 1 / norm;
    largest_eigenvalue = estimate_largest_eigenvalue(feature_count, [&](Index i, Index j) {
      return (products(i, j) - hessian.weight_sum * hessian.means[i] * hessian.means[j]) *
             inverse_norms[i] * inverse_norms[j];
    });
  }
  for (Index j = 0; j < feature_count; ++j) products(j, j) += penalties[j];
  if (!hessian.factor_and_probe(products, scaling)) return std::nullopt;
  hessian.condition = std::sqrt(std::max(1.0, largest_eigenvalue * hessian.inverse_norm));
  hessian.expected_contraction =
      gram.unit_roundoff * hessian.max_cancellation_ * hessian.inverse_norm;
  // Written so that a NaN fails.
  if (!(hessian.max_cancellation_ * hessian.inverse_norm <= kMaxInverseNorm &&
        hessian.expected_contraction <= kMaxExpectedContraction)) {
    return std::nullopt;
  }
  return hessian;
}

double ApproximateHessian::compute_norm(std::span<const double> vector) const {
  double squares = 0;
  double at_means = has_intercept() ? vector.back() : 0;
  for (Index j = 0; j < feature_count(); ++j) {
    squares += norms[j] * vector[j] * norms[j] * vector[j];
    at_means += means[j] * vector[j];
  }
  return std::sqrt(squares + weight_sum * at_means * at_means);
}

// Returns false if a column is not finite, is constant without a penalty, or has underflowed.
bool ApproximateHessian::measure_columns(const ApproximateGram& gram,
                                         std::span<const double> penalties) {
  const LowerTriangle& products = gram.products;
  const Index ones = std::ssize(penalties);
  weight_sum = products(ones, ones);
  for (Index j = 0; j < products.order; ++j) {
    if (j == ones) continue;
    const double penalty = j < ones ? penalties[j] : 0;
    const double mean =
        order > ones ? products(std::max(j, ones), std::min(j, ones)) / weight_sum : 0;
    const double data_squares = std::max(products(j, j) - weight_sum * mean * mean, 0.0);
    const double squares = data_squares + penalty;
    if (!std::isfinite(squares + weight_sum) || squares <= gram.min_mean_square * weight_sum) {
      return false;
    }
    means.push_back(mean);
    data_norms.push_back(std::sqrt(data_squares));
    if (j > ones) continue;
    norms.push_back(std::sqrt(squares));
    max_cancellation_ = std::max(max_cancellation_, (products(j, j) + penalty) / squares);
  }
  return weight_sum > 0;
}

// With a zero for the intercept, solving H u = norms * v gives inverse(A) v = norms * u.
bool ApproximateHessian::factor_and_probe(const LowerTriangle& gram,
                                          const DatasetScaling& scaling) {
  const Index count = feature_count();
  const Index target_count = gram.order - count - 1;
  // The right-hand sides are the probes, the means and the targets.
  std::vector<double> sides((kProbeCount + 1 + target_count) * order);
  const auto get_side = [&](Index index) { return std::span(sides).subspan(index * order, order); };
  const auto scale_probes = [&] {
    for (Index probe = 0; probe < kProbeCount; ++probe) {
      const std::span<double> side = get_side(probe);
      for (Index j = 0; j < order; ++j) side[j] *= j < count ? norms[j] : 0;
    }
  };
  const std::span<double> probes = std::span(sides).first(kProbeCount * order);
  fill_probes(probes);
  scale_probes();
  std::vector<double> unshifted_means(count);
  for (Index j = 0; j < count; ++j) {
    unshifted_means[j] = scaling.columns[j].shift * scaling.columns[j].scale + means[j];
  }
  std::ranges::copy(unshifted_means, get_side(kProbeCount).begin());
  for (Index target = 0; target < target_count; ++target) {
    std::copy_n(&gram(count + 1 + target, 0), order, get_side(kProbeCount + 1 + target).begin());
  }
  if (!backend_->factor_and_solve({gram.values, order, gram.stride}, sides)) return false;

  for (Index target = 0; target < target_count; ++target) {
    const std::span<const double> solution = get_side(kProbeCount + 1 + target);
    initial_solutions.emplace_back(solution.begin(), solution.end());
  }
  mean_leverage = compute_dot(unshifted_means, get_side(kProbeCount));
  mean_response = compute_norm(get_side(kProbeCount));
  scale_probes();
  for (Index j = 0; j < count; ++j) {
    double squares = 0;
    for (Index probe = 0; probe < kProbeCount; ++probe) squares += std::pow(get_side(probe)[j], 2);
    sensitivities.push_back(std::sqrt(std::max(squares / kProbeCount, 1.0)));
  }
  inverse_frobenius_norm = std::sqrt(compute_dot(sensitivities, sensitivities));

  // A second inverse iteration brings out one small eigenvalue among thousands of ordinary ones.
  const double first_squares = compute_dot(probes, probes);
  scale_probes();
  solve(probes);
  scale_probes();
  inverse_norm = std::max(std::sqrt(compute_dot(probes, probes) / first_squares), 1.0);
  return true;
}

}  // namespace warpfit
