#include "table/summary_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// More words than this among dates or row numbers are ordinary values.
constexpr std::size_t kMaxMetadataRows = 10;

bool is_near(double value, double expected, double relative_tolerance) {
  return std::abs(value - expected) < relative_tolerance * std::abs(value);
}

}  // namespace

SummaryRowDetector::SummaryRowDetector(const TableFile& table, const ChosenColumns& chosen)
    : table_(table), cell_count_(chosen.cells().size()), target_cell_(chosen.features.size()) {
  for (std::size_t cell = 0; cell < target_cell_ + chosen.targets.size(); ++cell) {
    if (cell >= target_cell_ || chosen.features[cell].cells.type == CellType::number) {
      numeric_cells_.push_back(cell);
    }
  }
  for (LabelledRows* rows : {&totals_, &all_totals_, &averages_}) {
    rows->sums = rows->magnitudes = rows->value_counts = std::vector<double>(cell_count_);
  }
}

void SummaryRowDetector::LabelledRows::add(std::span<const double> values, Index line,
                                           std::string_view label) {
  if (line == last_line) return;
  last_line = line;
  ++row_count;
  for (std::size_t cell = 0; cell < values.size(); ++cell) {
    if (std::isnan(values[cell])) continue;
    sums[cell] += values[cell];
    magnitudes[cell] += std::abs(values[cell]);
    ++value_counts[cell];
  }
  if (first_complete_line != 0 || has_missing_value(values)) return;
  first_complete_line = line;
  first_complete_label = trim(label);
}

std::span<const double> SummaryRowDetector::get_row(const RowBatch& batch, std::size_t row) const {
  return std::span(batch.values).subspan(row * cell_count_, cell_count_);
}

void SummaryRowDetector::save_row(const RowBatch& batch, std::size_t row, SavedRow& saved) const {
  const std::span<const double> values = get_row(batch, row);
  saved.line = batch.lines[row];
  saved.values.assign(values.begin(), values.end());
}

void SummaryRowDetector::add(const RowBatch& batch) {
  const std::size_t row_count = batch.lines.size();
  const auto is_complete = [&](std::size_t row) { return !has_missing_value(get_row(batch, row)); };
  for (std::size_t row = 0; row < row_count && first_row_.line == 0; ++row) {
    if (is_complete(row)) save_row(batch, row, first_row_);
  }
  for (std::size_t row = row_count; row-- > 0;) {
    if (!is_complete(row)) continue;
    save_row(batch, row, last_row_);
    break;
  }

  std::size_t largest_row = row_count;
  for (std::size_t row = 0; row < row_count; ++row) {
    const double magnitude = std::abs(batch.values[row * cell_count_ + target_cell_]);
    if (!(magnitude > second_magnitude_)) continue;
    second_magnitude_ = std::min(magnitude, largest_magnitude_);
    if (magnitude <= largest_magnitude_) continue;
    largest_magnitude_ = magnitude;
    largest_row = row;
  }
  if (largest_row < row_count) {
    largest_row_.line = 0;
    if (is_complete(largest_row)) save_row(batch, largest_row, largest_row_);
  }

  for (const RowLabel& label : batch.labels) add_label(batch, label);
  row_count_ += std::ssize(batch.lines);
}

void SummaryRowDetector::add_label(const RowBatch& batch, const RowLabel& label) {
  const std::span<const double> values = get_row(batch, label.row);
  const Index line = batch.lines[label.row];
  switch (label.kind) {
    case RowLabelKind::total:
      totals_.add(values, line, label.text);
      [[fallthrough]];
    case RowLabelKind::qualified_total:
      return all_totals_.add(values, line, label.text);
    case RowLabelKind::average:
      return averages_.add(values, line, label.text);
    case RowLabelKind::metadata:
      if (metadata_rows_.size() > kMaxMetadataRows) return;
      if (!metadata_rows_.empty() && metadata_rows_.back().line == line) return;
      metadata_rows_.push_back({row_count_ + static_cast<Index>(label.row), line,
                                std::string(trim(label.text)), !has_missing_value(values)});
  }
}

// Leaves out `rows`, and any totals or lone average beside them.
SummaryRowDetector::CellStatistics SummaryRowDetector::compute_other_rows(
    const ColumnTotals& totals, const LabelledRows& rows, std::size_t cell) const {
  CellStatistics others{totals.sums()[cell], totals.magnitudes()[cell],
                        static_cast<double>(row_count_) - totals.missing_counts()[cell]};
  const auto subtract = [&](const LabelledRows& labelled) {
    others.sum -= labelled.sums[cell];
    others.magnitude -= labelled.magnitudes[cell];
    others.count -= labelled.value_counts[cell];
  };
  subtract(rows);
  if (&rows == &averages_) {
    subtract(all_totals_);
  } else if (averages_.row_count == 1) {
    subtract(averages_);
  }
  return others;
}

template <class Predicate>
std::size_t SummaryRowDetector::count_cells(Predicate predicate) const {
  return std::ranges::count_if(numeric_cells_, predicate);
}

