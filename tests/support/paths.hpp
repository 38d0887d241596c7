// Where tests find their files.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace warpfit {

/// A file of the repository, or of the copy that WARPFIT_SOURCE names.
std::filesystem::path source_path(std::string_view relative);

/// A file of the public data sets, if WARPFIT_DATA names their directory. A test skips without it.
std::optional<std::filesystem::path> data_path(std::string_view relative);

/// One of the programs built beside the running test.
std::filesystem::path program_path(std::string_view name);

}  // namespace warpfit
