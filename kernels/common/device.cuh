// Launches and inline PTX: the only code that knows about the emulator.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <utility>

namespace warpfit::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

struct Launch {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};

template <class... Parameters, class... Arguments>
cudaError_t launch(const Launch& shape, void (*kernel)(Parameters...), Arguments&&... arguments) {
  const cudaLaunchConfig_t config{shape.grid,   shape.block, shape.shared_bytes,
                                  shape.stream, nullptr,     0};
  return cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...);
}

/// The block's dynamic shared memory. Kernels declare no static shared memory.
template <class T>
__device__ T* shared_memory() {
#ifdef WARPFIT_EMULATED
  return static_cast<T*>(emulator::shared_memory());
#else
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
#endif
}

/// C (16 x 8) += A (16 x 4) B (4 x 8) across a warp, on float64 tensor cores. With g = lane / 4
/// and k = lane % 4, a lane holds A[g][k], A[g + 8][k], B[k][g], and of C the entries [g][2k],
/// [g][2k + 1], [g + 8][2k] and [g + 8][2k + 1].
__device__ inline void mma_m16n8k4(double (&c)[4], double a_top, double a_bottom, double b) {
#ifdef WARPFIT_EMULATED
  emulator::mma_m16n8k4(c, a_top, a_bottom, b);
#elif __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a_top), "d"(a_bottom), "d"(b));
#elif __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%4},{%6},{%0,%1};\n"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3},{%5},{%6},{%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a_top), "d"(a_bottom), "d"(b));
#else
  // A newer card can run this code as PTX, so it must be correct, though it is slow.
  const unsigned lane = threadIdx.x % kWarpSize;
  for (unsigned i = 0; i < 16; ++i) {
    const unsigned k = i / 4;
    c[i % 4] += __shfl_sync(kAllLanes, i % 4 < 2 ? a_top : a_bottom, lane / 4 * 4 + k) *
                __shfl_sync(kAllLanes, b, (lane % 4 * 2 + i % 2) * 4 + k);
  }
#endif
}

/// kDepth steps of `mma_m16n8k4`: one instruction where the card has it (m16n8k8 or m16n8k16).
template <int kDepth>
__device__ void mma(double (&c)[4], const double (&top)[kDepth], const double (&bottom)[kDepth],
                    const double (&b)[kDepth]) {
#if __CUDA_ARCH__ >= 900
  if constexpr (kDepth == 2) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3},{%4,%5,%6,%7},{%8,%9},{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(top[0]), "d"(bottom[0]), "d"(top[1]), "d"(bottom[1]), "d"(b[0]), "d"(b[1]));
  } else if constexpr (kDepth == 4) {
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 "
        "{%0,%1,%2,%3},{%4,%5,%6,%7,%8,%9,%10,%11},{%12,%13,%14,%15},{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(top[0]), "d"(bottom[0]), "d"(top[1]), "d"(bottom[1]), "d"(top[2]), "d"(bottom[2]),
          "d"(top[3]), "d"(bottom[3]), "d"(b[0]), "d"(b[1]), "d"(b[2]), "d"(b[3]));
  } else
#endif
  {
#pragma unroll
    for (int step = 0; step < kDepth; ++step) mma_m16n8k4(c, top[step], bottom[step], b[step]);
  }
}

/// Reads input that no kernel is writing, through the read-only path.
template <class T>
__device__ T load_input(const T* address) {
#ifdef WARPFIT_EMULATED
  return *address;
#else
  T value;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.global.nc.f32 %0,[%1];" : "=f"(value) : "l"(address));
  } else {
    asm volatile("ld.global.nc.f64 %0,[%1];" : "=d"(value) : "l"(address));
  }
  return value;
#endif
}

}  // namespace warpfit::cuda
