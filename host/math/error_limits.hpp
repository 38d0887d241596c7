#pragma once

namespace warpfit {

/// The most that rounding may move each result, as a share of it.
struct ErrorLimits {
  double coefficients;       ///< Together, each weighted by its term's spread.
  double coefficient;        ///< One that is clearly not zero.
  double intercept;          ///< Likewise.
  double zero_intercept;     ///< Any other, as a share of the RMSE.
  double residual_sum;       ///< From the moments. Past this, it is measured.
  double measured_residual;  ///< Of one row, as a share of the RMSE.
  bool allows_exact_fits;    ///< Whether residuals that are all rounding may stand.
};

/// The estimates that these bound run about four times too high.
inline constexpr ErrorLimits kUsualLimits{0x1p-43, 0x1p-37, 0x1p-41, 1e-10, 0x1p-29, 1e-6, true};

}  // namespace warpfit
