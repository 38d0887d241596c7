#pragma once

#include <cudaTypedefs.h>

#include <new>

#include "cuda/status.hpp"

namespace warpfit::cuda {

/// Whether this process has initialized `device`. True if the driver cannot say.
inline bool has_primary_context(int device) {
  static const auto get_state = [] {
    void* entry_point = nullptr;
    discard(cudaGetDriverEntryPointByVersion("cuDevicePrimaryCtxGetState", &entry_point, 12000,
                                             cudaEnableDefault));
    return reinterpret_cast<PFN_cuDevicePrimaryCtxGetState_v7000>(entry_point);
  }();
  unsigned flags = 0;
  int active = 0;
  return get_state == nullptr || get_state(device, &flags, &active) != CUDA_SUCCESS || active != 0;
}

/// Makes a device current, and afterwards restores the previous one if it has a context. Restoring
/// any other would create one, and take memory on a GPU that the process does not use.
class DeviceScope {
 public:
  /// For destructors: on a failure, the calls that follow fail too.
  DeviceScope(int device, std::nothrow_t /*unused*/) {
    enter(device, [](cudaError_t status, const char* /*call*/) { discard(status); });
  }
  explicit DeviceScope(int device) {
    enter(device, [](cudaError_t status, const char* call) { check(status, call); });
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  // This fails if another process holds that device exclusively.
  ~DeviceScope() {
    if (changed_ && has_primary_context(previous_)) discard(cudaSetDevice(previous_));
  }

 private:
  void enter(int device, void (*report)(cudaError_t, const char*)) {
    cudaError_t status = cudaGetDevice(&previous_);
    report(status, "cudaGetDevice");
    if (status != cudaSuccess || previous_ == device) return;
    status = cudaSetDevice(device);
    report(status, "cudaSetDevice");
    changed_ = status == cudaSuccess;
  }

  int previous_ = 0;
  bool changed_ = false;
};

}  // namespace warpfit::cuda
