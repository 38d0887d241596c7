#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string_view>

#include "warpfit/export.hpp"

namespace warpfit {

/// Writes a file as models are saved, atomically: on a FileError, or if the process is killed, a
/// file already at `path` is as it was.
WARPFIT_API void save_file(const std::filesystem::path& path, std::string_view bytes);

/// A file for `save_files` to write.
struct FileContents {
  std::filesystem::path path;
  std::string_view bytes;
};

/// Writes all of `files` or none: on a FileError, every regular file is as it was. Bytes that were
/// written into a pipe or a device cannot be taken back. `before_commit` runs once the regular
/// files are staged; if it throws, nothing is written.
WARPFIT_API void save_files(std::span<const FileContents> files,
                            const std::function<void()>& before_commit = {});

}  // namespace warpfit
