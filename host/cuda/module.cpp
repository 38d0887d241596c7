// Finding GPUs, and the module's entry point.
#include <cstring>
#include <string>

#include "backend/cuda_module.hpp"
#include "cuda/architectures.hpp"
#include "cuda/cuda_backend.hpp"
#include "cuda/gpu.hpp"
#include "cuda/placement.hpp"
#include "cuda/status.hpp"
#include "warpfit/error.hpp"

#ifndef WARPFIT_CUDA_ARCHITECTURES
#define WARPFIT_CUDA_ARCHITECTURES "native"
#endif

namespace warpfit::cuda {
namespace {

int gpu_count() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  // The runtime gives the same code for no driver as for an old one.
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    throw DeviceError("no NVIDIA driver was found, or it is too old for CUDA 13 (which needs 580)");
  }
  if (status == cudaErrorNoDevice) throw DeviceError("the NVIDIA driver reports no GPU");
  check(status, "cudaGetDeviceCount");
  if (count == 0) throw DeviceError("the NVIDIA driver reports no GPU");
  return count;
}

// Empty if the GPU can run this build. It creates no context, as loading a kernel would.
std::string explain_unusable_gpu(int index) {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version), "cudaDriverGetVersion");
  const std::string reason = explain_incompatibility(
      WARPFIT_CUDA_ARCHITECTURES, get_compute_capability(index), driver_version >= CUDART_VERSION);
  return reason.empty() ? reason : "cuda:" + std::to_string(index) + " " + reason;
}

class Module final : public CudaModule {
 public:
  std::vector<GpuInfo> gpus() const override {
    std::vector<GpuInfo> all;
    for (int index = 0, count = gpu_count(); index < count; ++index) {
      cudaDeviceProp properties{};
      check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
      all.push_back({Device::cuda(index), properties.name, 10 * properties.major + properties.minor,
                     properties.multiProcessorCount, properties.totalGlobalMem, 0,
                     explain_unusable_gpu(index)});
      if (all.back().why_unusable.empty()) all.back().float64_flops = get_peak_float64_flops(index);
    }
    return all;
  }

  Device device_of(const InputView& view, const char* name) const override {
    // Querying a pointer initializes the current device, so use one that is initialized already.
    int index = gpu_count() - 1;
    while (index > 0 && !has_primary_context(index)) --index;
    const DeviceScope scope(index);
    return Device::cuda(cuda::device_of(view, name));
  }

  std::unique_ptr<Backend> make_backend(int index, const ContextOptions& options,
                                        Backend& host) const override {
    const int count = gpu_count();
    if (index < 0 || index >= count) {
      throw DeviceError("there is no cuda:" + std::to_string(index) +
                        "; the last GPU is cuda:" + std::to_string(count - 1));
    }
    if (const std::string reason = explain_unusable_gpu(index); !reason.empty())
      throw DeviceError(reason);
    return cuda::make_backend(index, options, host);
  }
};

}  // namespace
}  // namespace warpfit::cuda

const warpfit::CudaModule* warpfit_cuda_module_versioned(const char* interface) {
  static const warpfit::cuda::Module module;
  return interface == nullptr || std::strcmp(interface, warpfit::kCudaInterface) == 0 ? &module
                                                                                      : nullptr;
}
