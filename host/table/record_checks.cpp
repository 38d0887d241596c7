#include "table/record_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "table/cells.hpp"
#include "table/dates.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

constexpr Index kMaxFooterLines = 500;

bool has_row_shape(const TableLayout& layout, const Record& record) {
  const std::size_t width = layout.names.size();
  return record.fields.size() >= width && record.fields.size() <= layout.max_fields &&
         record.filled_width() <= width;
}

// Neither missing, nor a number, nor a date.
bool is_plain_text(const TableLayout& layout, std::string_view cell) {
  return classify_cell(cell, *layout.options) == CellKind::text && !read_date(cell).is_date();
}

// The cells of a record with the shape of a row, in the columns of numbers and dates.
struct TypedCellCounts {
  std::size_t text = 0;
  std::size_t values = 0;
};

TypedCellCounts count_typed_cells(const TableLayout& layout, const Record& record) {
  TypedCellCounts counts;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const std::string_view cell = record.fields[column].text;
    if (layout.sampled_kinds[column] == ColumnKind::text || is_missing(cell)) continue;
    ++(is_plain_text(layout, cell) ? counts.text : counts.values);
  }
  return counts;
}

// A line that starts with text and cannot be a row. It is a note if an empty line precedes it.
bool can_be_note(const TableLayout& layout, const Record& record) {
  const std::string_view first_cell = record.fields.front().text;
  if (!is_plain_text(layout, first_cell)) return false;
  if (record.filled_width() > 1 && is_quantity(first_cell)) return false;
  if (!has_row_shape(layout, record)) return true;
  const TypedCellCounts counts = count_typed_cells(layout, record);
  return layout.sampled_kinds.front() != ColumnKind::text ||
         (counts.values == 0 && (counts.text > 0 || record.filled_width() == 1));
}

// Directly below the rows, a note must also differ from a row that was cut short.
bool is_unmistakable_note(const TableLayout& layout, const Record& record) {
  const std::string_view cell = record.fields.front().text;
  if (cell.empty() || is_digit(cell.front()) || layout.names.size() == 1) return false;
  const bool is_single_field = record.filled_width() == 1;
  if (!is_single_field && has_row_shape(layout, record)) return false;
  const bool has_marker = cell.find_first_of("#*(") == 0 || cell.starts_with("---") ||
                          cell.starts_with("\u00a9") || cell.starts_with("Copyright") ||
                          cell.ends_with(':') || cell.find(": ") != std::string_view::npos;
  // A padded line in a text column is a valid row whose values are missing.
  const bool is_valid_row =
      has_row_shape(layout, record) && layout.sampled_kinds.front() == ColumnKind::text;
  const bool is_misplaced =
      is_single_field && layout.sampled_kinds.front() != ColumnKind::text && !is_quantity(cell);
  return (has_marker || is_misplaced) && !is_valid_row && can_be_note(layout, record);
}

bool consume_footer(const TableLayout& layout, FieldScanner& scanner, Record& record) {
  const bool is_empty = record.filled_width() == 0;
  if (!is_empty && !is_unmistakable_note(layout, record)) return false;
  FieldScanner lookahead = scanner;
  Record next;
  if (is_empty) {
    // Most empty lines precede a row, which its first field shows.
    if (!is_plain_text(layout, FieldScanner(scanner).next_field().text)) return false;
    if (!lookahead.next_record(next) || !can_be_note(layout, next)) return false;
  }
  const Index first_line = is_empty ? next.line : record.line;
  while (lookahead.next_record(next)) {
    if (next.line - first_line > kMaxFooterLines) return false;
    // A rule such as "--" is spelled as a missing value.
    const bool is_rule = next.filled_width() == 1 && is_missing(next.fields.front().text);
    if (next.filled_width() > 0 && !is_rule && !can_be_note(layout, next)) return false;
  }
  if (scanner.more_follows()) {
    scanner.restart_record(record.start, record.line);
  } else {
    scanner = lookahead;
  }
  record.line = first_line;
  return true;
}

[[noreturn]] void throw_shape_error(const TableLayout& layout, const Record& record,
                                    std::string_view text) {
  throw RowError{record.line,
                 fmt::format(": {}{} where the table has {}: {}",
                             record.fields.size() > kMaxFields ? "at least " : "",
                             count_of(std::ssize(record.fields), "field"), layout.names.size(),
                             quote(text.substr(0, text.find_first_of("\r\n"))))};
}

}  // namespace

bool merges_rows(const TableLayout& layout, std::string_view record_text, bool is_header) {
  if (layout.options->quote_mode || layout.names.size() == 1) return false;
  FieldScanner scanner(record_text, layout.separator, false, QuoteMode::single_line);
  Record record;
  Index row_count = is_header && scanner.next_record(record) ? 1 : 0;
  Index other_count = 0;
  while (scanner.next_record(record)) {
    if (record.filled_width() == 0) continue;
    const bool is_row =
        has_row_shape(layout, record) && count_typed_cells(layout, record).text == 0;
    if (!is_row && row_count == 0) return false;
    ++(is_row ? row_count : other_count);
  }
  return row_count > 1 && row_count > other_count;
}

bool is_skipped_label(const TableLayout& layout, std::string_view cell) {
  const std::vector<std::string>& labels = layout.options->skipped_labels;
  return std::ranges::find(labels, trim(cell)) != labels.end();
}

RecordKind classify_record(const TableLayout& layout, FieldScanner& scanner, Record& record) {
  const std::string_view text(record.start, scanner.position());
  if (scanner.line() - record.line > 1 && merges_rows(layout, text)) {
    throw RowError{record.line, kMergedRowsMessage};
  }
  if (consume_footer(layout, scanner, record)) return RecordKind::footer;
  if (scanner.unclosed_quote() != nullptr) {
    throw RowError{record.line_at(scanner.unclosed_quote()),
                   ": a quote opens here and is not closed; if it is plain text, use --quotes "
                   "single-line"};
  }
  if (record.filled_width() == 0) return RecordKind::empty;
  const auto is_skipped = [&](const Field& field) { return is_skipped_label(layout, field.text); };
  if (!layout.options->skipped_labels.empty() && std::ranges::any_of(record.fields, is_skipped)) {
    return RecordKind::skipped;
  }
  if (!has_row_shape(layout, record)) throw_shape_error(layout, record, text);
  return RecordKind::row;
}

void throw_cell_error(const TableLayout& layout, const Record& record, std::size_t column,
                      std::string_view reason) {
  const std::string_view cell = record.fields[column].text;
  throw RowError{
      record.line_at(start_of(cell)),
      fmt::format(", column {}: {} {}", quote(layout.names[column]), quote(cell), reason)};
}

}  // namespace warpfit::table
