// What each column of a table holds, for `warpfit describe` and the report.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "describe/word_counts.hpp"
#include "design/column_scan.hpp"
#include "warpfit/text.hpp"

namespace warpfit::table {

inline bool is_numeric(ColumnKind kind) {
  return kind == ColumnKind::number || kind == ColumnKind::date;
}

struct ColumnDescription {
  std::string name;
  ColumnKind kind = ColumnKind::empty;
  Index count = 0;  ///< Of values that are not missing.
  Index missing = 0;

  // Of numbers, or of dates in days; NaN where there are too few.
  double mean = 0;
  double deviation = 0;               ///< The sample's, with n - 1.
  std::array<double, 5> quartiles{};  ///< From the minimum to the maximum.

  WordSummary words;  ///< Of text.

  /// "number", "date", "text", "identifier" or "empty".
  const char* type() const;
  /// ISO 8601, with the time of day if the column's first or last moment has one.
  std::string date_text(double day) const;
};

/// Exact, and in bounded memory: a file that is too large to hold is read again, most often once.
std::vector<ColumnDescription> describe_columns(const ColumnScan& scan);

inline Index count_rows(const std::vector<ColumnDescription>& columns) {
  return columns.empty() ? 0 : columns.front().count + columns.front().missing;
}

/// A table each for numbers, dates and text, if there are any.
std::vector<Table> description_tables(const std::vector<ColumnDescription>& columns);

std::string description_json(const std::vector<ColumnDescription>& columns,
                             const std::vector<std::string>& warnings);

}  // namespace warpfit::table
