// The rank rule: a term is aliased if its residual on the earlier terms is within the rounding
// error of the values that form it. See docs/least-squares.md. Nothing here allocates, so a GPU
// thread can run it.
#pragma once

#include <climits>
#include <cmath>

#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// Double-double products do not resolve a residual under this fraction of the columns' norms.
inline constexpr double kMinResolvedResidual = 3 * 0x1p-52;
/// The most that decimal rounding may be, as a fraction of a column's norm.
inline constexpr double kMaxDecimalError = 0x1p-17;

/// Three roundings to `type`, as a fraction of the value; four for float32.
WARPFIT_HOST_DEVICE constexpr double get_binary_tolerance(ScalarType type) {
  return type == ScalarType::float32 ? 0x1p-22 : 1.5 * 0x1p-52;
}

/// Weighted norms of a column.
struct ColumnNorms {
  double uncentred = 0;
  double centred = 0;  ///< About the mean, whether or not the model has an intercept.
  double shifted = 0;  ///< As it was summed.
};

/// The rounding error that a column's values may have. The default is an exact column.
struct ColumnTolerance {
  double binary = 0;  ///< Relative to a value.
  /// Relative to the column's spread: the error of earlier operations, which centring magnifies.
  double operations = 0;
  double constant = 0;              ///< A column whose relative spread is within this is constant.
  double decimal_relative = 0;      ///< Of a format with a fixed number of significant digits.
  double decimal_absolute = 0;      ///< Of a format with a fixed number of decimal places.
  double min_spread = 0;            ///< Integers with a smaller standard deviation are exact.
  double max_magnitude = HUGE_VAL;  ///< Keeps an outlier from setting the other rows' tolerance.
  int digits = 0;                   ///< Significant decimal digits.
  int max_term_digits = INT_MAX;    ///< The column counts as exact for a term with more digits.

  /// A bound on the norm of the error, but for `operations`. `root_weight` is the norm of the ones.
  WARPFIT_HOST_DEVICE double compute_error_norm(const ColumnNorms& norms,
                                                double root_weight) const {
    const double magnitude = std::fmin(norms.uncentred, max_magnitude * root_weight);
    const double decimal = std::fmax(decimal_relative * magnitude, decimal_absolute * root_weight);
    const bool is_rounded = norms.centred >= min_spread * root_weight;
    return binary * magnitude + (is_rounded ? std::fmin(decimal, kMaxDecimalError * magnitude) : 0);
  }
};

/// The largest residual norm at which one term is aliased. Add each kept column of its regression.
class AliasingBound {
 public:
  WARPFIT_HOST_DEVICE AliasingBound(const ColumnTolerance& tolerance, const ColumnNorms& norms,
                                    double root_weight)
      : norms_(norms),
        root_weight_(root_weight),
        constant_(tolerance.constant),
        digits_(tolerance.digits) {
    add_column(1, tolerance, norms, 0);
  }

  /// `coefficient` is of the columns as they were summed.
  WARPFIT_HOST_DEVICE void add_intercept(double coefficient) {
    shifted_magnitude_ += std::fabs(coefficient) * root_weight_;
  }

  /// `inverse_diagonal` is the column's entry in the inverse of the kept columns' Gram matrix.
  WARPFIT_HOST_DEVICE void add_column(double coefficient, const ColumnTolerance& tolerance,
                                      const ColumnNorms& norms, double inverse_diagonal) {
    const double factor = std::fabs(coefficient);
    shifted_magnitude_ += factor * norms.shifted;
    centred_squares_ += square(factor * norms.centred);
    if (digits_ > tolerance.max_term_digits) return;
    // A term with more digits than an ill-conditioned column may be computed from that column's
    // stored values, as a power is. The column's rounding then leaves no residual.
    if (digits_ > tolerance.digits && inverse_diagonal * square(norms.uncentred) > kMaxInflation)
      return;
    error_norm_ += factor * tolerance.compute_error_norm(norms, root_weight_);
    operation_squares_ += square(factor * tolerance.operations *
                                 std::fmin(norms.centred, tolerance.max_magnitude * root_weight_));
  }

  WARPFIT_HOST_DEVICE double get_norm() const {
    const bool is_constant =
        norms_.centred <= std::fmax(constant_, kMinRelativeSpread) * norms_.uncentred;
    const double spread = is_constant ? std::sqrt(centred_squares_) : norms_.centred;
    const double rounding =
        std::fmin(error_norm_ + std::sqrt(operation_squares_), kMaxUnexplained * spread);
    return std::fmax(std::fmax(rounding, is_constant ? constant_ * norms_.uncentred : 0),
                     kMinResolvedResidual * shifted_magnitude_);
  }

  WARPFIT_HOST_DEVICE bool is_aliased(double residual_squares) const {
    return residual_squares <= square(get_norm());
  }

 private:
  // A term that varies is kept if its residual is over this fraction of its spread.
  static constexpr double kMaxUnexplained = 0x1p-5;
  // Of a column's uncentred variance inflation factor.
  static constexpr double kMaxInflation = 0x1p20;
  // Centring in double-double resolves no less.
  static constexpr double kMinRelativeSpread = 0x1p-50;

  WARPFIT_HOST_DEVICE static double square(double value) { return value * value; }

  ColumnNorms norms_;
  double root_weight_;
  double constant_;
  int digits_;
  double shifted_magnitude_ = 0;
  double centred_squares_ = 0;
  double error_norm_ = 0;
  double operation_squares_ = 0;
};

}  // namespace warpfit
