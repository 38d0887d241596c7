// What a pass finds out about the data, before any product is formed.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

inline constexpr Index kNoRow = std::numeric_limits<Index>::max();

/// What one column holds.
struct ColumnScan {
  double lowest = std::numeric_limits<double>::infinity();  ///< Of its finite values.
  double highest = -std::numeric_limits<double>::infinity();
  double least = std::numeric_limits<double>::infinity();  ///< The least magnitude above zero.
  Index first_nan = kNoRow;
  Index first_infinity = kNoRow;
};

/// What the weights hold. A row that is dropped has a weight of NaN.
struct WeightScan {
  Index positive = 0;
  Index missing = 0;
  double largest = 0;
  Index first_nan = kNoRow;
  Index first_infinity = kNoRow;
  Index first_negative = kNoRow;
  // A logarithm for each row would cost more than a narrow fit, so weights are multiplied until
  // their product nears the end of float64's range.
  double logarithms = 0;
  double product = 1;

  /// The even power of two that brings the largest near one.
  int exponent() const { return largest > 0 ? std::max(std::ilogb(largest), -1022) / 2 * 2 : 0; }

  /// Of the positive weights.
  WARPFIT_HOST_DEVICE double log_sum() const { return logarithms + std::log(product); }

  WARPFIT_HOST_DEVICE void multiply(double factor) {
    const double next = product * factor;
    const bool in_range = next > 0x1p-900 && next < 0x1p900;
    if (!in_range) logarithms = log_sum() + std::log(factor);
    product = in_range ? next : 1;
  }

  WARPFIT_HOST_DEVICE void add(Index row, double weight) {
    if (weight > 0) {
      ++positive;
      largest = std::max(largest, weight);
      multiply(weight);
      if (std::isinf(weight)) first_infinity = std::min(first_infinity, row);
    } else if (weight < 0) {
      first_negative = std::min(first_negative, row);
    } else if (std::isnan(weight)) {
      ++missing;
      first_nan = std::min(first_nan, row);
    }
  }

  WARPFIT_HOST_DEVICE void add(const WeightScan& other) {
    positive += other.positive;
    missing += other.missing;
    largest = std::max(largest, other.largest);
    first_nan = std::min(first_nan, other.first_nan);
    first_infinity = std::min(first_infinity, other.first_infinity);
    first_negative = std::min(first_negative, other.first_negative);
    logarithms += other.log_sum();
  }
};

}  // namespace warpfit