// Each level of subtotals adds up to the other rows once, in any order of the rows. A column of
// years or rates does not add up, so the target or a majority of the columns is enough.
bool SummaryRowDetector::sums_other_rows(const ColumnTotals& totals,
                                         const LabelledRows& rows) const {
  const Index other_count = row_count_ - rows.row_count;
  if (rows.row_count >= other_count || 2 * (rows.row_count - 1) > other_count) return false;
  const auto is_sum = [&](std::size_t cell) {
    const double other_sum = compute_other_rows(totals, rows, cell).sum;
    const double max_depth = std::min(3.0, static_cast<double>(rows.row_count));
    const double depth = std::clamp(std::round(rows.sums[cell] / other_sum), 1.0, max_depth);
    return is_near(rows.sums[cell], depth * other_sum, 5e-3);
  };
  return is_sum(target_cell_) || 2 * count_cells(is_sum) > numeric_cells_.size();
}

// For a total that also covers rows that the table omits, or only some of its rows. A total of two
// or more rows is at least twice their mean, less some rounding.
bool SummaryRowDetector::exceeds_other_rows(const ColumnTotals& totals,
                                            const LabelledRows& rows) const {
  const auto is_large = [&](std::size_t cell) {
    const CellStatistics others = compute_other_rows(totals, rows, cell);
    return rows.magnitudes[cell] * others.count > 1.9 * others.magnitude * rows.value_counts[cell];
  };
  return is_large(target_cell_) && 2 * count_cells(is_large) > numeric_cells_.size();
}

// `tolerance` is relative to the mean magnitude of the other rows.
bool SummaryRowDetector::averages_other_rows(const ColumnTotals& totals, const LabelledRows& rows,
                                             double tolerance) const {
  const auto is_mean = [&](std::size_t cell) {
    const CellStatistics others = compute_other_rows(totals, rows, cell);
    return std::abs(rows.sums[cell] * others.count - others.sum) < tolerance * others.magnitude;
  };
  return rows.row_count == 1 && is_mean(target_cell_) &&
         2 * count_cells(is_mean) > numeric_cells_.size();
}

// In a few rows, or in a single column, a row is the sum of the others by chance: 1, 2, 3.
bool SummaryRowDetector::is_unlabelled_total(const ColumnTotals& totals,
                                             const SavedRow& row) const {
  constexpr Index kMinRows = 6;
  if (row.line == 0 || row_count_ < kMinRows) return false;
  const auto is_sum = [&](std::size_t cell) {
    return is_near(row.values[cell], totals.sums()[cell] - row.values[cell], 1e-3);
  };
  const std::size_t match_count = count_cells(is_sum);
  if (match_count < 2) return false;
  if (&row != &largest_row_) return match_count == numeric_cells_.size();
  // Two equal outliers, such as fill values, are each the sum of all the other rows.
  return is_sum(target_cell_) && second_magnitude_ < 0.99 * largest_magnitude_;
}

bool SummaryRowDetector::is_first_or_last(const LabelledRows& rows) const {
  return rows.row_count == 1 &&
         (rows.last_line == first_row_.line || rows.last_line == last_row_.line);
}

// A word among dates is a row's label only at the top or the bottom of the table, and only if the
// column has no other such words. A final colon needs no more than that position.
void SummaryRowDetector::check_metadata_rows() const {
  const Index count = std::ssize(metadata_rows_);
  if (metadata_rows_.size() > kMaxMetadataRows || 2 * count >= row_count_) return;
  const auto is_at_edge = [&](const MetadataRow& entry) {
    const Index index = &entry - metadata_rows_.data();
    return (entry.row == index || row_count_ - entry.row == count - index) &&
           std::ranges::count(metadata_rows_, entry.label, &MetadataRow::label) == 1;
  };
  const bool all_at_edges = std::ranges::all_of(metadata_rows_, is_at_edge);
  for (const MetadataRow& entry : metadata_rows_) {
    if (entry.is_complete && (all_at_edges || (is_at_edge(entry) && entry.label.ends_with(':')))) {
      throw_row_error(entry.line, "codes or statistics", entry.label);
    }
  }
}

void SummaryRowDetector::check(const ColumnTotals& totals) const {
  const auto reject_if = [&](bool condition, const LabelledRows& rows,
                             std::string_view description) {
    if (!condition || rows.first_complete_line == 0) return;
    throw_row_error(rows.first_complete_line, description, rows.first_complete_label);
  };
  reject_if(totals_.last_line == last_row_.line || is_first_or_last(totals_) ||
                sums_other_rows(totals, totals_) || exceeds_other_rows(totals, totals_) ||
                averages_other_rows(totals, totals_, 0.01),
            totals_, "totals");
  reject_if(sums_other_rows(totals, all_totals_), all_totals_, "totals");
  reject_if(averages_other_rows(totals, averages_, is_first_or_last(averages_) ? 0.2 : 0.01),
            averages_, "averages");
  check_metadata_rows();
  for (const SavedRow* row : {&first_row_, &last_row_, &largest_row_}) {
    if (is_unlabelled_total(totals, *row)) throw_row_error(row->line, "totals", "");
  }
}

void SummaryRowDetector::throw_row_error(Index line, std::string_view description,
                                         std::string_view label) const {
  const std::string remedy =
      label.empty() ? "remove it" : fmt::format("add its label {} to --skip-rows", quote(label));
  throw InvalidArgument(
      fmt::format("{}: this looks like a row of {}; {}, or if it is data use --keep-totals",
                  locate(table_.name(), line), description, remedy));
}

}  // namespace warpfit::table
