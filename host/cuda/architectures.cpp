#include "cuda/architectures.hpp"

#include <cstdlib>
#include <sstream>

namespace warpfit::cuda {

// Machine code runs on later minor versions of its own major version, and PTX on any later GPU.
std::string explain_incompatibility(const std::string& architectures, int compute_capability,
                                    bool driver_compiles_ptx) {
  constexpr int kMinComputeCapability = 75;
  const std::string subject = "has compute capability " + std::to_string(compute_capability / 10) +
                              "." + std::to_string(compute_capability % 10);
  if (compute_capability < kMinComputeCapability) return subject + ", and CUDA 13 needs 7.5";
  bool has_ptx = false;
  std::istringstream entries(architectures);
  for (std::string entry; entries >> entry;) {
    const auto version = static_cast<int>(std::strtol(entry.c_str(), nullptr, 10));
    if (version == 0) return {};  // `native` and `all` name no version.
    if (version > compute_capability) continue;
    if (!entry.ends_with("-virtual") && version / 10 == compute_capability / 10) return {};
    has_ptx |= !entry.ends_with("-real");
  }
  if (has_ptx && driver_compiles_ptx) return {};
  return subject + ", and this build is for " + architectures + ": " +
         (has_ptx ? "update the NVIDIA driver, or " : "") +
         "rebuild with CMAKE_CUDA_ARCHITECTURES=" + std::to_string(compute_capability);
}

}  // namespace warpfit::cuda
