#include "table/input_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "table/decoders.hpp"
#include "table/field_scanner.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

using namespace std::string_view_literals;
using Signature = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr std::string_view kGzipSignature = "\x1f\x8b";
constexpr std::array<Signature, 5> kByteOrderMarks{{{kUtf8Mark, ""},
                                                    {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                    {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                    {"\xff\xfe", "UTF-16LE"},
                                                    {"\xfe\xff", "UTF-16BE"}}};
constexpr std::array<Signature, 6> kOtherFormats{
    {{"PK\x03\x04", "is a workbook or a zip archive; save or extract the table as CSV"},
     {"\xd0\xcf\x11\xe0", "is an Excel workbook; save the table as CSV"},
     {"PAR1\x15", "is a Parquet file; save the table as CSV"},
     {"BZh91AY&SY", "is compressed with bzip2; use: bzip2 -dc FILE | warpfit ... -"},
     {"\xfd\x37zXZ", "is compressed with xz; use: xz -dc FILE | warpfit ... -"},
     {"\x28\xb5\x2f\xfd", "is compressed with zstd; use: zstd -dc FILE | warpfit ... -"}}};

// The length of the whole lines in a text that goes on. CRs at its end may be waiting for an LF.
std::size_t whole_lines_length(std::string_view text) {
  const std::size_t settled = text.find_last_not_of('\r') + 1;
  return text.substr(0, settled).find_last_of("\r\n") + 1;
}

// The length of whole `lines` without the empty rows at their end, unless all are empty. An empty
// row then shares a block with the line after it, which it may mark as a footer.
std::size_t find_trailing_empty_rows(std::string_view lines) {
  const std::size_t last_value = lines.find_last_not_of("\r\n \t,;|");
  if (last_value == std::string_view::npos) return lines.size();
  const char* line_end = start_of(lines) + lines.find_first_of("\r\n", last_value);
  return skip_line_end(line_end, end_of(lines)) - start_of(lines);
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
  while (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());
  return text;
}

InputText::InputText(const std::string& path, const std::string& encoding) : file_(path) {
  compressed_ = first_bytes().starts_with(kGzipSignature);
  const std::string start = first_bytes();
  const auto is_at_start = [&](const Signature& entry) { return start.starts_with(entry.first); };
  if (const auto* format = std::ranges::find_if(kOtherFormats, is_at_start);
      format != kOtherFormats.end()) {
    throw InvalidArgument(fmt::format("{} {}", file_.name(), format->second));
  }
  const auto* mark = std::ranges::find_if(kByteOrderMarks, is_at_start);
  encoding_ = mark == kByteOrderMarks.end() ? encoding : mark->second;
  // UTF-16 without a mark can pass for UTF-8, but for its NULs.
  if (encoding_.empty() && start.find('\0') < 2) {
    throw InvalidArgument(file_.name() + encoding_advice());
  }
  rewind(0, /*last_time=*/false);
}

std::string InputText::first_bytes() {
  rewind(0, /*last_time=*/false);
  std::string bytes;
  stream().append_to(bytes);
  return bytes;
}

ByteStream& InputText::stream() {
  if (decoded_) return *decoded_;
  return unpacked_ ? *unpacked_ : file_;
}

void InputText::rewind(std::size_t offset, bool last_time) {
  file_.rewind(last_time);
  decoded_.reset();
  if (compressed_) unpacked_ = gunzip(file_, file_.name());
  if (!encoding_.empty()) decoded_ = to_utf8(stream(), encoding_);
  to_skip_ = offset;
  partial_line_.clear();
}

bool InputText::read_lines(std::string& lines) {
  lines = partial_line_;
  for (std::size_t searched = 0;; searched = lines.size() - (lines.empty() ? 0 : 1)) {
    const bool more_follows = stream().append_to(lines);
    const std::size_t skipped = std::min(to_skip_, lines.size());
    lines.erase(0, skipped);
    to_skip_ -= skipped;
    if (lines.size() > kMaxRowBytes &&
        lines.find_first_not_of('\r', lines.find_first_of("\r\n")) > kMaxRowBytes) {
      throw RowError{0, fmt::format(": the line is longer than {} MB", kMaxRowBytes >> 20)};
    }
    if (!more_follows) return false;
    if (const std::size_t length = whole_lines_length(std::string_view(lines).substr(searched));
        length > 0) {
      const std::size_t cut = find_trailing_empty_rows({lines.data(), searched + length});
      partial_line_.assign(lines, cut);
      lines.resize(cut);
      return true;
    }
  }
}

void InputText::check_encoding(std::string_view lines) const {
  const std::string_view valid = lines.substr(0, valid_utf8_length(lines));
  if (valid.size() < lines.size()) throw RowError{count_line_ends(valid), encoding_advice()};
}

std::string InputText::encoding_advice() const {
  return fmt::format(
      ": this is not {} text; name the file's encoding with --encoding, such as windows-1252, GBK "
      "or UTF-16LE",
      encoding_.empty() ? "UTF-8" : encoding_);
}

}  // namespace warpfit::table
