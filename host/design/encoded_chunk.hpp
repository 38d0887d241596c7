#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "warpfit/source_column.hpp"
#include "warpfit/view.hpp"

namespace warpfit::table {

/// A run of rows.
struct RowRange {
  Index first = 0;
  Index count = 0;
};

/// The index in `column.levels` of a complete row's level. `features` starts at the column's first.
template <Scalar T>
Index decode_level(const SourceColumn& column, std::span<const T> features) {
  features = features.first(column.feature_count());
  const auto indicator = std::ranges::find(features, T{1});
  return indicator == features.end()
             ? 0
             : column.first_encoded_level() + (indicator - features.begin());
}

/// Encoded rows in memory: a whole table, or a chunk of one.
template <Scalar T>
struct EncodedChunk {
  Index features = 0;
  Index targets = 0;
  std::vector<T> values;                 ///< Row by row: the features, then the targets.
  std::vector<T> weights;                ///< One a row, or none.
  std::vector<double> times;             ///< One a row, or none. Dates are in days.
  std::vector<std::vector<Index>> keys;  ///< For each key column, each row's id.
  std::vector<Index> lines;              ///< Each row's line in the file.
  Index rows_dropped = 0;                ///< For a missing value; in a chunk, its own share.

  Index width() const { return features + targets; }
  Index rows() const { return std::ssize(lines); }
  RowRange all() const { return {0, rows()}; }
  std::span<T> row(Index index) { return std::span(values).subspan(index * width(), width()); }
  std::span<const T> row(Index index) const {
    return std::span(values).subspan(index * width(), width());
  }

  MatrixView<const T> x(RowRange range) const { return view(range, 0, features); }
  MatrixView<const T> y(RowRange range) const { return view(range, features, targets); }
  /// Only if there are weights.
  MatrixView<const T> w(RowRange range) const {
    return MatrixView<const T>::column(weights.data() + range.first, range.count);
  }

  void swap_rows(Index a, Index b) {
    if (a == b) return;
    std::ranges::swap_ranges(row(a), row(b));
    for_each_list([&](auto& list) { std::swap(list[a], list[b]); });
  }
  /// Keeps the first `count` rows.
  void truncate(Index count) {
    values.resize(count * width());
    for_each_list([&](auto& list) { list.resize(count); });
  }

 private:
  // Visits the lists in use that have one entry a row.
  void for_each_list(const auto& visit) {
    if (!weights.empty()) visit(weights);
    if (!times.empty()) visit(times);
    for (std::vector<Index>& ids : keys) visit(ids);
    visit(lines);
  }

  MatrixView<const T> view(RowRange range, Index first_column, Index columns) const {
    return MatrixView<const T>::row_major(values.data() + range.first * width() + first_column,
                                          range.count, columns, width());
  }
};

}  // namespace warpfit::table
