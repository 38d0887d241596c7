#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "table/input_file.hpp"

namespace warpfit::table {

/// The start of a text in UTF-8, without the marks that say so.
std::string_view without_byte_order_mark(std::string_view text);

/// A file's text in UTF-8, block by block, whatever its compression and encoding.
class InputText {
 public:
  /// `path` is "-" for standard input. A byte-order mark overrides `encoding`; empty means UTF-8.
  InputText(const std::string& path, const std::string& encoding);
  InputText(const InputText&) = delete;
  InputText& operator=(const InputText&) = delete;

  const InputFile& file() const { return file_; }

  /// Goes back to this offset in the text. See `InputFile::rewind`.
  void rewind(std::size_t offset, bool last_time);

  /// Replaces `lines` with about a block of whole lines. False if no more follow. Throws RowError
  /// if the first of them is too long.
  bool read_lines(std::string& lines);

  /// Throws RowError unless these lines are valid UTF-8. Any thread may call it.
  void check_encoding(std::string_view lines) const;

 private:
  std::string first_bytes();
  ByteStream& stream();
  std::string encoding_advice() const;

  InputFile file_;
  bool compressed_ = false;
  std::string encoding_;
  std::unique_ptr<ByteStream> unpacked_;
  std::unique_ptr<ByteStream> decoded_;
  std::size_t to_skip_ = 0;
  std::string partial_line_;
};

}  // namespace warpfit::table
