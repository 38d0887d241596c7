#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "table/field_scanner.hpp"
#include "table/read_options.hpp"
#include "table/row_batch.hpp"

namespace warpfit::table {

/// "FILE, line N", to start a message with.
std::string locate(std::string_view file, Index line);

/// The first lines of a file.
struct TextHead {
  std::string file;
  std::string text;
  bool more_follows = true;

  Index line_at(const char* position) const { return 1 + count_line_ends({text.data(), position}); }
  std::string locate(const char* position) const { return table::locate(file, line_at(position)); }
};

/// Where the table lies in a text, and how it is divided.
struct TableLayout {
  char separator = ',';
  std::vector<std::string> names;  ///< One a column; empty for a row index.
  std::vector<bool> named;         ///< False where the name is made up: c1, c2, ...
  std::size_t max_fields = 0;      ///< A row may have empty fields after its last, up to this.
  std::size_t rows_offset = 0;     ///< Where the text after the header starts.
  Index first_line = 1;            ///< The line there.
  std::vector<std::string> notes;  ///< What was passed over, for the user to check.
  /// For each column, what most of the first rows hold: `number`, `date` or else `text`.
  std::vector<ColumnKind> sampled_kinds;
  const ReadOptions* options = nullptr;  ///< Never null; they must outlive the layout.

  FieldScanner make_scanner(std::string_view text, bool more_follows) const {
    return {text, separator, more_follows, options->quote_mode.value_or(QuoteMode::multi_line)};
  }
};

/// What a field holds, whatever its column. A date is text.
enum class CellKind { missing, number, text };
CellKind classify_cell(std::string_view cell, const ReadOptions& options);

/// Works the layout out from the first lines. `expected` holds the names that the user asked
/// for: a line that has them is the header, whatever else it looks like.
TableLayout find_layout(const TextHead& head, const ReadOptions& options,
                        const std::vector<std::string>& expected);

}  // namespace warpfit::table
