#include "table/field_scanner.hpp"

#include <algorithm>
#include <cstring>

#include "table/text.hpp"

namespace warpfit::table {

Index count_line_ends(std::string_view text) {
  Index count = 0;
  const char* end = end_of(text);
  for (const char* position = start_of(text);
       (position = std::find_if(position, end, is_line_end)) != end; ++count) {
    position = skip_line_end(position, end);
  }
  return count;
}

std::string Field::value() const {
  const std::string_view trimmed = trim(text);
  if (!quoted) return std::string(trimmed);
  std::string result;
  for (std::size_t i = 0; i < trimmed.size(); ++i) {
    result += trimmed[i];
    if (trimmed[i] == '"') ++i;
  }
  return result;
}

std::size_t Record::filled_width() const {
  std::size_t width = fields.size();
  while (width > 0 && fields[width - 1].text.empty()) --width;
  return width;
}

// The end of the text, if there is none. In single-line mode the search stops at the line's end.
const char* FieldScanner::find_closing_quote(const char* opening) const {
  const char* limit =
      quote_mode_ == QuoteMode::single_line ? std::find_if(opening, end_, is_line_end) : end_;
  for (const char* from = opening + 1;;) {
    const auto* found = static_cast<const char*>(std::memchr(from, '"', limit - from));
    if (found == nullptr) return end_;
    if (found + 1 == limit || found[1] != '"') return found;
    from = found + 2;
  }
}

std::optional<Field> FieldScanner::consume_quoted_field() {
  const char* start = position_;
  const char* closing = find_closing_quote(start);
  if (closing == end_ && quote_mode_ == QuoteMode::single_line) return {};
  const Index line_ends = count_line_ends({start, closing});
  if (closing != end_ && end_field_at(closing + 1)) {
    line_ += line_ends;
    return Field{{start + 1, closing}, true};
  }
  // A field such as `"Big" Joe` is plain text. One whose quote runs past its line is a fault.
  if (unclosed_quote_ == nullptr && (closing == end_ || line_ends > 0)) {
    unclosed_quote_ = start;
    quote_ran_out_ = closing == end_;
  }
  return {};
}

bool FieldScanner::next_record(Record& record) {
  if (position_ == end_) return false;
  const FieldScanner before = *this;
  record.start = position_;
  record.line = line_;
  record.fields.clear();
  do {
    const Field field = next_field();
    if (record.fields.size() <= kMaxFields) record.fields.push_back(field);
  } while (!record_ended_);
  if (!quote_ran_out_ || !more_follows_) return true;
  *this = before;
  return false;
}

}  // namespace warpfit::table
