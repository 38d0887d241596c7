#include "cuda/kernels.hpp"

#include "common/device.cuh"

namespace warpfit::bench {
namespace {

constexpr int kThreads = 256;
constexpr int kPerThread = 8;
constexpr Index kPerBlock = Index{kThreads} * kPerThread;
static_assert(kPerBlock * sizeof(double2) == kReadBlockBytes);

unsigned blocks_for(Index count) {
  return static_cast<unsigned>((count + kPerBlock - 1) / kPerBlock);
}

/// The position of this thread's item number `k`.
__device__ Index item(int k) { return blockIdx.x * kPerBlock + Index{k} * kThreads + threadIdx.x; }

template <class T>
__global__ void generate_kernel(Synthetic data, void* x, void* y) {
  const Index count = data.shape.rows * data.shape.columns();
  for (int k = 0; k < kPerThread && item(k) < count; ++k) {
    data.write(item(k), static_cast<T*>(x), static_cast<T*>(y));
  }
}

__global__ void read_kernel(double2* values) {
  double sum = 0;
  for (int k = 0; k < kPerThread; ++k) {
    const double2 pair = values[item(k)];
    sum += pair.x + pair.y;
  }
  if (sum == 1e300) values[item(0)].x = sum;  // Never true, but it keeps the loads.
}

/// blockIdx.y picks a line of `length` values.
__global__ void widen_kernel(const float* __restrict__ from, Index stride, Index length,
                             double* __restrict__ to) {
  for (int k = 0; k < kPerThread; ++k) {
    if (item(k) < length) to[blockIdx.y * length + item(k)] = from[blockIdx.y * stride + item(k)];
  }
}

}  // namespace

cudaError_t enqueue_generate(const Synthetic& data, const Problem& problem, cudaStream_t stream) {
  const auto kernel =
      data.shape.type == ScalarType::float32 ? generate_kernel<float> : generate_kernel<double>;
  return cuda::launch({blocks_for(data.shape.rows * data.shape.columns()), kThreads, 0, stream},
                      kernel, data, problem.x.data, problem.y.data);
}

cudaError_t enqueue_read(void* values, std::size_t bytes, cudaStream_t stream) {
  return cuda::launch({static_cast<unsigned>(bytes / kReadBlockBytes), kThreads, 0, stream},
                      read_kernel, static_cast<double2*>(values));
}

cudaError_t enqueue_widen(const OutputView& from, const OutputView& to, cudaStream_t stream) {
  const Index lines = from.layout == Layout::row_major ? 1 : from.cols;
  const Index length = from.rows * from.cols / lines;
  return cuda::launch({{blocks_for(length), static_cast<unsigned>(lines)}, kThreads, 0, stream},
                      widen_kernel, static_cast<const float*>(from.data), from.stride, length,
                      static_cast<double*>(to.data));
}

}  // namespace warpfit::bench
