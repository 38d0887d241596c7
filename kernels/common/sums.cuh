// Fixed-order sums within a warp or a block.
#pragma once

#include "kernels/common/grid.cuh"
#include "math/double_double.hpp"

namespace warpfit::cuda {

__device__ inline void add_to(double& sum, double term) { sum += term; }
template <class Sum>
__device__ void add_to(Sum& sum, const Sum& term) {
  sum.add(term);
}

/// The sum over the warp, with the same bits in every lane.
__device__ inline double warp_sum(double value) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

/// The block's first threads form `layers` layers of `width`. Returns, in the first layer, the sum
/// down through the layers. Every thread calls it, and `scratch` has room for one Sum each.
template <class Sum>
__device__ Sum sum_layers(Sum sum, int width, int layers, Sum* scratch) {
  const int thread = thread_index();
  while (layers > 1) {
    const int kept = (layers + 1) / 2;
    __syncthreads();
    scratch[thread] = sum;
    __syncthreads();
    if (thread < (layers - kept) * width) add_to(sum, scratch[thread + kept * width]);
    layers = kept;
  }
  return sum;
}

}  // namespace warpfit::cuda
