// The pieces that a pass cuts its input into.
#pragma once

#include <algorithm>

#include "base/divide_up.hpp"
#include "warpfit/view.hpp"

namespace warpfit::cpu {

inline constexpr Index kLineBytes = 64;
inline constexpr Index kLineValues = kLineBytes / Index{sizeof(double)};

constexpr Index round_up(Index value, Index multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Consecutive rows or columns.
struct Range {
  Index first = 0;
  Index count = 0;

  Index end() const { return first + count; }
  /// Up to `size` of them, starting at `from`; none if that is past the end.
  Range take(Index from, Index size) const {
    return {from, std::clamp<Index>(end() - from, 0, size)};
  }
};

struct Region {
  Range rows;
  Range columns;
};

/// A float64 copy of a region, in cache. It is cut into strips of `width` columns, and each strip
/// is row-major, so a width of one is column-major. Strips start on cache lines.
struct Panel {
  double* values = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index width = 1;
  Index stride = 0;  ///< Values from one strip to the next.

  /// A panel with no memory yet. An odd number of lines to a strip spreads the strips over the
  /// cache's sets.
  static Panel shaped(Index rows, Index columns, Index width = 1) {
    return {nullptr, rows, columns, width,
            (divide_up(rows * width, kLineValues) | 1) * kLineValues};
  }

  Index strips() const { return divide_up(columns, width); }
  Index size() const { return strips() * stride; }
  double* strip(Index index) const { return values + index * stride; }
  /// Row 0 of a column, whose rows are `width` apart.
  double* column(Index index) const { return strip(index / width) + index % width; }

  /// Of a column-major panel.
  InputView view() const { return MatrixView<double>::column_major(values, rows, columns, stride); }

  void fill(const Region& region, double value) const {
    if (region.rows.count == 0) return;
    for (Index j = region.columns.first; j < region.columns.end(); ++j) {
      double* to = column(j);
      if (width == 1) {
        std::fill_n(to + region.rows.first, region.rows.count, value);
        continue;
      }
      for (Index row = region.rows.first; row < region.rows.end(); ++row) to[row * width] = value;
    }
  }
};

/// A column-major panel of double-doubles. Without `low`, float64 holds its values.
struct DoubleDoublePanel {
  Panel high;
  double* low = nullptr;  ///< Laid out as `high` is.

  DoubleDoublePanel column(Index j) const {
    return {{high.strip(j), high.rows, 1, 1, high.stride},
            low == nullptr ? nullptr : low + j * high.stride};
  }
};

}  // namespace warpfit::cpu
