// Newton's method with an exact gradient and an approximate Hessian. It converges linearly to the
// float64 minimum, at a rate that the Hessian's error sets.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "least_squares/newton/approximate_hessian.hpp"

namespace warpfit {

/// The solution is `point + step`, which is left unrounded.
struct NewtonIterate {
  std::vector<double> point;
  std::vector<double> step;
  double contraction = 1;  ///< An upper estimate of the error after the step, over that before it.
  double error = 0;        ///< The error after the step, in the Hessian's `compute_norm`.
  int pass_count = 0;      ///< The gradients so far.
};

/// A smooth, convex function of the Hessian's unknowns.
class NewtonObjective {
 public:
  virtual ~NewtonObjective() = default;

  /// Returns the negative gradient at `point`, in float64.
  virtual std::vector<double> compute_negative_gradient(std::span<const double> point) = 0;

  /// Whether `iterate`, whose point is that of the last gradient, meets the error limits.
  virtual bool is_converged(const NewtonIterate& iterate) const = 0;
};

/// Iterates from `start`, which counts as the result of a first step from zero. Returns
/// nothing if the steps stop shrinking quickly before `objective` has converged.
std::optional<NewtonIterate> minimize_newton(const ApproximateHessian& hessian,
                                             NewtonObjective& objective, std::vector<double> start);

}  // namespace warpfit
