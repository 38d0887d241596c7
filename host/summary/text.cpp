#include "warpfit/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>
#include <cwctype>

#include "base/character.hpp"

namespace warpfit {
namespace {

// Puts this thread, and no other, in the C.UTF-8 locale for a while.
class Utf8Scope {
 public:
  Utf8Scope() {
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(utf8);
  }
  Utf8Scope(const Utf8Scope&) = delete;
  Utf8Scope& operator=(const Utf8Scope&) = delete;
  ~Utf8Scope() { uselocale(previous_); }

 private:
  locale_t previous_;
};

bool overrides_direction(wchar_t code) {
  return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

using Cells = std::vector<std::string>;

// How many characters of a number stand from its point on; -1 for anything else.
int fraction_length(const std::string& cell) {
  const bool number = cell.find_first_of("0123456789") != std::string::npos &&
                      cell.find_first_not_of("0123456789.e+-<") == std::string::npos;
  return number ? static_cast<int>(cell.size() - std::min(cell.find('.'), cell.size())) : -1;
}

// Pads each number on the right, so that the decimal points line up when set flush right.
void align_points(std::vector<Cells>& rows, std::size_t column) {
  int longest = 0;
  for (const Cells& row : rows) longest = std::max(longest, fraction_length(row[column]));
  for (Cells& row : rows) {
    const int length = fraction_length(row[column]);
    if (length >= 0) row[column].append(longest - length, ' ');
  }
}

}  // namespace

std::string printable(std::string_view text) {
  const Utf8Scope scope;
  std::string shown;
  while (!text.empty()) {
    const auto [bytes, code, valid] = consume_character(text);
    if (valid && std::iswcntrl(code) == 0 && !overrides_direction(code)) {
      shown += bytes;
    } else if (code == '\n') {
      shown += "\\n";
    } else if (bytes.size() == 1) {
      shown += fmt::format("\\x{:02x}", static_cast<int>(code));
    } else {
      shown += fmt::format("\\u{:04x}", static_cast<int>(code));
    }
  }
  return shown;
}

int display_width(std::string_view text) {
  const Utf8Scope scope;
  int width = 0;
  while (!text.empty()) width += std::max(0, wcwidth(consume_character(text).code));
  return width;
}

std::string format_number(double value) {
  const double size = std::abs(value);
  if (std::isnan(value)) return "undefined";
  if (size == 0) return "0";
  if (size < 1e-4 || size >= 1e12) return fmt::format("{:.5e}", value);
  return size < 99999.95 ? fmt::format("{:#.6g}", value) : fmt::format("{:.0f}", value);
}

std::string to_text(const Table& table) {
  std::size_t columns = table.heading.size();
  for (const Cells& row : table.rows) columns = std::max(columns, row.size());
  const auto shown = [columns](const Cells& cells) {
    Cells row(columns);
    std::ranges::transform(cells, row.begin(), printable);
    return row;
  };
  std::vector<Cells> rows(table.rows.size());
  std::ranges::transform(table.rows, rows.begin(), shown);
  for (std::size_t column = 1; column < columns; ++column) align_points(rows, column);
  const Cells heading = shown(table.heading);

  std::vector<int> widths(columns);
  std::string rule = "  ";
  // The labels stand flush left. So does a column of marks, which has no heading, and keeps close.
  const auto flush_left = [&](std::size_t column) {
    return column == 0 || (column < table.heading.size() && heading[column].empty());
  };
  const auto gap = [&](std::size_t column) { return column == 0 ? 0 : flush_left(column) ? 1 : 3; };
  for (std::size_t column = 0; column < columns; ++column) {
    widths[column] = display_width(heading[column]);
    for (const Cells& row : rows) {
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
    for (int i = 0; i < gap(column) + widths[column]; ++i) rule += "─";
  }
  rule += '\n';
  const auto line = [&](const Cells& row) {
    std::string text = "  ";
    for (std::size_t column = 0; column < columns; ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      text.append(gap(column), ' ');
      text += flush_left(column) ? row[column] + padding : padding + row[column];
    }
    return text.erase(text.find_last_not_of(' ') + 1) + '\n';
  };

  std::string text = table.title.empty() ? "" : "  " + printable(table.title) + "\n\n";
  if (!table.heading.empty()) text += line(heading) + rule;
  for (const Cells& row : rows) text += line(row);
  text += rule;
  if (!table.note.empty()) text += "  " + printable(table.note) + '\n';
  return text;
}

}  // namespace warpfit
