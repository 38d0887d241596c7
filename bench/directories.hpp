// Where the benchmark finds its own files, in a build directory or in the pack.
#pragma once

#include <filesystem>

namespace warpfit::bench {

inline std::filesystem::path program_directory() {
  return std::filesystem::canonical("/proc/self/exe").parent_path();
}

inline std::filesystem::path share_directory() { return program_directory() / "../share/warpfit"; }

}  // namespace warpfit::bench
