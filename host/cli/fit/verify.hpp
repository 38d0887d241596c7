// The comparison behind --verify.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "fit/fitted.hpp"

namespace warpfit::table {

/// The least and greatest values of a column.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  /// Never far below the rounding of the values, so it is zero only for a column of zeros.
  double spread() const { return high - low + 1e-6 * magnitude(); }
};

/// Of each term, and then of each target.
std::vector<Extent> term_extents(const RowViews& rows, const std::vector<Index>& degrees);

struct Verification {
  /// The largest relative one. NaN if either fit holds a NaN; infinite if they alias different
  /// terms, or only one has a model.
  double difference = 0;
  double tolerance = 0;

  bool passed() const { return difference <= tolerance; }
};

/// Compares two fits of one kind to data with these `extents`.
Verification compare_fits(const Fitted& a, const Fitted& b, const std::vector<Extent>& extents);

}  // namespace warpfit::table
