// The units that inference and ridge work in.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "least_squares/moments.hpp"
#include "math/row_transform.hpp"

namespace warpfit {

inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

/// A model's columns, in the order of its coefficients: the constant if there is an intercept, the
/// terms, and then any targets. Each is scaled by a power of two to about unit size and, with an
/// intercept, centred.
struct Coordinates {
  /// With an exponent for each column of [x y], or of x alone, and a centre for each term and any
  /// target.
  Coordinates(bool has_intercept, std::span<const Index> degrees, Index features,
              std::span<const Index> column_exponents, std::span<const double> centres);

  /// The power of two that divides a column.
  int exponent(Index column) const { return exponents[column]; }

  /// A target's coefficients on these columns, for the target as y / 2^exponent - centre.
  std::vector<DoubleDouble> scaled_coefficients(const LinearModel& model, Index target,
                                                int target_exponent, double target_centre) const;

  Index first_term;  ///< One with an intercept, else zero.
  Index first_target = 0;
  std::vector<MapTerm> columns;
  std::vector<int> exponents;
};

/// The weighted cross-products of a fit's coordinates.
class Gram {
 public:
  explicit Gram(const Moments& moments);

  const Coordinates& coordinates() const { return coordinates_; }
  /// What `Coordinates` was made from.
  std::span<const Index> column_exponents() const { return column_exponents_; }
  std::span<const double> centres() const { return centres_; }

  /// The columns that have coefficients. The targets follow them.
  Index unknowns() const { return coordinates_.first_target; }
  double target_centre(Index target) const {
    return coordinates_.columns[unknowns() + target].centre;
  }
  int target_exponent(Index target) const { return coordinates_.exponent(unknowns() + target); }
  /// The sum of the weights, which are over 2^weight_exponent.
  double weight() const { return weight_; }
  int weight_exponent() const { return weight_exponent_; }

  DoubleDouble operator()(Index a, Index b) const {
    return products_[packed_index(std::max(a, b), std::min(a, b))];
  }

  std::vector<DoubleDouble> scaled_coefficients(const LinearModel& model, Index target) const;

  /// Its inverse, for the target less `centre`. With `exponents`, b[j] is to be divided by
  /// 2^exponents[j].
  void store_coefficients(std::span<const DoubleDouble> b, double centre, Index target,
                          LinearModel& model, std::span<const int> exponents = {}) const;

  /// As a row of weight one would, whose only value is the root of `square`, in this column.
  void add_square(Index column, double square) {
    DoubleDouble& product = products_[packed_index(column, column)];
    product = product + DoubleDouble{square};
  }

  /// The products of the unknowns' columns with the residual of these coefficients.
  std::vector<DoubleDouble> residual_products(std::span<const DoubleDouble> b, Index target) const;

  /// A column's weighted variance or, without an intercept, its mean square.
  double mean_square(Index column) const;

  /// How well any model of these columns predicts these rows.
  struct Measures {
    double rmse;
    double r_squared;
  };
  Measures measure(const LinearModel& model, Index target) const;

 private:
  double weight_;
  int weight_exponent_;
  std::vector<Index> column_exponents_;
  std::vector<double> centres_;
  Coordinates coordinates_;
  std::vector<DoubleDouble> products_;
};

/// Makes the status `inaccurate`, and the model NaN, if the moments are in doubt or float64 cannot
/// hold a coefficient.
void invalidate_if_inaccurate(const Moments& moments, LinearModel& model, FitStatus& status);

inline DoubleDouble ldexp(DoubleDouble value, int exponent) {
  return {std::ldexp(value.high, exponent), std::ldexp(value.low, exponent)};
}

}  // namespace warpfit
