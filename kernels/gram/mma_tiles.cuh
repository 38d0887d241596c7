// Covering the cross-products with tensor-core tiles.
//
// Columns come in groups of eight. A fragment is four rows of one group, with row lane % 4 of
// column lane / 4 in each lane: that layout serves as either operand of `mma_m16n8k4`. One
// instruction multiplies two groups by a third, and so yields two 8 x 8 blocks of the products.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "base/packed_index.hpp"
#include "base/views.hpp"
#include "kernels/common/grid.cuh"

namespace warpfit::cuda {

inline constexpr int kGroupColumns = 8;
inline constexpr int kFragmentRows = 4;

/// The groups of [Z 1].
inline int group_count(const DeviceData& data) { return data.columns() / kGroupColumns + 1; }

/// The lane's column in a group.
__device__ inline int lane_column(int group) {
  return group * kGroupColumns + lane_index() / kFragmentRows;
}

/// The rows that a lane loads for a run of fragments: first, first + step, ...
struct LaneRows {
  int first;
  int step;

  __device__ int of_step(int index) const { return first + index * step; }
};

/// Any order of the rows gives the same products. Down a column, loads are twice as fast when each
/// lane takes consecutive rows, so that the first of them asks for whole cache lines.
__device__ inline LaneRows lane_rows(const DeviceData& data, int fragments) {
  const int lane = lane_index() % kFragmentRows;
  return data.by_rows() ? LaneRows{lane, kFragmentRows} : LaneRows{lane * fragments, 1};
}

/// Groups `top` and `bottom`, each times group `right`. An odd block out has top == bottom.
struct MmaTile {
  std::uint8_t top = 0;
  std::uint8_t bottom = 0;
  std::uint8_t right = 0;
};

struct TileList {
  static constexpr int kCapacity = 164;
  MmaTile tiles[kCapacity];
  int count = 0;

  constexpr void add(int top, int bottom, int right) {
    tiles[count++] = {static_cast<std::uint8_t>(top), static_cast<std::uint8_t>(bottom),
                      static_cast<std::uint8_t>(right)};
  }

  /// Groups first, first + step, ... up to `last`, two at a time, times `right`.
  constexpr void add_pairs(int first, int last, int step, int right) {
    for (int top = first; top <= last; top += 2 * step) add(top, std::min(top + step, last), right);
  }

  /// Every product within `groups` groups. Where a column of blocks is odd, its last block goes
  /// transposed into the last column, so that at most one half of a tile is wasted.
  constexpr void add_triangle(int first, int groups) {
    const int last = first + groups - 1;
    for (int right = first; right < last; ++right) {
      int top = right;
      int end = (last - right) % 2 == 0 ? last - 1 : last;
      // Pairs that start at even groups recur in every column, and so stay in registers.
      if ((right - first) % 2 == 1) add(top++, end--, right);
      add_pairs(top, end, 1, right);
    }
    add_pairs(first + (groups - 1) % 2, last, 2, last);
  }

  /// The same products from a tile or two more, whose operands all lie in register pairs as loaded.
  constexpr void add_aligned_triangle(int groups) {
    const int paired = groups - groups % 2;
    for (int right = 0; right < paired; ++right) add_pairs(right - right % 2, paired - 1, 1, right);
    if (paired < groups) add_pairs(0, paired, 1, paired);
  }

  /// Groups [0, groups) times groups [groups, 2 * groups).
  constexpr void add_square(int groups) {
    const int paired = groups - groups % 2;
    for (int right = groups; right < 2 * groups; ++right) add_pairs(0, paired - 1, 1, right);
    if (paired < groups) add_pairs(groups, 2 * groups - 1, 1, paired);
  }

  /// Bands of four right-hand groups, so that a run of tiles reads few fragments.
  constexpr void sort_for_reuse() {
    std::sort(tiles, tiles + count, [](MmaTile a, MmaTile b) {
      return std::tuple(a.right / 4, a.top, a.bottom, a.right) <
             std::tuple(b.right / 4, b.top, b.bottom, b.right);
    });
  }
};

template <int kGroups, bool kAligned>
inline constexpr TileList kTriangle = [] {
  TileList list;
  kAligned ? list.add_aligned_triangle(kGroups) : list.add_triangle(0, kGroups);
  list.sort_for_reuse();
  return list;
}();

/// Writes a lane's two entries of the block (row_group, column_group) to a packed triangle.
__attribute__((noinline)) __device__ inline void store_block(double* triangle, int order,
                                                             int row_group, int column_group,
                                                             double first, double second) {
  const int row = lane_column(row_group);
  for (int side = 0; side < 2; ++side) {
    const int column = column_group * kGroupColumns + lane_index() % kFragmentRows * 2 + side;
    if (row >= order || column >= order || (row_group == column_group && column > row)) continue;
    triangle[packed_index(std::max(row, column), std::min(row, column))] =
        side == 0 ? first : second;
  }
}

/// `data_group` gives the group of [Z 1] that each of the tile's groups is.
template <class DataGroup>
__device__ __forceinline__ void store_tile(double* triangle, int order, MmaTile tile,
                                           const double (&sums)[4], DataGroup data_group) {
  const int right = data_group(tile.right);
  const bool top_is_above_diagonal = tile.top + 1 == tile.right && tile.bottom == tile.right;
  if (!top_is_above_diagonal)
    store_block(triangle, order, data_group(tile.top), right, sums[0], sums[1]);
  store_block(triangle, order, data_group(tile.bottom), right, sums[2], sums[3]);
}

}  // namespace warpfit::cuda
