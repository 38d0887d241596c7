#include "least_squares/newton/newton.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace warpfit {
namespace {

// At a slower rate, the passes would cost more than the exact Hessian.
constexpr double kMaxStepRatio = 1.0 / 16;
constexpr int kMaxPassCount = 12;
// Successive steps turn toward the direction that contracts least, so their ratio grows.
constexpr double kStepRatioMargin = 4;

}  // namespace

std::optional<NewtonIterate> minimize_newton(const ApproximateHessian& hessian,
                                             NewtonObjective& objective,
                                             std::vector<double> start) {
  NewtonIterate iterate{.point = std::move(start)};
  double previous_norm = hessian.compute_norm(iterate.point);
  while (iterate.pass_count++ < kMaxPassCount) {
    iterate.step = objective.compute_negative_gradient(iterate.point);
    hessian.solve(iterate.step);
    const double norm = hessian.compute_norm(iterate.step);
    const double ratio = norm / previous_norm;
    iterate.contraction = std::clamp(kStepRatioMargin * ratio, hessian.expected_contraction, 1.0);
    iterate.error = iterate.contraction * norm;
    if (objective.is_converged(iterate)) return iterate;
    // Written so that a NaN fails.
    if (!(ratio <= kMaxStepRatio)) break;
    std::ranges::transform(iterate.point, iterate.step, iterate.point.begin(), std::plus());
    previous_norm = norm;
  }
  return std::nullopt;
}

}  // namespace warpfit
