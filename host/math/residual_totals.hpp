#pragma once

#include "base/host_device.hpp"

namespace warpfit {

/// The scalar sums of a gradient pass, with w a row's weight, r its residual and t its shifted
/// target.
struct ResidualTotals {
  static constexpr int kValueCount = 6;

  double residuals = 0;         ///< The sum of w r.
  double residual_squares = 0;  ///< The sum of w r^2.
  double targets = 0;           ///< The sum of w t.
  double target_squares = 0;    ///< The sum of w t^2.
  double weights = 0;           ///< The sum of w.
  double row_count = 0;         ///< The rows with w > 0.

  WARPFIT_HOST_DEVICE void add_row(double target, double residual, double weight) {
    add({weight * residual, weight * residual * residual, weight * target, weight * target * target,
         weight, weight > 0 ? 1.0 : 0.0});
  }

  WARPFIT_HOST_DEVICE void add(const ResidualTotals& other) {
    residuals += other.residuals;
    residual_squares += other.residual_squares;
    targets += other.targets;
    target_squares += other.target_squares;
    weights += other.weights;
    row_count += other.row_count;
  }
};

static_assert(sizeof(ResidualTotals) == ResidualTotals::kValueCount * sizeof(double));

}  // namespace warpfit
