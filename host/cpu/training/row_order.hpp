#pragma once

#include <array>
#include <optional>

#include "cpu/panel.hpp"
#include "math/training/shuffle.hpp"

namespace warpfit::cpu {

/// Some rows of a table.
template <class T>
struct RowList {
  static constexpr Index kLimit = 256;
  /// The last row is repeated up to a multiple of this, which divides kLimit.
  static constexpr Index kMultiple = 16;

  Index count = 0;
  Index ahead = 0;  ///< Values from these rows to later ones to request; 0 if none are known.
  std::array<const T*, kLimit> rows;
};

/// A table's rows [x y], in the order of one epoch. Each can be read for a cache line past its end.
template <class T>
struct RowOrder {
  const T* table = nullptr;
  Index stride = 0;
  std::optional<Shuffle> shuffle;

  [[gnu::always_inline]] const T* row_at(Index position) const {
    return table + (shuffle ? (*shuffle)(position) : position) * stride;
  }

  /// Starts to fetch a row, which the processor cannot foresee if it is shuffled, and returns it.
  [[gnu::always_inline]] const T* request(const T* row) const {
    constexpr Index kLine = kLineBytes / Index{sizeof(T)};
    const Index last = std::min(stride, 8 * kLine) - 1;
    for (Index j = 0; j < last; j += kLine) __builtin_prefetch(row + j);
    __builtin_prefetch(row + last);
    return row;
  }

  /// Fetches from 1 to RowList::kLimit rows.
  void list(Range positions, RowList<T>& out) const {
    constexpr Index kMinAhead = (16 << 10) / sizeof(T);
    out.count = positions.count;
    out.ahead = shuffle ? 0 : std::max(positions.count * stride, kMinAhead);
    if (shuffle) {
      const RowOrder order = *this;  // No store can be thought to change a copy.
      for (Index i = 0; i < positions.count; ++i) {
        out.rows[i] = order.request(order.row_at(positions.first + i));
      }
    } else {
      const T* row = table + positions.first * stride;
      for (Index i = 0; i < positions.count; ++i) out.rows[i] = row + i * stride;
    }
    std::fill(out.rows.begin() + out.count, out.rows.begin() + round_up(out.count, out.kMultiple),
              out.rows[out.count - 1]);
  }

  /// Makes a dense copy of from 1 to RowList::kLimit rows.
  void copy(Range positions, T* to) const {
    RowList<T> found;
    list(positions, found);
    for (Index i = 0; i < found.count; ++i) std::copy_n(found.rows[i], stride, to + i * stride);
  }
};

}  // namespace warpfit::cpu
