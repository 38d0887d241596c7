// Splits text into records and fields: RFC 4180, with any line ending and padded fields.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit::table {

/// The separator that stands for any run of spaces and tabs.
inline constexpr char kBlanks = ' ';
/// The separator of a file with one column.
inline constexpr char kNoSeparator = '\n';
/// The most columns that a file may have.
inline constexpr std::size_t kMaxFields = 100'000;
/// The longest row, and so the longest field.
inline constexpr std::size_t kMaxRowBytes = 16 << 20;
/// The longest name, level or key.
inline constexpr std::size_t kMaxLabelBytes = 4096;

/// Whether a quoted field may hold line breaks. If not, a quote left open on its line is plain
/// text.
enum class QuoteMode { multi_line, single_line };

/// A fault in a piece of text. The catcher knows where in the file that piece lies.
struct RowError {
  Index line;           ///< From 0, at the start of the piece.
  std::string message;  ///< Follows "FILE, line N".
};

/// A piece's place in the whole text.
inline const char* start_of(std::string_view piece) { return std::to_address(piece.begin()); }
inline const char* end_of(std::string_view piece) { return std::to_address(piece.end()); }

inline bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// Past the LF, CR, CR LF or CR CR LF at `position`. Python writes the last on Windows.
inline const char* skip_line_end(const char* position, const char* end) {
  if (position == end) return end;
  if (*position == '\n') return position + 1;
  const std::string_view rest(position, end);
  if (rest.starts_with("\r\n")) return position + 2;
  return position + (rest.starts_with("\r\r\n") ? 3 : 1);
}

Index count_line_ends(std::string_view text);

/// A view of one field, without its padding and outer quotes.
struct Field {
  std::string_view text;
  bool quoted = false;

  /// Nothing is there, not even quotes.
  bool blank() const { return text.empty() && !quoted; }
  /// The trimmed text, with doubled quotes made single.
  std::string value() const;
};

struct Record {
  const char* start = nullptr;
  Index line = 0;
  std::vector<Field> fields;  ///< Cut off one past kMaxFields.

  /// The count of fields up to the last that is not empty.
  std::size_t filled_width() const;
  Index line_at(const char* position) const { return line + count_line_ends({start, position}); }
};

class FieldScanner {
 public:
  /// If `more_follows`, the text is whole lines, but its last record may go on after it.
  FieldScanner(std::string_view text, char separator, bool more_follows = false,
               QuoteMode quote_mode = QuoteMode::multi_line)
      : position_(start_of(text)),
        end_(end_of(text)),
        separator_(separator),
        more_follows_(more_follows),
        quote_mode_(quote_mode) {}

  const char* position() const { return position_; }
  const char* end() const { return end_; }
  char separator() const { return separator_; }
  bool more_follows() const { return more_follows_; }
  /// The line ends passed so far.
  Index line() const { return line_; }
  /// Whether the last field taken ended its record.
  bool record_ended() const { return record_ended_; }
  /// The first opening quote that had no proper closing one, or null.
  const char* unclosed_quote() const { return unclosed_quote_; }

  Field next_field();
  /// False, without moving on, if no whole record is left.
  bool next_record(Record& record);

  /// Goes back to where a record started, when no record before it had a fault.
  void restart_record(const char* start, Index line) {
    *this = FieldScanner({start, end_}, separator_, more_follows_, quote_mode_);
    line_ = line;
  }

  void skip_padding() { position_ = after_padding(position_); }

  /// Where a field that starts here would end, if it has no quotes.
  const char* plain_field_end(const char* start) const;

  /// If a field can end at `field_end`, moves on to the next one and returns true.
  bool end_field_at(const char* field_end) {
    if (field_end != end_ && *field_end == separator_ && separator_ > kBlanks) {
      position_ = field_end + 1;
      record_ended_ = false;
      return true;
    }
    const char* next = after_padding(field_end);
    if (next == end_ || is_line_end(*next)) {
      position_ = skip_line_end(next, end_);
      record_ended_ = true;
      ++line_;
      return true;
    }
    if (separator_ == kBlanks ? next == field_end : *next != separator_) return false;
    position_ = separator_ == kBlanks ? next : next + 1;
    record_ended_ = false;
    return true;
  }

 private:
  bool is_padding(char byte) const { return byte == ' ' || (byte == '\t' && separator_ != '\t'); }

  const char* after_padding(const char* position) const {
    while (position != end_ && is_padding(*position)) ++position;
    return position;
  }

  const char* find_closing_quote(const char* opening) const;
  std::optional<Field> consume_quoted_field();

  const char* position_;
  const char* end_;
  Index line_ = 0;
  char separator_;
  bool more_follows_;
  QuoteMode quote_mode_;
  bool quote_ran_out_ = false;
  bool record_ended_ = true;
  const char* unclosed_quote_ = nullptr;
};

// It passes over all that is neither the separator nor a control character, two words at a time:
// which of them a number ends in cannot be predicted.
inline const char* FieldScanner::plain_field_end(const char* start) const {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  const auto bytes_under = [](std::uint64_t word, std::uint64_t limit) {
    return (word - kOnes * limit) & ~word & kOnes * 0x80;  // Exact up to the first such byte.
  };
  static_assert(std::endian::native == std::endian::little);
  const auto stops_in = [&](const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, 8);
    return bytes_under(word, ' ') |
           bytes_under(word ^ kOnes * static_cast<unsigned char>(separator_), 1);
  };
  for (; end_ - start >= 16; start += 16) {
    const std::uint64_t first = stops_in(start);
    const std::uint64_t second = stops_in(start + 8);
    if ((first | second) == 0) continue;
    const std::uint64_t first_has_none = first == 0 ? 1 : 0;
    start += 8 * first_has_none + std::countr_zero(first | (second & -first_has_none)) / 8;
    break;
  }
  const char other_separator = separator_ == kBlanks ? '\t' : separator_;
  while (start != end_ && *start != separator_ && *start != other_separator &&
         !is_line_end(*start)) {
    ++start;
  }
  return start;
}

inline Field FieldScanner::next_field() {
  skip_padding();
  const char* start = position_;
  if (start != end_ && *start == '"') {
    if (const std::optional<Field> field = consume_quoted_field()) return *field;
  }
  const char* stop = plain_field_end(start);
  end_field_at(stop);
  while (stop != start && is_padding(stop[-1])) --stop;
  return {{start, stop}, false};
}

}  // namespace warpfit::table
