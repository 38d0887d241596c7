// The boundary between the core library and the CUDA backend, a shared library of its own.
#pragma once

#include <memory>
#include <vector>

#include "backend/backend.hpp"
#include "warpfit/context.hpp"

// The build defines this, as a hash of the interface's headers, wherever the module is loaded at
// run time.
#ifndef WARPFIT_CUDA_INTERFACE
#define WARPFIT_CUDA_INTERFACE "linked"
#endif

namespace warpfit {

constexpr const char* kCudaInterface = "interface-" WARPFIT_CUDA_INTERFACE;

class CudaModule {
 public:
  virtual ~CudaModule() = default;

  /// At least one GPU, usable or not, or a DeviceError that says why there is none.
  virtual std::vector<GpuInfo> gpus() const = 0;

  /// The GPU that holds a view that claims device memory; InvalidArgument if none does.
  virtual Device device_of(const InputView& view, const char* name) const = 0;

  /// `host` outlives the backend, which gives it small solves and staging copies.
  virtual std::unique_ptr<Backend> make_backend(int index, const ContextOptions& options,
                                                Backend& host) const = 0;
};

/// Loads the module on first use; throws DeviceError with the reason if it cannot be loaded.
const CudaModule& cuda_module();

}  // namespace warpfit

/// The module's one export. Returns null unless `interface` is null or the module's kCudaInterface.
extern "C" WARPFIT_API const warpfit::CudaModule* warpfit_cuda_module_versioned(
    const char* interface);
