#pragma once

#include <string>
#include <vector>

#include "table/table_file.hpp"

namespace warpfit::table {

/// Running figures for each column in use, for the faults that show only at the end of a table.
/// Each check throws InvalidArgument.
class ColumnTotals {
 public:
  ColumnTotals(const TableFile& table, std::vector<CellReader> cells);

  /// True if no value in the batch is missing.
  bool add(const RowBatch& batch);

  /// For a table of which no row could be used.
  [[noreturn]] void throw_no_rows() const;
  void check_float32_underflow() const;

  Index row_count() const { return rows_; }
  /// For each cell, over the rows in which it is not missing.
  const std::vector<double>& sums() const { return sums_; }
  const std::vector<double>& magnitudes() const { return magnitudes_; }
  const std::vector<double>& missing_counts() const { return missing_; }

 private:
  const std::string& name(std::size_t place) const;

  const TableFile& table_;
  std::vector<CellReader> cells_;
  Index rows_ = 0;
  std::vector<double> sums_;
  std::vector<double> magnitudes_;  // Sums of absolute values.
  std::vector<double> missing_;     // Counts; as doubles, the three are summed in one vector loop.
};

}  // namespace warpfit::table
