#include "table/column_totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

void add_values(const double* values, std::size_t count, double* __restrict sums,
                double* __restrict magnitudes, double* __restrict missing) {
  for (std::size_t j = 0; j < count; ++j) {
    const double value = std::isnan(values[j]) ? 0 : values[j];
    sums[j] += value;
    magnitudes[j] += std::abs(value);
    missing[j] += std::isnan(values[j]) ? 1.0 : 0.0;
  }
}

}  // namespace

ColumnTotals::ColumnTotals(const TableFile& table, std::vector<CellReader> cells)
    : table_(table),
      cells_(std::move(cells)),
      sums_(cells_.size()),
      magnitudes_(cells_.size()),
      missing_(cells_.size()) {}

bool ColumnTotals::add(const RowBatch& batch) {
  if (batch.lines.empty()) return true;
  const std::size_t width = cells_.size();
  const double gaps_before = std::reduce(missing_.begin(), missing_.end());
  // Short rows are taken several at a time, as one long one.
  const std::size_t run = width * std::max<std::size_t>(128 / std::max<std::size_t>(width, 1), 1);
  std::vector<double> parts(3 * run);
  for (std::size_t first = 0; first < batch.values.size(); first += run) {
    add_values(&batch.values[first], std::min(run, batch.values.size() - first), parts.data(),
               &parts[run], &parts[2 * run]);
  }
  for (std::size_t j = 0; j < run; ++j) {
    sums_[j % width] += parts[j];
    magnitudes_[j % width] += parts[run + j];
    missing_[j % width] += parts[2 * run + j];
  }
  rows_ += std::ssize(batch.lines);
  return std::reduce(missing_.begin(), missing_.end()) == gaps_before;
}

const std::string& ColumnTotals::name(std::size_t place) const {
  return table_.layout().names[cells_[place].column];
}

void ColumnTotals::throw_no_rows() const {
  if (rows_ == 0) throw InvalidArgument(fmt::format("{} has no rows of data", table_.name()));
  const auto worst = std::ranges::max_element(missing_);
  throw InvalidArgument(fmt::format(
      "{} has too few rows: every one has a missing value, and column {} lacks {:.0f} of {}",
      table_.name(), quote(name(worst - missing_.begin())), *worst, rows_));
}

// One tiny value among larger ones rounds harmlessly. A whole column of them would lose its digits.
void ColumnTotals::check_float32_underflow() const {
  for (std::size_t j = 0; j < cells_.size(); ++j) {
    const double typical = magnitudes_[j] / (static_cast<double>(rows_) - missing_[j]);
    if (typical > 0 && typical < std::numeric_limits<float>::min()) {
      throw InvalidArgument(fmt::format(
          "{}: the values of column {} are too small for float32; use --precision float64",
          table_.name(), quote(name(j))));
    }
  }
}

}  // namespace warpfit::table
