#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "table/sizes.hpp"
#include "table/spool.hpp"

namespace warpfit::table {

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Adds about a block to `out`. False if no more follows.
  virtual bool append_to(std::string& out) = 0;
};

/// The bytes of a file or a pipe, as they are stored. Faults are thrown as FileError.
class InputFile final : public ByteStream {
 public:
  /// `path` is "-" for standard input.
  explicit InputFile(const std::string& path);

  /// The path, or "standard input".
  const std::string& name() const { return name_; }
  std::size_t position() const { return position_; }
  /// Of a regular file, when it was opened.
  std::optional<std::size_t> size() const { return size_; }

  /// Goes back to the start. A pipe is spooled until this is called for the `last_time`.
  void rewind(bool last_time);
  bool append_to(std::string& out) override;

 private:
  [[noreturn]] void refuse() const;

  std::string name_;
  OpenFile owned_;
  std::FILE* file_;
  long start_ = 0;  // Standard input may be a file that has been read in part.
  std::optional<std::size_t> size_;
  std::size_t position_ = 0;
  Spool spool_;
  bool may_rewind_ = true;
};

}  // namespace warpfit::table
