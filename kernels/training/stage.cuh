// Brings rows into shared memory in their shuffled order, one stage ahead of their use.
#pragma once

#include "kernels/common/async_copy.cuh"
#include "kernels/training/run.cuh"
#include "kernels/training/stage.hpp"

namespace warpfit::cuda::training {

template <class T>
__device__ T* stage_buffer(const StageShape& shape, int index) {
  return shared_memory<T>() + StageShape::kHeaderBytes / sizeof(T) + index * shape.buffer_values();
}

/// Several whole batches, or a part of one.
struct Stage {
  Index first;      ///< The position of its first row.
  Index batch_end;  ///< The position after its last batch.
  Index batch;      ///< Its first batch, counted within the range.
  int rows;

  __device__ bool ends_batches() const { return first + rows == batch_end; }
};

/// The warps from kFirstLoader on share the rows. A lane finds one row of the order, and then eight
/// lanes copy each.
template <int kFirstLoader, class T>
__device__ __forceinline__ void start_stage(const DeviceRun<T>& run, const StageShape& shape,
                                            int columns, const RowRange& range, const Stage& stage,
                                            T* buffer) {
  constexpr int kLoaders = kFusedThreads / kWarpSize - kFirstLoader;
  constexpr int kLanes = 8;
  const int share = (stage.rows + kLoaders - 1) / kLoaders;
  const int first = (warp_index() - kFirstLoader) * share;
  const int count = std::min(share, stage.rows - first);
  if (first < 0 || count <= 0) return;
  const Index found = range.row(stage.first + first + std::min(lane_index(), count - 1));
  const int features = static_cast<int>(run.plan.features);
  for (int done = 0; done < count; done += kWarpSize / kLanes) {
    const int r = done + lane_index() / kLanes;
    const T* from = run.table + __shfl_sync(kAllLanes, found, r) * run.table_stride;
    T* to = buffer + (first + r) * shape.stride;
#pragma unroll 1
    for (int j = lane_index() % kLanes; r < count && j < columns; j += kLanes) {
      start_copy(to + (j < features ? j : j - features + shape.target_column), from + j);
    }
  }
}

/// Calls use(stage, buffer) for each stage of a range that is cut into batches. While that runs,
/// the next stage loads, and prepare(stage, buffer) has been called for it. The whole block calls
/// this. It has a barrier before each use, and one at the end.
template <int kFirstLoader, class T, class Prepare, class Use>
__device__ __forceinline__ void for_each_stage(const DeviceRun<T>& run, const StageShape& shape,
                                               int columns, const RowRange& range, Index batch_size,
                                               Prepare prepare, Use use) {
  const int batches = batch_size < shape.rows ? shape.rows / static_cast<int>(batch_size) : 1;
  Stage current{range.first, range.first, -batches, 0};
  for (int index = 0;; index ^= 1) {
    Stage next = current;
    next.first += current.rows;
    if (current.ends_batches()) {
      next.batch_end = std::min(range.end, next.first + batches * batch_size);
      next.batch += batches;
    }
    next.rows = static_cast<int>(std::min<Index>(shape.rows, next.batch_end - next.first));
    start_stage<kFirstLoader>(run, shape, columns, range, next, stage_buffer<T>(shape, index));
    prepare(next, stage_buffer<T>(shape, index));
    if (current.rows > 0) use(current, stage_buffer<T>(shape, index ^ 1));
    finish_copies();
    __syncthreads();
    if (next.rows == 0) return;
    current = next;
  }
}

/// Launches a kernel of kFusedThreads, which may need more shared memory than the default 48 KiB.
template <class... Parameters, class... Arguments>
cudaError_t launch_fused(const LaunchContext& queue, dim3 grid, Index shared_bytes,
                         void (*kernel)(Parameters...), const Arguments&... arguments) {
  // Always the card's limit, because contexts on other threads share the setting.
  const cudaError_t status =
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, queue.shared_bytes);
  if (status != cudaSuccess) return status;
  return launch({grid, kFusedThreads, static_cast<std::size_t>(shared_bytes), queue.stream}, kernel,
                arguments...);
}

}  // namespace warpfit::cuda::training
