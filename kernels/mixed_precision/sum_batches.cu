#include "kernels/mixed_precision/sum_batches.hpp"

#include <bit>

#include "kernels/common/sums.cuh"

namespace warpfit::cuda {
namespace {

constexpr int kSumThreadCount = 256;

// A block takes `width` entries of a row, and its layers of threads divide the batches.
template <class T>
__global__ void __launch_bounds__(kSumThreadCount)
    sum_batches_kernel(const T* batches, int batch_count, Trapezoid shape, int width,
                       const double* previous, double* total) {
  const int row = static_cast<int>(blockIdx.y);
  const int row_length = shape.first_row_length + row;
  const int first_column = static_cast<int>(blockIdx.x) * width;
  if (first_column >= row_length) return;
  const int column = first_column + thread_index() % width;
  const Index offset = Index{row} * shape.stride + column;
  const int layer_count = kSumThreadCount / width;

  double sum = 0;
  if (column < row_length) {
#pragma unroll 8
    for (int batch = thread_index() / width; batch < batch_count; batch += layer_count) {
      sum += batches[batch * shape.size() + offset];
    }
  }
  sum = sum_layers(sum, width, layer_count, shared_memory<double>());
  if (thread_index() >= width || column >= row_length) return;
  total[offset] = previous == nullptr ? sum : previous[offset] + sum;
}

}  // namespace

template <class T>
cudaError_t sum_batches(const LaunchContext& queue, const T* batches, int batch_count,
                        const Trapezoid& shape, const double* previous, double* total) {
  constexpr unsigned kBatchesPerThread = 16;
  constexpr unsigned kMaxLayerCount = 32;
  const unsigned layer_count =
      std::bit_floor(std::clamp(batch_count / kBatchesPerThread, 1U, kMaxLayerCount));
  const int width = kSumThreadCount / static_cast<int>(layer_count);
  const dim3 grid(divide_up(shape.first_row_length + shape.rows - 1, width), shape.rows);
  return launch({grid, kSumThreadCount, kSumThreadCount * sizeof(double), queue.stream},
                sum_batches_kernel<T>, batches, batch_count, shape, width, previous, total);
}

template cudaError_t sum_batches(const LaunchContext&, const float*, int, const Trapezoid&,
                                 const double*, double*);
template cudaError_t sum_batches(const LaunchContext&, const double*, int, const Trapezoid&,
                                 const double*, double*);

}  // namespace warpfit::cuda
