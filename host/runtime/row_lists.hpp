// Choosing rows of a data set, a block at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "backend/row_passes.hpp"

namespace warpfit {

/// Rows sorted into groups, each of which keeps their order.
struct RowGroups {
  std::vector<Index> rows;
  std::vector<Index> starts;  ///< Of each group in `rows`, and then the end.

  Index count() const { return std::ssize(starts) - 1; }
  Index size(Index group) const { return starts[group + 1] - starts[group]; }
};

/// Sorts the numbers from 0 by their labels, which are below `groups`.
RowGroups group_rows(std::span<const Index> labels, Index groups);

/// A list of a data set's rows, of which any stretch can be had as a data set.
class RowList {
 public:
  /// No `rows` means all of them, in order. The list is not copied.
  RowList(RowPasses& passes, const Dataset& data, std::span<const Index> rows = {})
      : passes_(passes), data_(data), rows_(rows) {}

  Index size() const { return rows_.empty() ? data_.rows() : std::ssize(rows_); }

  const Dataset& data() const { return data_; }
  /// Empty for all the rows.
  std::span<const Index> indices() const { return rows_; }

  /// The most rows to take at a time, if each becomes that many float64 values.
  Index block_rows(Index values) const;

  /// Consecutive rows stay where they lie, and others are gathered. The result lasts until the
  /// next call.
  Dataset take(Index first, Index count);

 private:
  RowPasses& passes_;
  Dataset data_;
  std::span<const Index> rows_;
  std::array<std::vector<const void*>, 3> pointers_;  // For x, y and the weights.
};

}  // namespace warpfit
