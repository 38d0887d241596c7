#include <dlfcn.h>

#include <string>

#include "machine.hpp"
#include "warpfit/error.hpp"

namespace warpfit::bench {

std::unique_ptr<Machine> make_gpu_machine(int index) {
  // Found where libwarpfit is, through this program's run path.
  void* library = dlopen("libwarpfit_bench_cuda.so", RTLD_NOW | RTLD_LOCAL);
  void* factory = library == nullptr ? nullptr : dlsym(library, "warpfit_bench_gpu_machine");
  if (factory == nullptr) {
    throw DeviceError(std::string("cannot load the benchmark's CUDA module: ") + dlerror());
  }
  return std::unique_ptr<Machine>(
      reinterpret_cast<decltype(&warpfit_bench_gpu_machine)>(factory)(index));
}

}  // namespace warpfit::bench
