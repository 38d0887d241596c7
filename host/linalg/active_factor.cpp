#include "linalg/active_factor.hpp"

#include <algorithm>
#include <cmath>

#include "base/target_clones.hpp"
#include "linalg/row_sums.hpp"

namespace warpfit {
namespace {

// Keeps the matrix of collinear terms positive. The step along their null direction is then long,
// and ends where one of them reaches zero.
constexpr double kMinPivot = 0x1p-44;

// In a fixed number of lanes, so that every machine agrees.
WARPFIT_TARGET_CLONES double dot(const double* a, const double* b, std::size_t count) {
  constexpr std::size_t kLanes = 16;
  double lanes[kLanes] = {};
  std::size_t first = 0;
  for (; first + kLanes <= count; first += kLanes) {
    for (std::size_t i = 0; i < kLanes; ++i) lanes[i] += a[first + i] * b[first + i];
  }
  for (std::size_t width = kLanes / 2; width > 0; width /= 2) {
    for (std::size_t i = 0; i < width; ++i) lanes[i] += lanes[width + i];
  }
  double rest = 0;
  for (; first < count; ++first) rest += a[first] * b[first];
  return lanes[0] + rest;
}

}  // namespace

void ActiveFactor::use_penalties(const std::vector<double>& l2) {
  if (l2 == l2_) return;
  l2_ = l2;
  terms_.clear();
  rows_.clear();
}

double ActiveFactor::add(Index term, const double* correlations) {
  std::vector<double> row(terms_.size() + 1);
  for (std::size_t i = 0; i < terms_.size(); ++i) row[i] = correlations[terms_[i]];
  solve_lower(row);
  const double pivot = 1 + l2_[term] - dot(row.data(), row.data(), terms_.size());
  row.back() = std::sqrt(std::max(pivot, kMinPivot));
  terms_.push_back(term);
  rows_.push_back(std::move(row));
  return pivot;
}

// Each later row is left with an entry past its diagonal, which a rotation of two columns clears.
void ActiveFactor::remove(Index position) {
  terms_.erase(terms_.begin() + position);
  rows_.erase(rows_.begin() + position);
  for (std::size_t j = position; j < rows_.size(); ++j) {
    const double length = std::hypot(rows_[j][j], rows_[j][j + 1]);
    const double cosine = rows_[j][j] / length;
    const double sine = rows_[j][j + 1] / length;
    for (std::vector<double>& row : std::span(rows_).subspan(j)) {
      const double left = row[j];
      row[j] = cosine * left + sine * row[j + 1];
      row[j + 1] = cosine * row[j + 1] - sine * left;
    }
    rows_[j].pop_back();
  }
}

double ActiveFactor::min_pivot() const {
  double least = 1;
  for (const std::vector<double>& row : rows_) least = std::min(least, row.back() * row.back());
  return least;
}

void ActiveFactor::solve_lower(std::span<double> values) const {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    values[i] = (values[i] - dot(rows_[i].data(), values.data(), i)) / rows_[i][i];
  }
}

void ActiveFactor::solve(std::span<double> values) const {
  solve_lower(values);
  for (Index i = std::ssize(rows_) - 1; i >= 0; --i) {
    values[i] /= rows_[i][i];
    subtract_multiple(values.first(i), rows_[i].data(), values[i]);
  }
}

}  // namespace warpfit
