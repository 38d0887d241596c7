// What a record is, if it is not an ordinary row: empty, skipped, a footer, or an error.
#pragma once

#include <cstddef>
#include <string_view>

#include "table/field_scanner.hpp"
#include "table/layout.hpp"

namespace warpfit::table {

/// Follows "FILE, line N" for a record that `merges_rows`.
inline constexpr const char* kMergedRowsMessage =
    ": a quote opens here and closes on a later line, but the lines look like separate rows; use "
    "--quotes single-line if they are rows, or --quotes multi-line if they are one field";

/// Whether `record_text`, which spans several lines, is separate rows that two stray quotes join.
/// Always false if --quotes was given.
bool merges_rows(const TableLayout& layout, std::string_view record_text, bool is_header = false);

/// Whether `cell` is a label of --skip-rows.
bool is_skipped_label(const TableLayout& layout, std::string_view cell);

enum class RecordKind {
  row,      ///< It has a field for each column.
  empty,    ///< It has no value, and any number of fields.
  skipped,  ///< By --skip-rows.
  footer,   ///< It starts notes that run to the end of the scanner's text.
};

/// Classifies the `record` that `scanner` has just read, or throws RowError if it is malformed.
/// For a footer, `record.line` becomes its first note's line and the scanner moves to the end. If
/// more text follows, the scanner goes back to the record instead, so that it is read again with
/// that text.
RecordKind classify_record(const TableLayout& layout, FieldScanner& scanner, Record& record);

/// Throws a RowError that names `column`, quotes its cell and appends `reason`.
[[noreturn]] void throw_cell_error(const TableLayout& layout, const Record& record,
                                   std::size_t column, std::string_view reason);

}  // namespace warpfit::table
