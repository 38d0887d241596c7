#pragma once

#include <algorithm>

#include "kernels/common/device.cuh"
#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// Enough blocks for the work, but no more than the device runs at once. Where blocks come in
/// teams, the count is of teams.
inline unsigned resident_blocks(const LaunchContext& queue, int blocks_per_multiprocessor,
                                Index work, Index work_per_block, Index team = 1) {
  const Index resident = Index{queue.multiprocessors} * blocks_per_multiprocessor / team;
  return static_cast<unsigned>(
      std::max<Index>(1, std::min(divide_up(work, work_per_block), resident)));
}

/// Calls body.operator()<value>(), for a value in [kFirst, kEnd).
template <int kFirst, int kEnd, class Body>
auto with_constant(int value, Body body) {
  if constexpr (kFirst + 1 < kEnd) {
    if (value > kFirst) return with_constant<kFirst + 1, kEnd>(value, body);
  }
  return body.template operator()<kFirst>();
}

/// Calls load(batch) and use(batch) for row = first, first + stride, ... below `end`, and
/// returns the next row. With kOverlap, a batch loads while the one before is in use; without,
/// only other warps hide the wait, but there are registers for more of them.
template <class Batch, bool kOverlap, class Load, class Use>
__device__ __forceinline__ Index for_each_batch(Index first, Index end, Index stride, Load load,
                                                Use use) {
  if constexpr (kOverlap) {
    Batch even;
    Batch odd;
    const auto advance = [&](Index row, const Batch& current, Batch& next) {
      if (row + stride < end) load(next);
      use(current);
      return row + stride;
    };
    if (first < end) load(even);
    while (first < end) {
      first = advance(first, even, odd);
      if (first < end) first = advance(first, odd, even);
    }
  } else {
    for (; first < end; first += stride) {
      Batch batch;
      load(batch);
      use(batch);
    }
  }
  return first;
}

struct Cell {
  int row = 0;
  int column = 0;
};

/// The inverse of `packed_index`.
__device__ inline Cell unpack_index(int index) {
  Cell cell{0, index};
  while (cell.column > cell.row) cell.column -= ++cell.row;
  return cell;
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return thread_index() % kWarpSize; }
__device__ inline int warp_index() { return thread_index() / kWarpSize; }

}  // namespace warpfit::cuda
