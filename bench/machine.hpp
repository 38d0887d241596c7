// What the benchmark needs of a device, apart from the library that it measures.
#pragma once

#include <cstddef>
#include <memory>

#include "problem.hpp"
#include "synthetic.hpp"
#include "warpfit/export.hpp"

namespace warpfit::bench {

/// Bytes or operations a second; 0 where not measured.
struct Ceilings {
  double read = 0;
  double copy = 0;  ///< Bytes read plus bytes written.
  double flops = 0;
  double pinned_upload = 0;
  double pageable_upload = 0;
};

class Machine {
 public:
  virtual ~Machine() = default;

  /// Measures on `bytes` of data, and uploads on `upload_bytes` unless that is 0.
  virtual Ceilings measure_ceilings(double bytes, double upload_bytes) = 0;

  /// The data, in its case's place. It lasts until the next call on this machine.
  virtual Problem generate(const Synthetic& data) = 0;
};

std::unique_ptr<Machine> make_cpu_machine(int threads);

/// Loads the benchmark's CUDA module, which a CPU run never needs.
std::unique_ptr<Machine> make_gpu_machine(int index);

}  // namespace warpfit::bench

/// The module's one export. The caller owns the result.
extern "C" WARPFIT_API warpfit::bench::Machine* warpfit_bench_gpu_machine(int index);
