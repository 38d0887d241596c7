#include "kernels/gram/add_partials.hpp"

#include "base/packed_index.hpp"
#include "kernels/common/sums.cuh"

namespace warpfit::cuda {
namespace {

constexpr int kMaxThreadCount = 1024;

// A block takes `width` entries of a row, and its layers of threads share out the partials.
template <class Sum>
__global__ void __launch_bounds__(kMaxThreadCount)
    add_partials_kernel(const Sum* partials, Index count, int order, int width, const Sum* previous,
                        Sum* total) {
  const Index row = blockIdx.y;
  const Index column = Index{blockIdx.x} * width + thread_index() % width;
  if (Index{blockIdx.x} * width > row) return;
  const int layers = static_cast<int>(blockDim.x) / width;

  Sum sum{};
  if (column <= row) {
    const Sum* entry = partials + packed_index(row, column);
#pragma unroll 8
    for (Index partial = thread_index() / width; partial < count; partial += layers) {
      add_to(sum, entry[partial * packed_index(order, 0)]);
    }
  }
  sum = sum_layers(sum, width, layers, shared_memory<Sum>());
  if (thread_index() >= width || column > row) return;
  if (previous != nullptr) add_to(sum, previous[row * order + column]);
  total[row * order + column] = sum;
}

}  // namespace

template <class Sum>
cudaError_t add_partials(const LaunchContext& queue, const Sum* partials, Index count, int order,
                         const Sum* previous, Sum* total) {
  constexpr Index kPartialsPerThread = 8;
  const int width = order > 256 ? 128 : (order > 48 ? 32 : 8);
  const auto threads = static_cast<unsigned>(
      width * std::min<Index>(divide_up(count, kPartialsPerThread), kMaxThreadCount / width));
  const dim3 grid(divide_up(order, width), order);
  return launch({grid, threads, threads * sizeof(Sum), queue.stream}, add_partials_kernel<Sum>,
                partials, count, order, width, previous, total);
}

template cudaError_t add_partials(const LaunchContext&, const double*, Index, int, const double*,
                                  double*);
template cudaError_t add_partials(const LaunchContext&, const TripleWordSum*, Index, int,
                                  const TripleWordSum*, TripleWordSum*);

}  // namespace warpfit::cuda
