// Owners of CUDA objects.
#pragma once

#include <memory>
#include <mutex>
#include <type_traits>

#include "cuda/device_scope.hpp"
#include "cuda/status.hpp"

namespace warpfit::cuda {

template <auto kDestroy>
struct Destroy {
  void operator()(auto* handle) const { kDestroy(handle); }
};

template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

/// Held during a stream capture, and by the calls that synchronize the whole device, which CUDA
/// forbids while any thread captures.
inline std::mutex& get_capture_mutex() {
  static auto& mutex = *new std::mutex;  // Static contexts may outlive a static mutex.
  return mutex;
}

template <class Handle, auto kDestroy>
void destroy_outside_capture(Handle handle) {
  const std::scoped_lock lock(get_capture_mutex());
  kDestroy(handle);
}

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Blas = Owned<cublasHandle_t, destroy_outside_capture<cublasHandle_t, cublasDestroy>>;
using Solver =
    Owned<cusolverDnHandle_t, destroy_outside_capture<cusolverDnHandle_t, cusolverDnDestroy>>;

inline Stream make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "cudaStreamCreateWithFlags");
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  return Event(event);
}

inline Blas make_blas(cudaStream_t stream) {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "cublasCreate");
  Blas blas(handle);
  check(cublasSetStream(handle, stream), "cublasSetStream");
  return blas;
}

inline Solver make_solver(cudaStream_t stream) {
  cusolverDnHandle_t handle = nullptr;
  check(cusolverDnCreate(&handle), "cusolverDnCreate");
  Solver solver(handle);
  check(cusolverDnSetStream(handle, stream), "cusolverDnSetStream");
  return solver;
}

}  // namespace warpfit::cuda
