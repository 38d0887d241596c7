#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "design/choose_columns.hpp"
#include "table/column_totals.hpp"

namespace warpfit::table {

/// Finds complete rows that are not observations: totals, averages, and codes under the header. A
/// label such as Total or Average may be a name or a level, so the row's values or its position
/// must support it.
class SummaryRowDetector {
 public:
  /// For batches of `chosen.cells()`, read with `Pass::audits_rows`. `chosen` has a target.
  SummaryRowDetector(const TableFile& table, const ChosenColumns& chosen);

  void add(const RowBatch& batch);
  /// Throws InvalidArgument if there is such a row. `totals` has had the same batches.
  void check(const ColumnTotals& totals) const;

 private:
  struct SavedRow {
    Index line = 0;  // Zero if there is none.
    std::vector<double> values;
  };

  // The rows that have one kind of label. Sums are for each cell, without the missing ones.
  struct LabelledRows {
    Index row_count = 0;
    Index last_line = 0;
    Index first_complete_line = 0;
    std::string first_complete_label;
    std::vector<double> sums;
    std::vector<double> magnitudes;
    std::vector<double> value_counts;

    void add(std::span<const double> values, Index line, std::string_view label);
  };

  struct MetadataRow {
    Index row;
    Index line;
    std::string label;
    bool is_complete;
  };

  struct CellStatistics {
    double sum;
    double magnitude;
    double count;
  };

  std::span<const double> get_row(const RowBatch& batch, std::size_t row) const;
  void save_row(const RowBatch& batch, std::size_t row, SavedRow& saved) const;
  void add_label(const RowBatch& batch, const RowLabel& label);

  CellStatistics compute_other_rows(const ColumnTotals& totals, const LabelledRows& rows,
                                    std::size_t cell) const;
  template <class Predicate>
  std::size_t count_cells(Predicate predicate) const;
  bool sums_other_rows(const ColumnTotals& totals, const LabelledRows& rows) const;
  bool exceeds_other_rows(const ColumnTotals& totals, const LabelledRows& rows) const;
  bool averages_other_rows(const ColumnTotals& totals, const LabelledRows& rows,
                           double tolerance) const;
  bool is_unlabelled_total(const ColumnTotals& totals, const SavedRow& row) const;
  bool is_first_or_last(const LabelledRows& rows) const;
  void check_metadata_rows() const;
  [[noreturn]] void throw_row_error(Index line, std::string_view description,
                                    std::string_view label) const;

  const TableFile& table_;
  std::size_t cell_count_;
  std::size_t target_cell_;
  std::vector<std::size_t> numeric_cells_;  // Of features and targets.

  Index row_count_ = 0;
  SavedRow first_row_;  // These three are complete rows.
  SavedRow last_row_;
  SavedRow largest_row_;  // By the magnitude of the first target.
  double largest_magnitude_ = 0;
  double second_magnitude_ = 0;

  LabelledRows totals_;
  LabelledRows all_totals_;  // With the qualified ones.
  LabelledRows averages_;
  std::vector<MetadataRow> metadata_rows_;  // Up to one past the limit.
};

}  // namespace warpfit::table
