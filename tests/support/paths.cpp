#include "support/paths.hpp"

#include <cstdlib>

namespace warpfit {

namespace fs = std::filesystem;

fs::path source_path(std::string_view relative) {
  const char* copy = std::getenv("WARPFIT_SOURCE");
  return fs::path(copy != nullptr ? copy : WARPFIT_SOURCE_DIR) / relative;
}

std::optional<fs::path> data_path(std::string_view relative) {
  const char* directory = std::getenv("WARPFIT_DATA");
  if (directory == nullptr) return std::nullopt;
  return fs::path(directory) / relative;
}

fs::path program_path(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace warpfit
