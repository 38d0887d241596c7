// One target's answer in double-double, and the steps that improve it.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "least_squares/forms.hpp"
#include "least_squares/kept_terms.hpp"

namespace warpfit {

/// A product in the moments is off by about this share of its columns' norms.
inline constexpr double kProductNoise = 0x1p-104;
/// A sum of squares that may be off by more than this share of itself is not reported.
inline constexpr double kMaxSumError = 1e-6;

/// Sizes are in the moments' units.
struct Solution {
  Index column = 0;
  std::vector<DoubleDouble> coefficients;  ///< One a kept column, as it was before its shift.
  std::vector<double> errors;              ///< What rounding may have done to each.
  std::vector<DoubleDouble> aliased_coefficients;  ///< Empty, or one an aliased term.
  DoubleDouble residual;                           ///< The sum of squares, times 4^gain.
  double residual_error = 0;                       ///< What rounding may have done to that.
  int gain = 0;
  bool residual_inaccurate = false;
  /// The norm of a column that held only ordinary values of the target. Zero if that is unknown.
  double typical_norm = 0;

  double residual_norm() const { return std::ldexp(std::sqrt(residual.high), -gain); }

  /// True if rounding may have moved the residuals' norm by a millionth, unless that is so far
  /// below the target's ordinary values that the fit is exact anyway.
  bool residual_is_lost() const {
    constexpr double kMaxRelativeToTypical = 0x1p-28;
    if (residual_error <= kMaxSumError * residual.high) return false;
    const double error = residual_error / std::sqrt(residual.high + residual_error);
    return std::ldexp(error, -gain) > kMaxRelativeToTypical * typical_norm;
  }
};

/// Iterative refinement, for the solutions that need it: residuals from the data, in double-double,
/// are regressed on the terms, until that changes no digit that float64 holds.
void refine(const ReplayableData& source, const RankRevealingLdlt& terms,
            std::span<Solution> solutions);

/// Moves the solutions to those of least norm, in the data's units and without the intercept.
/// Returns the relative error that this may add.
double solve_minimum_norm(const RankRevealingLdlt& terms, std::span<Solution> solutions);

}  // namespace warpfit
