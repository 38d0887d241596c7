// The moments of a few columns: a thread for each row, with every product in registers.
#pragma once

#include "base/packed_index.hpp"
#include "base/views.hpp"
#include "kernels/common/column_iterator.cuh"
#include "kernels/common/sums.cuh"
#include "kernels/gram/gram.hpp"

namespace warpfit::cuda::per_thread {

inline constexpr int kThreads = 128;
inline constexpr int kWarps = kThreads / kWarpSize;

/// Any weight follows the row's values.
template <int kColumns, class T, int kInputs>
__device__ __forceinline__ void add_row(double* sums, const T (&row)[kInputs],
                                        const ColumnIterator<T> (&columns)[kInputs]) {
  double z[kColumns + 1];
#pragma unroll
  for (int j = 0; j < kColumns; ++j) z[j] = columns[j].centre(row[j]);
  z[kColumns] = 1;
#pragma unroll
  for (int i = 0; i <= kColumns; ++i) {
    const double left = kInputs > kColumns ? row[kInputs - 1] * z[i] : z[i];
#pragma unroll
    for (int j = 0; j <= i; ++j) sums[packed_index(i, j)] += left * z[j];
  }
}

/// A thread loads kRows rows at a time, a warp's width apart. kBlocks share a multiprocessor.
template <class T, int kColumns, int kRows, int kBlocks, bool kOverlap, bool kWeighted = false>
__global__ void __launch_bounds__(kThreads, kBlocks)
    gram_per_thread_kernel(const DeviceData data, const double* shifts, double* partials) {
  constexpr int kEntries = packed_index(kColumns + 1, 0);
  const Index warp = Index{blockIdx.x} * kWarps + warp_index();
  const Index first = warp * kWarpSize * kRows + lane_index();
  const int stride = static_cast<int>(gridDim.x) * kThreads * kRows;
  constexpr int kInputs = kColumns + (kWeighted ? 1 : 0);
  ColumnIterator<T> columns[kInputs];
  if constexpr (kWeighted) columns[kColumns] = ColumnIterator<T>::over_weights(data, first);
#pragma unroll
  for (int j = 0; j < kColumns; ++j) columns[j] = ColumnIterator<T>(data, shifts, j, first);

  double sums[kEntries] = {};
  using Batch = T[kRows][kInputs];
  const Index rest = for_each_batch<Batch, kOverlap>(
      first, data.rows - Index{kRows - 1} * kWarpSize, stride,
      [&](Batch& batch) {
#pragma unroll
        for (int i = 0; i < kRows * kInputs; ++i) {
          batch[i / kInputs][i % kInputs] = columns[i % kInputs].read(i / kInputs * kWarpSize);
        }
#pragma unroll
        for (int j = 0; j < kInputs; ++j) columns[j].advance(stride);
      },
      [&](const Batch& batch) {
#pragma unroll
        for (int r = 0; r < kRows; ++r) add_row<kColumns>(sums, batch[r], columns);
      });
#pragma unroll 1
  for (int ahead = 0; rest + ahead < data.rows; ahead += kWarpSize) {
    T row[kInputs];
#pragma unroll
    for (int j = 0; j < kInputs; ++j) row[j] = columns[j].read(ahead);
    add_row<kColumns>(sums, row, columns);
  }

#pragma unroll
  for (int entry = 0; entry < kEntries; ++entry) {
    const double sum = warp_sum(sums[entry]);
    if (lane_index() == 0) partials[warp * kEntries + entry] = sum;
  }
}

template <class T, int kColumns, int kRows, int kBlocks, bool kOverlap, bool kWeighted = false>
GramLaunch<double> make_launch(const LaunchContext& queue, const DeviceData& data,
                               const double* shift) {
  const unsigned blocks = resident_blocks(queue, kBlocks, data.rows, Index{kThreads} * kRows);
  return {Index{blocks} * kWarps, [=](double* partials) {
            return launch({blocks, kThreads, 0, queue.stream},
                          gram_per_thread_kernel<T, kColumns, kRows, kBlocks, kOverlap, kWeighted>,
                          data, shift, partials);
          }};
}

}  // namespace warpfit::cuda::per_thread
