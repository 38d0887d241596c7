#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/workers.hpp"
#include "linalg/active_factor.hpp"
#include "math/double_double.hpp"

namespace warpfit {

/// The least of (1 - 2 c'b + b'C b) / 2 + the sum of l1[j] |b[j]| + l2[j] b[j]^2 / 2, where C and c
/// are the terms' correlations with each other and with a target.
struct StandardizedProblem {
  std::span<const double> correlations;  ///< C, a whole square with a unit diagonal.
  std::span<const double> with_target;   ///< c.
  std::vector<double> l1;
  std::vector<double> l2;
  /// c - C b from the moments, in double-double: float64 has rounded C itself.
  std::function<std::vector<double>(std::span<const double> b)> exact_rest;
  /// C[i][j] in double-double. The index after the last term is the target's.
  std::function<DoubleDouble(Index i, Index j)> exact_correlation;
};

struct Descent {
  double objective = 0;
  double gap = 0;  ///< An upper bound on the objective less its optimum, rounding included.
  Index iterations = 0;
  bool converged = false;
};

/// Moves b until the duality gap is within `tolerance` of the objective, or is only rounding. If
/// float64's rounding could hide a material gap, it continues in double-double.
/// `factor` is empty, or is what a descent on the same C left.
Descent descend_coordinates(Workers& workers, const StandardizedProblem& net, ActiveFactor& factor,
                            double tolerance, Index max_iterations, std::span<double> b);

}  // namespace warpfit
