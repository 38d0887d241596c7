// The files that a command writes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace warpfit::table {

struct OutputPath {
  const char* flag;
  std::optional<std::string> path;
};

/// Rejects, before any long work, a path that cannot be written, or would replace an input or
/// another output.
void check_output_paths(const std::vector<OutputPath>& outputs,
                        const std::vector<std::string>& inputs);

struct OutputFile {
  std::string path;
  std::string bytes;
};

/// Saves all of `files` or none, and calls `print` to write the results to standard output. A
/// reader that closes its pipe early loses no file. Ctrl-C waits until the files are in place, so
/// it leaves no temporary file.
void save_and_print(const std::vector<OutputFile>& files, const std::function<void()>& print);

}  // namespace warpfit::table
