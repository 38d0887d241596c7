#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace warpfit::table {

/// Closes a file for a std::unique_ptr.
struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

/// Bytes kept to be read again: the first few megabytes in memory, and the rest in a temporary file
/// that has no name. Faults are thrown as FileError.
class Spool {
 public:
  std::size_t size() const { return size_; }
  void append(std::string_view bytes);
  /// Adds to `out` up to `most` of the bytes from `offset` on, and returns their count.
  std::size_t copy(std::size_t offset, std::size_t most, std::string& out) const;

 private:
  std::string start_;
  OpenFile rest_;
  std::size_t size_ = 0;
};

}  // namespace warpfit::table
