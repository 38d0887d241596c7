// Each check on kernels stays quiet on right code, and fires on a planted fault.
#include <cstring>
#include <numeric>

#include "fixture.hpp"
#include "kernels/common/async_copy.cuh"
#include "kernels/common/device.cuh"

namespace warpfit::emulator {
namespace {

using cuda::kAllLanes;
using testing::Each;
using testing::ElementsAre;

template <class Body>
__global__ void __launch_bounds__(1024) call(const __grid_constant__ Body body) {
  body(static_cast<int>(threadIdx.x), cuda::shared_memory<double>());
}

class Kernel : public Emulated {
 protected:
  static constexpr std::size_t kSharedValues = 64;

  /// Runs body(thread, shared) to its end.
  template <class Body>
  void run(dim3 grid, dim3 block, Body body) const {
    ASSERT_EQ(cuda::launch({grid, block, kSharedValues * sizeof(double), stream}, call<Body>, body),
              cudaSuccess);
    synchronize();
  }
};

TEST_F(Kernel, EveryThreadOfAGridRunsOnce) {
  constexpr std::size_t kThreads = std::size_t{3} * 2 * 1024;
  double* out = device_array(kThreads);
  run({3, 2}, {256, 4}, [=](int, double*) {
    const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
    const unsigned rank = (block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    out[rank] = rank;
  });
  Values expected(kThreads);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(download(out, kThreads), expected);
}

TEST_F(Kernel, ReadsLargeParametersAndConstantTables) {
  static constexpr double kTable[] = {10, 20};
  std::array<double, 500> large{};
  large[498] = 1;
  large[499] = 2;
  double* out = device_array(2);
  run(1, 2, [=](int t, double*) { out[t] = large[498 + t] + kTable[t]; });
  EXPECT_THAT(download(out, 2), ElementsAre(11, 22));
}

TEST_F(Kernel, Bounds) {
  double* out = device_array(33);
  const auto store = [=](int t, double*) { out[t] = 1; };
  run(1, 33, store);
  EXPECT_FAULT(run(1, 34, store), "write out of bounds.* at byte 264 of 264.*thread 33");
  EXPECT_FAULT(run(1, 1, [=](int t, double*) { out[t] = out[t - 1]; }), "read out of bounds");
  EXPECT_FAULT(run(1, 65, [](int t, double* shared) { shared[t] = 1; }), "bounds.*shared");
  EXPECT_FAULT(run(1, 1, [](int t, double* shared) { shared[t - 1] = 1; }), "bounds.*shared");
  EXPECT_FAULT(run(1, 1, [=](int t, double*) { std::memset(out, t, 265); }), "out of bounds");
  cudaFree(out);
  EXPECT_FAULT(run(1, 1, store), "freed");
}

TEST_F(Kernel, BoundsOfLocalArrays) {
  double* out = device_array(5);
  const auto look_up = [=](int t, double*) {
    const double local[4] = {1, 2, 3, static_cast<double>(t)};
    out[t] = local[t];
  };
  run(1, 4, look_up);
  EXPECT_FAULT(run(1, 5, look_up), "array index out of bounds at .*kernel_test.cu");
}

TEST_F(Kernel, PageableMemoryAndOtherDevicesAreOutOfReach) {
  Values host(1);
  EXPECT_FAULT(run(1, 1, [out = host.data()](int, double*) { *out = 1; }), "pageable host memory");
  cudaSetDevice(1);
  double* far = device_array(1);
  cudaSetDevice(0);
  EXPECT_FAULT(run(1, 1, [=](int, double*) { *far = 1; }), "device 1's memory from device 0");
}

TEST_F(Kernel, Initialisation) {
  double* values = device_array(2);
  EXPECT_FAULT(run(1, 1, [=](int, double*) { values[0] = values[1]; }), "uninitialised device");
  const auto first_block_writes = [=](int, double* shared) {
    if (blockIdx.x == 0) *shared = 1;
    __syncthreads();
    values[blockIdx.x] = *shared;
  };
  run(1, 1, first_block_writes);
  EXPECT_FAULT(run(2, 1, first_block_writes), "uninitialised shared");
}

TEST_F(Kernel, AsynchronousCopiesLandAtTheWait) {
  const double* values = upload({1, 2});
  double* out = device_array(2);
  const auto swap = [&](bool wait_before, bool wait_after) {
    run(1, 2, [=](int t, double* shared) {
      cuda::start_copy(shared + t, values + t);
      if (wait_before) cuda::finish_copies();
      __syncthreads();
      out[t] = shared[1 - t];
      if (wait_after) cuda::finish_copies();
    });
  };
  swap(true, false);
  EXPECT_THAT(download(out, 2), ElementsAre(2, 1));
  EXPECT_FAULT(swap(false, true), "race in shared memory");
  EXPECT_FAULT(swap(false, false), "without waiting");
  EXPECT_FAULT(run(1, 1, [=](int, double* shared) { cuda::start_copy(shared, values + 2); }),
               "read out of bounds");
}

TEST_F(Kernel, Alignment) {
  double* values = upload({1, 2, 3, 4});
  const auto add_pair_at = [&](int first) {
    run(1, 1, [=](int, double*) {
      const double2 pair = *reinterpret_cast<const double2*>(values + first);
      values[0] = pair.x + pair.y;
    });
  };
  add_pair_at(2);
  EXPECT_THAT(download(values, 1), ElementsAre(7));
  EXPECT_FAULT(add_pair_at(1), "misaligned");
}

enum class Barrier { none, shuffle, half_warp, warp, block };

__device__ void pass(Barrier barrier) {
  if (barrier == Barrier::shuffle) __shfl_sync(kAllLanes, 0, 0);
  if (barrier == Barrier::half_warp) __syncwarp(threadIdx.x % 32 < 16 ? 0xffffU : 0xffff0000U);
  if (barrier == Barrier::warp) __syncwarp();
  if (barrier == Barrier::block) __syncthreads();
}

TEST_F(Kernel, BarriersOrderOnlyTheThreadsThatTheyJoin) {
  double* out = device_array(64);
  const auto swap = [&](int distance, Barrier before_read, Barrier before_write) {
    run(1, 64, [=](int t, double* shared) {
      shared[t] = 0;
      __syncthreads();
      shared[t] = t;
      pass(before_read);
      out[t] = shared[t ^ distance];
      pass(before_write);
      shared[t] = -1;
    });
    EXPECT_THAT(download(out, 1), ElementsAre(distance));
  };
  using enum Barrier;
  swap(0, none, none);
  swap(8, half_warp, half_warp);
  swap(16, warp, warp);
  swap(32, block, block);
  EXPECT_FAULT(swap(1, shuffle, block), "race in shared memory: read .* after a write by thread 1");
  EXPECT_FAULT(swap(1, block, shuffle), "race in shared memory: write .* after a read by thread 1");
  EXPECT_FAULT(swap(16, half_warp, block), "race in shared");
  EXPECT_FAULT(swap(32, warp, block), "race in shared");
  EXPECT_FAULT(swap(32, block, warp), "race in shared");
}

TEST_F(Kernel, AWriteRacesWithEveryEarlierReader) {
  double* values = upload(Values(33, 1));
  for (const int writer : {0, 31}) {
    const auto read_then_write = [=](int t, double*) {
      values[t + 1] = __shfl_sync(kAllLanes, values[0], 0);
      if (t == writer) values[0] = 2;
    };
    EXPECT_FAULT(run(1, 32, read_then_write), "after a read by thread 0 and others");
  }
}

TEST_F(Kernel, NothingOrdersBlocks) {
  double* total = upload({0});
  const auto add = [=](int, double*) {
    __syncthreads();
    *total += 1;
  };
  run(1, 1, add);
  run(1, 1, add);
  EXPECT_THAT(download(total, 1), ElementsAre(2));
  EXPECT_FAULT(run(2, 1, add), "race in device memory.*of another block");
}

TEST_F(Kernel, AtomicsRaceOnlyWithPlainAccesses) {
  double* range = upload({1e9, 0});
  auto* bits = reinterpret_cast<unsigned long long*>(range);
  run(3, 40, [=](int t, double*) {
    atomicMin(bits, __double_as_longlong(t + 2.0));
    atomicMax(bits + 1, __double_as_longlong(t + 2.0));
  });
  EXPECT_THAT(download(range, 2), ElementsAre(2, 41));
  const auto clear_then_raise = [=](int t, double*) {
    if (t == 0) *bits = 0;
    atomicMax(bits, t);
  };
  EXPECT_FAULT(run(1, 2, clear_then_raise), "race in device memory: atomic");
}

TEST_F(Kernel, Divergence) {
  const auto early_return = [](int t, double*) {
    if (t == 40) return;
    __syncthreads();
  };
  const auto two_barriers = [](int t, double*) {
    if (t < 32) __syncthreads();
    if (t >= 32) __syncthreads();
  };
  const auto partial_shuffle = [](int t, double*) {
    if (t < 16) __shfl_sync(kAllLanes, t, 0);
    __syncthreads();
  };
  EXPECT_FAULT(run(1, 64, early_return), "divergent barrier: thread 40");
  EXPECT_FAULT(run(1, 64, two_barriers), "divergent barrier: thread 32");
  EXPECT_FAULT(run(1, 32, partial_shuffle), "divergent warp");
  EXPECT_FAULT(run(1, 2, [](int, double*) { __syncwarp(1); }), "leaves out the calling lane");
}

TEST_F(Kernel, Shuffles) {
  double* out = device_array(8);
  const auto last_eight = [&](auto shuffled) {
    run(1, 64, [=](int t, double*) {
      const double value = shuffled(static_cast<double>(t % 32));
      if (t >= 56) out[t - 56] = value;
    });
    return download(out, 8);
  };
  EXPECT_THAT(last_eight([](double v) { return __shfl_sync(kAllLanes, v, 35); }), Each(3));
  EXPECT_THAT(last_eight([](double v) { return __shfl_sync(kAllLanes, v, 5, 4); }),
              ElementsAre(25, 25, 25, 25, 29, 29, 29, 29));
  EXPECT_THAT(last_eight([](double v) { return __shfl_down_sync(kAllLanes, v, 3); }),
              ElementsAre(27, 28, 29, 30, 31, 29, 30, 31));
  EXPECT_THAT(last_eight([](double v) { return __shfl_xor_sync(kAllLanes, v, 17); }),
              ElementsAre(9, 8, 11, 10, 13, 12, 15, 14));
  // A group may read from an earlier group, but not from a later one.
  EXPECT_THAT(last_eight([](double v) { return __shfl_xor_sync(kAllLanes, v, 4, 4); }),
              ElementsAre(24, 25, 26, 27, 24, 25, 26, 27));
  run(1, 1, [=](int, double*) { *out = __shfl_down_sync(kAllLanes, 1.0, 1); });
  EXPECT_THAT(download(out, 1), ElementsAre(testing::IsNan()));
}

// The positions are CUTLASS's layouts, term by term, into column-major A, B' and C.
TEST_F(Kernel, TensorCoreProduct) {
  const auto a = [](int at) { return at * at % 37 - 11.0; };
  const auto b = [](int at) { return at * 7 % 23 - 5.0; };
  double* out = device_array(128);
  const auto multiply = [=](int t, double*) {
    const int t0 = t % 4;
    const int t1 = t / 4;
    double c[4] = {1, 1, 1, 1};
    cuda::mma_m16n8k4(c, a(16 * t0 + t1), a(16 * t0 + t1 + 8), b(8 * t0 + t1));
    for (int v = 0; v < 4; ++v) out[32 * t0 + t1 + 16 * (v % 2) + 8 * (v / 2)] = c[v];
  };
  run(1, 32, multiply);
  Values expected(128, 1);
  for (int at = 0; at < 128; ++at) {
    for (int k = 0; k < 4; ++k) expected[at] += a(at % 16 + 16 * k) * b(at / 16 + 8 * k);
  }
  EXPECT_EQ(download(out, 128), expected);

  EXPECT_FAULT(run(1, 31, multiply), "needs all 32 lanes");
  configure({.compute_capability = 75});
  EXPECT_FAULT(run(1, 32, multiply), "needs sm_80");
}

TEST_F(Kernel, IndicesPastTwoToThe31) {
  constexpr std::int64_t kStride = std::int64_t{1} << 30;
  double* huge = device_array(2 * kStride + 1);
  run(1, 3, [=](int t, double*) { huge[t * kStride] = t; });
  EXPECT_THAT(download(huge + 2 * kStride, 1), ElementsAre(2));
  EXPECT_FAULT(run(1, 3, [=](int t, double*) { huge[static_cast<int>(t * kStride)] = t; }),
               "out of bounds");
  cudaFree(huge);
}

TEST_F(Kernel, PinnedResultsArriveAtASynchronisation) {
  double* result = pinned_array(1);
  const auto store = [=](int, double*) { *result = 5; };
  cuda::launch({1, 1, 0, stream}, call<decltype(store)>, store);
  EXPECT_THAT(*result, testing::IsNan());
  synchronize();
  EXPECT_EQ(*result, 5);
}

__global__ void nothing() {}

TEST_F(Kernel, LaunchLimits) {
  const auto launch = [&](dim3 grid, dim3 block, std::size_t shared_bytes) {
    return cuda::launch({grid, block, shared_bytes, stream}, nothing);
  };
  const auto opt_in = [](int bytes) {
    return cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  };
  EXPECT_EQ(launch(0, 1, 0), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch({1, 65536}, 1, 0), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, 1025, 0), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, 1, 49153), cudaErrorInvalidValue);
  for (const auto& [capability, kib] : {std::pair{75, 64}, {89, 99}, {90, 227}}) {
    configure({.compute_capability = capability});
    const int bytes = kib * 1024;
    EXPECT_EQ(opt_in(bytes + 1), cudaErrorInvalidValue);
    EXPECT_EQ(opt_in(bytes), cudaSuccess);
    EXPECT_EQ(launch(1, 1, bytes), cudaSuccess);
  }
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 256, 100'000);
  EXPECT_EQ(blocks, 2);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 256, 0);
  EXPECT_EQ(blocks, 8);
  synchronize();
}

}  // namespace
}  // namespace warpfit::emulator
