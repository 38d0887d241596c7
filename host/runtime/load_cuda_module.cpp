// Finds the CUDA module beside this library. A run that needs no GPU never gets here, and so
// never pays for loading cuBLAS and cuSOLVER.
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <string>

#include "backend/cuda_module.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// WARPFIT_CUDA_MODULE is the module's file name, or empty if none was built.
const CudaModule& load() {
  const std::filesystem::path module = WARPFIT_CUDA_MODULE;
  if (module.empty()) {
    throw DeviceError("this build has no CUDA backend: it was made without CUDA Toolkit 13");
  }
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&load), &self);
  const auto path = std::filesystem::path(self.dli_fname).replace_filename(module);
  // Never closed: matrices and exceptions may hold its code until the process ends.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string reason = dlerror();
    const bool present = access(path.c_str(), F_OK) == 0;
    throw DeviceError("cannot load the CUDA backend: " + reason +
                      (present ? ". It needs CUDA 13's runtime, cuBLAS and cuSOLVER: install them, "
                                 "or add their directory to LD_LIBRARY_PATH"
                               : ". It belongs in the same directory as the warpfit library"));
  }
  const auto factory = reinterpret_cast<decltype(&warpfit_cuda_module_versioned)>(
      dlsym(library, "warpfit_cuda_module_versioned"));
  const CudaModule* loaded = factory == nullptr ? nullptr : factory(kCudaInterface);
  if (loaded == nullptr) {
    throw DeviceError("cannot load the CUDA backend: " + path.string() +
                      " is from another version of warpfit");
  }
  return *loaded;
}

}  // namespace

const CudaModule& cuda_module() {
  static const CudaModule& module = load();
  return module;
}

}  // namespace warpfit
