// For the emulated benchmark, which links the GPU machine instead of loading it.
#include "machine.hpp"

namespace warpfit::bench {

std::unique_ptr<Machine> make_gpu_machine(int index) {
  return std::unique_ptr<Machine>(warpfit_bench_gpu_machine(index));
}

}  // namespace warpfit::bench
