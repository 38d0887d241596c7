// Choosing and describing devices.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdio>
#include <string_view>

#include "api/call.hpp"
#include "runtime/block.hpp"
#include "runtime/fault.hpp"
#include "runtime/queue.hpp"

using namespace warpfit::emulator;

namespace {

bool exists(int device) { return device >= 0 && device < state().machine.devices; }

cudaDeviceProp properties() {
  const Machine& machine = state().machine;
  cudaDeviceProp all{};
  std::snprintf(all.name, sizeof all.name, "Emulated sm_%d", machine.compute_capability);
  all.major = machine.compute_capability / 10;
  all.minor = machine.compute_capability % 10;
  all.totalGlobalMem = machine.memory_bytes;
  all.multiProcessorCount = machine.multiprocessors;
  all.warpSize = kLanes;
  all.maxThreadsPerBlock = kMaxThreads;
  all.maxThreadsPerMultiProcessor = limits().threads_per_multiprocessor;
  all.sharedMemPerBlock = kDefaultSharedBytes;
  all.sharedMemPerBlockOptin = limits().shared_per_block;
  all.sharedMemPerMultiprocessor = limits().shared_per_multiprocessor;
  all.memPitch = kMaxPitch;
  all.l2CacheSize = 1 << 20;
  return all;
}

int value_of(cudaDeviceAttr attribute) {
  const cudaDeviceProp all = properties();
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
      return all.major;
    case cudaDevAttrComputeCapabilityMinor:
      return all.minor;
    case cudaDevAttrMultiProcessorCount:
      return all.multiProcessorCount;
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return all.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return static_cast<int>(all.sharedMemPerBlockOptin);
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return static_cast<int>(all.sharedMemPerMultiprocessor);
    case cudaDevAttrMaxPitch:
      return static_cast<int>(all.memPitch);
    case cudaDevAttrL2CacheSize:
      return all.l2CacheSize;
    case cudaDevAttrClockRate:
      return state().machine.clock_kilohertz;
    case cudaDevAttrMemoryClockRate:  // With the bus width, an H100's bandwidth per multiprocessor.
      return 20'000 * all.multiProcessorCount;
    case cudaDevAttrGlobalMemoryBusWidth:
      return 5120;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio:
      if (all.minor == 0 && all.major <= 10) return 2;
      return all.major == 7 ? 32 : 64;
    default:
      fault("device attribute %d is not emulated", attribute);
  }
}

CUresult get_primary_context_state(CUdevice device, unsigned* flags, int* active) {
  *flags = 0;
  *active = has_context(device) ? 1 : 0;
  return CUDA_SUCCESS;
}

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned /*cudaVersion*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*driverStatus*/) {
  if (std::string_view(symbol) != "cuDevicePrimaryCtxGetState") fault("%s is not emulated", symbol);
  *funcPtr = reinterpret_cast<void*>(&get_primary_context_state);
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  return runtime_call(__func__, [&] {
    *driverVersion = CUDART_VERSION;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return runtime_call(__func__, [&] {
    *count = state().machine.devices;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  return runtime_call(__func__, [&] {
    *device = current_device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int device) {
  return runtime_call(__func__, [&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    current_device = device;
    state().initialized_devices.insert(device);
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return runtime_call(__func__, [&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    *prop = properties();
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return runtime_call(__func__, [&] {
    if (!exists(device)) return cudaErrorInvalidDevice;
    *value = value_of(attr);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  const auto wait = [] {
    if (const cudaError_t error = invalidate_device_captures(current_device)) return error;
    wait_for_device(current_device);
    return cudaSuccess;
  };
  return runtime_call(__func__, wait, CallKind::wait);
}
