// Launches with a thread for each item.
#pragma once

#include "kernels/common/grid.cuh"

namespace warpfit::cuda {

inline constexpr int kItemThreads = 256;

__device__ inline Index item_index() { return Index{blockIdx.x} * kItemThreads + thread_index(); }

inline Launch for_items(const LaunchContext& queue, Index items) {
  return {static_cast<unsigned>(divide_up(items, kItemThreads)), kItemThreads, 0, queue.stream};
}

}  // namespace warpfit::cuda
