// The moments of a few groups of columns on tensor cores. Each lane loads its own part of each
// fragment and centres it in a register, so there is no shared memory and no barrier.
#pragma once

#include "kernels/common/column_iterator.cuh"
#include "kernels/gram/gram.hpp"
#include "kernels/gram/mma_tiles.cuh"

namespace warpfit::cuda::warp {

inline constexpr int kWarps = 4;

/// Any weights follow the groups.
template <bool kAligned, int kGroups, int kTiles, int kInputs, int kDepth>
__device__ __forceinline__ void multiply(double (&sums)[kTiles][4],
                                         const double (&z)[kInputs][kDepth]) {
  constexpr TileList kList = kTriangle<kGroups, kAligned>;
#pragma unroll
  for (int i = 0; i < kList.count; ++i) {
    const MmaTile tile = kList.tiles[i];
    double right[kDepth];
#pragma unroll
    for (int s = 0; s < kDepth; ++s) {
      right[s] = kInputs > kGroups ? z[kInputs - 1][s] * z[tile.right][s] : z[tile.right][s];
    }
    mma(sums[i], z[tile.top], z[tile.bottom], right);
  }
}

/// A warp loads kSteps fragments of each group at a time, and multiplies kDepth at a time.
/// kBlocks share a multiprocessor.
template <class T, int kGroups, int kSteps, int kDepth, int kBlocks, bool kOverlap, bool kAligned,
          bool kWeighted = false>
__global__ void __launch_bounds__(kWarps* kWarpSize, kBlocks)
    gram_warp_mma_kernel(const DeviceData data, const double* shifts, double* partials) {
  constexpr int kBatchRows = kSteps * kFragmentRows;
  const int columns = data.columns();
  const Index warp = Index{blockIdx.x} * kWarps + warp_index();
  const int stride = static_cast<int>(gridDim.x) * kWarps * kBatchRows;
  const LaneRows rows = lane_rows(data, kSteps);
  constexpr int kInputs = kGroups + (kWeighted ? 1 : 0);
  ColumnIterator<T> cursors[kInputs];
  if constexpr (kWeighted) {
    cursors[kGroups] = ColumnIterator<T>::over_weights(data, warp * kBatchRows + rows.first);
  }
#pragma unroll
  for (int g = 0; g < kGroups; ++g) {
    cursors[g] = ColumnIterator<T>(data, shifts, lane_column(g), warp * kBatchRows + rows.first);
  }

  double sums[kTriangle<kGroups, kAligned>.count][4] = {};
  using Batch = T[kInputs][kSteps];
  const Index rest = for_each_batch<Batch, kOverlap>(
      warp * kBatchRows, data.rows - kBatchRows + 1, stride,
      [&](Batch& batch) {
#pragma unroll
        for (int g = 0; g < kInputs; ++g) {
#pragma unroll
          for (int s = 0; s < kSteps; ++s) batch[g][s] = cursors[g].read(s, rows.step);
          cursors[g].advance(stride);
        }
      },
      [&](const Batch& batch) {
#pragma unroll
        for (int s = 0; s < kSteps; s += kDepth) {
          double z[kInputs][kDepth];
#pragma unroll
          for (int i = 0; i < kInputs * kDepth; ++i) {
            const int g = i / kDepth;
            z[g][i % kDepth] = g < kGroups ? cursors[g].centre(batch[g][s + i % kDepth])
                                           : batch[g][s + i % kDepth];
          }
          multiply<kAligned, kGroups>(sums, z);
        }
      });
#pragma unroll 1
  for (int s = 0; s < kSteps && rest < data.rows; ++s) {
    const bool exists = rest + rows.of_step(s) < data.rows;
    double z[kInputs][1];
#pragma unroll
    for (int g = 0; g < kInputs; ++g) {
      z[g][0] = exists ? cursors[g].centre(cursors[g].read(s, rows.step)) : 0;
    }
    multiply<kAligned, kGroups>(sums, z);
  }

  constexpr TileList kList = kTriangle<kGroups, kAligned>;
  double* partial = partials + warp * packed_index(columns + 1, 0);
#pragma unroll
  for (int i = 0; i < kList.count; ++i) {
    store_tile(partial, columns + 1, kList.tiles[i], sums[i], [](int group) { return group; });
  }
}

template <class T, int kGroups, int kSteps, int kDepth, int kBlocks, bool kOverlap, bool kAligned,
          bool kWeighted = false>
GramLaunch<double> make_launch(const LaunchContext& queue, const DeviceData& data,
                               const double* shift) {
  const unsigned blocks =
      resident_blocks(queue, kBlocks, data.rows, Index{kWarps} * kSteps * kFragmentRows);
  return {Index{blocks} * kWarps, [=](double* partials) {
            return launch({blocks, kWarps * kWarpSize, 0, queue.stream},
                          gram_warp_mma_kernel<T, kGroups, kSteps, kDepth, kBlocks, kOverlap,
                                               kAligned, kWeighted>,
                          data, shift, partials);
          }};
}

}  // namespace warpfit::cuda::warp
