#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/export.hpp"

namespace warpfit {

/// Where work runs.
struct WARPFIT_API Device {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::automatic;
  int index = 0;  ///< The CUDA ordinal.

  /// Chosen for each call by a fixed rule on the data's location and size, and on the hardware.
  static constexpr Device automatic() { return {}; }
  static constexpr Device cpu() { return {Kind::cpu, 0}; }
  static constexpr Device cuda(int index = 0) { return {Kind::cuda, index}; }
  /// Reads `auto`, `cpu`, `cuda` or `cuda:N`; throws InvalidArgument for anything else.
  static Device parse(std::string_view text);

  /// `auto`, `cpu` or `cuda:N`.
  std::string name() const;

  bool operator==(const Device&) const = default;
};

/// One GPU.
struct GpuInfo {
  Device device;
  std::string name;
  int compute_capability = 0;  ///< 90 for 9.0.
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  double float64_flops = 0;  ///< The peak rate in FLOP/s; 0 if the GPU is unusable.
  std::string why_unusable;  ///< Empty if this build can run on the GPU.
};

/// What this machine offers.
struct DeviceList {
  int cpu_threads = 0;           ///< The default thread count.
  std::string cpu_instructions;  ///< The vector instruction set in use, such as `AVX2`.
  std::vector<GpuInfo> gpus;     ///< Those that this build can run on.
  std::string why_no_gpu;        ///< Set when `gpus` is empty.
  std::vector<GpuInfo> unusable_gpus;
};

/// The cores that this process may use, by its affinity and its cgroup's quota. It loads no CUDA.
WARPFIT_API int get_default_thread_count();

/// Looks for GPUs, which loads the CUDA backend. The absence of one is not an error.
WARPFIT_API DeviceList list_devices();

}  // namespace warpfit
