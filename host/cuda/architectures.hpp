#pragma once

#include <string>

namespace warpfit::cuda {

/// Returns why a build cannot run on a GPU of `compute_capability` (90 for 9.0), or "" if it can.
/// `architectures` is CMAKE_CUDA_ARCHITECTURES, separated by spaces. `driver_compiles_ptx` is false
/// if the driver is older than the build's toolkit.
std::string explain_incompatibility(const std::string& architectures, int compute_capability,
                                    bool driver_compiles_ptx);

}  // namespace warpfit::cuda
