#include "report/kept_rows.hpp"

#include <set>

namespace warpfit::report {
namespace {

// The values that the sample may hold, and the extremes likewise.
constexpr std::size_t kKeptValues = 1 << 20;
constexpr std::size_t kMaxRows = 50'000;
constexpr std::size_t kMaxExtremes = 50;

}  // namespace

KeptRows::KeptRows(std::size_t width)
    : stride_(width + 1),
      max_extremes_(std::clamp<std::size_t>(kKeptValues / (2 * width * stride_), 1, kMaxExtremes)),
      reservoir_(std::min(kKeptValues / stride_, kMaxRows)),
      lowest_(width),
      highest_(width),
      not_finite_(width) {}

void KeptRows::add(Row row) {
  if (const auto slot = reservoir_.offer()) store(row, *slot, sample_);
  for (std::size_t column = 0; column < row.size(); ++column) {
    const double value = row[column];
    if (!std::isfinite(value)) {
      ++not_finite_[column];
      continue;
    }
    if (-value > lowest_[column].bar) admit(lowest_[column], -value, row);
    if (value > highest_[column].bar) admit(highest_[column], value, row);
  }
}

std::vector<Row> KeptRows::extremes(const std::vector<std::size_t>& columns) const {
  std::set<double> numbers;
  for (const Row row : sample()) numbers.insert(row.back());
  std::vector<Row> found;
  for (const std::size_t column : columns) {
    for (const Row row : extreme_rows(column)) {
      if (numbers.insert(row.back()).second) found.push_back(row);
    }
  }
  return found;
}

Range KeptRows::range(std::size_t column) const {
  Range range;
  for (const Row row : extreme_rows(column)) range.include(row[column]);
  for (const Row row : sample()) range.include(row[column]);
  return range;
}

void KeptRows::admit(Extremes& extremes, double key, Row row) const {
  std::vector<double>& keys = extremes.keys;
  if (keys.size() < max_extremes_) {
    extremes.weakest = keys.size();
    keys.emplace_back();
  }
  keys[extremes.weakest] = key;
  store(row, extremes.weakest, extremes.rows);
  if (keys.size() < max_extremes_) return;
  extremes.weakest = std::ranges::min_element(keys) - keys.begin();
  extremes.bar = keys[extremes.weakest];
}

void KeptRows::store(Row row, std::size_t slot, std::vector<double>& rows) const {
  if (rows.size() == slot * stride_) rows.resize(rows.size() + stride_);
  *std::ranges::copy(row, &rows[slot * stride_]).out = static_cast<double>(seen());
}

std::vector<Row> KeptRows::rows_of(const std::vector<double>& stored) const {
  std::vector<Row> rows;
  for (std::size_t at = 0; at < stored.size(); at += stride_)
    rows.emplace_back(&stored[at], stride_);
  return rows;
}

std::vector<Row> KeptRows::extreme_rows(std::size_t column) const {
  std::vector<Row> rows = rows_of(lowest_[column].rows);
  for (const Row row : rows_of(highest_[column].rows)) rows.push_back(row);
  return rows;
}

Range fences(const std::vector<Row>& rows, std::size_t column, double reach) {
  std::vector<double> values;
  for (const Row row : rows) {
    if (std::isfinite(row[column])) values.push_back(row[column]);
  }
  if (values.empty()) return {0, 0};
  const auto ranked = [&values](std::ptrdiff_t rank) {
    std::nth_element(values.begin(), values.begin() + rank, values.end());
    return Wide{values[rank]};
  };
  const std::ptrdiff_t quarter = std::ssize(values) / 4;
  const Wide low = ranked(quarter);
  const Wide high = ranked(std::ssize(values) - 1 - quarter);
  return {low - reach * (high - low), high + reach * (high - low)};
}

}  // namespace warpfit::report
