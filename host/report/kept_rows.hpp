#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "report/range.hpp"
#include "report/reservoir.hpp"

namespace warpfit::report {

using Row = std::span<const double>;

/// Of any number of rows: a uniform sample, and those with each column's lowest and highest values.
class KeptRows {
 public:
  explicit KeptRows(std::size_t width);

  void add(Row row);

  std::size_t seen() const { return reservoir_.seen(); }
  std::vector<Row> sample() const { return rows_of(sample_); }
  /// The rows at the ends of any of `columns` that are not in the sample.
  std::vector<Row> extremes(const std::vector<std::size_t>& columns) const;
  /// The ends are those of all the rows seen.
  Range range(std::size_t column) const;
  std::size_t count_not_finite(std::size_t column) const { return not_finite_[column]; }

 private:
  // The rows with the highest keys.
  struct Extremes {
    std::vector<double> keys;
    std::vector<double> rows;
    std::size_t weakest = 0;
    double bar = -std::numeric_limits<double>::infinity();  // A key must pass this to enter.
  };

  void admit(Extremes& extremes, double key, Row row) const;
  void store(Row row, std::size_t slot, std::vector<double>& rows) const;
  std::vector<Row> rows_of(const std::vector<double>& stored) const;
  std::vector<Row> extreme_rows(std::size_t column) const;

  std::size_t stride_;  // A stored row ends in its number.
  std::size_t max_extremes_;
  Reservoir reservoir_;
  std::vector<double> sample_;
  std::vector<Extremes> lowest_;
  std::vector<Extremes> highest_;
  std::vector<std::size_t> not_finite_;
};

/// The quartiles of a column's finite values, each moved outwards by `reach` times their distance.
Range fences(const std::vector<Row>& rows, std::size_t column, double reach);

}  // namespace warpfit::report
