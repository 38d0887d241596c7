// The summary of some rows that every one-sweep estimator starts from.
#pragma once

#include <algorithm>
#include <vector>

#include "base/packed_index.hpp"
#include "least_squares/column_format.hpp"
#include "math/double_double.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit {

/// The weighted cross-products of the columns [terms, targets, 1]. Column j is held as
/// value / 2^exponents[j] - shifts[j], and a weight as w / 2^weight_exponent, so that no product
/// overflows, underflows or drowns in an offset. A shift is near its column's mean, or is zero.
struct Moments {
  Index features = 0;
  Index targets = 0;
  std::vector<Index> degrees;  ///< As in LinearModel.
  bool intercept = true;       ///< The fit that their precision was chosen for.

  Index rows = 0;  ///< Of positive weight.
  Index rows_dropped = 0;
  double log_weights = 0;                 ///< The sum of log(w) over those rows.
  ScalarType type = ScalarType::float64;  ///< The coarsest input, for the rank rule.
  Form form = Form::fast;                 ///< The most careful that any rows took.
  Device device;
  /// The relative error that float64 sums may leave in what is solved from these: zero for the
  /// careful form, and one if a forced fast form was in doubt.
  double error = 0;
  /// For each target, the size of an ordinary value in the data's units, which no outlier inflates.
  /// Zero if unknown.
  std::vector<double> ordinary_sizes;

  int weight_exponent = 0;     ///< Even.
  std::vector<int> exponents;  ///< One a column; zero for the ones.
  std::vector<double> shifts;  ///< Likewise.
  /// Packed lower triangles that add up to the products. Float64 sums have only the first. Merges
  /// keep the third, so that their error does not grow with their number.
  std::vector<double> high;
  std::vector<double> low;
  std::vector<double> lowest;
  /// For the rank rule: one for each feature, or empty if no rows came near a linear dependency.
  std::vector<ColumnFormat> formats;

  Index order() const { return std::ssize(exponents); }
  Index ones() const { return order() - 1; }
  Index terms() const { return ones() - targets; }

  DoubleDouble product(Index a, Index b) const {
    const Index at = packed_index(std::max(a, b), std::min(a, b));
    return {high[at], low.empty() ? 0 : low[at]};
  }
  /// The sum of the weights, over 2^weight_exponent.
  DoubleDouble weight() const { return product(ones(), ones()); }
};

/// The norm of the ones if every row had the weights' geometric mean, which a few huge weights do
/// not inflate.
double compute_typical_root_weight(const Moments& moments);

/// Whether a few rows have so much weight that the others could pass for their rounding error.
bool has_dominant_weights(const Moments& moments);

/// The moments of the rows of both, which have the same columns.
Moments merge(const Moments& first, const Moments& second);

/// The same rows with no shifts, as a fit without an intercept needs them.
Moments unshifted(const Moments& moments);

}  // namespace warpfit
