#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "table/missing_values.hpp"
#include "table/row_labels.hpp"
#include "warpfit/view.hpp"

namespace warpfit::table {

/// An identifier is text with over 100 levels, or with more than half of its values distinct.
enum class ColumnKind { empty, number, date, text, identifier };

/// One reading of a table's rows.
struct Pass {
  std::string_view task = "Reading";  ///< For reports of progress.
  bool last = false;                  ///< None follows, so a pipe need not be spooled.
  bool audits_rows = false;           ///< Counts missing cells, and finds row labels.
};

/// Consecutive rows of some columns of a table.
struct RowBatch {
  /// Row by row: a number, days since 1970-01-01, or for text a place in `words`. NaN is missing.
  std::vector<double> values;
  std::vector<std::string_view> words;  ///< Trimmed and unquoted. One may be here many times.
  std::vector<Index> lines;             ///< Each row's line in the file.
  std::vector<Index> empty_lines;    ///< Of ignored rows that have their separators but no value.
  std::optional<Index> footer_line;  ///< Where the notes after the table start.
  MissingCounts missing_counts;      ///< Only with `Pass::audits_rows`, like `labels`.
  std::vector<RowLabel> labels;      ///< In the order of their rows.

  std::string_view word(double value) const { return words[static_cast<std::size_t>(value)]; }
};

inline bool has_missing_value(std::span<const double> values) {
  return std::ranges::any_of(values, [](double value) { return std::isnan(value); });
}

/// Gets batches in file order, one at a time, on any thread. A batch may have no rows.
using BatchConsumer = std::function<void(const RowBatch&)>;

}  // namespace warpfit::table
