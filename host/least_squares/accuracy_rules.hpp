// The tests that decide which of the ErrorLimits applies to a result.
#pragma once

#include <algorithm>

#include "math/error_limits.hpp"

namespace warpfit {

/// The relative rounding error of float64.
inline constexpr double kUnitRoundoff = 0x1p-53;

/// Whether a result of that magnitude is well beyond its standard error and its rounding error.
inline bool is_clearly_nonzero(double magnitude, double standard_error, double rounding_error) {
  return magnitude > 4 * standard_error + 64 * rounding_error;
}

/// Whether the residuals are within a few of their roundings, and those are far below a typical
/// value of the target.
inline bool is_exact_fit(double rmse, double residual_rounding, double typical_target) {
  return rmse <= 4 * residual_rounding && residual_rounding <= 0x1p-42 * typical_target;
}

/// The error allowed in the intercept of an exact fit, which may have no intercept and no residuals
/// to compare with. An outlier inflates `target_spread`, so `typical_target` caps it.
inline double get_negligible_intercept(double target_spread, double typical_target) {
  return 0x1p-38 * std::min(target_spread, 64 * typical_target);
}

}  // namespace warpfit
