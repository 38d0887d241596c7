#include "runtime/row_lists.hpp"

#include <algorithm>
#include <numeric>

#include "base/narrow_rows.hpp"

namespace warpfit {

RowGroups group_rows(std::span<const Index> labels, Index groups) {
  RowGroups sorted{std::vector<Index>(labels.size()), std::vector<Index>(groups + 1)};
  for (const Index label : labels) ++sorted.starts[label + 1];
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  std::vector<Index> next = sorted.starts;
  for (Index i = 0; i < std::ssize(labels); ++i) sorted.rows[next[labels[i]]++] = i;
  return sorted;
}

Index RowList::block_rows(Index values) const {
  const Index widest = std::max(values, data_.columns() + data_.weights.cols);
  return std::max<Index>(1, passes_.block_bytes() / (widest * Index{sizeof(double)}));
}

Dataset RowList::take(Index first, Index count) {
  if (!rows_.empty()) {
    const std::span<const Index> rows = rows_.subspan(first, count);
    const auto jumps = [](Index row, Index next) { return next != row + 1; };
    if (std::ranges::adjacent_find(rows, jumps) != rows.end()) return passes_.gather(data_, rows);
    first = rows.front();
  }
  Dataset part = data_;
  part.x = narrow_rows(part.x, first, count, pointers_[0]);
  part.y = narrow_rows(part.y, first, count, pointers_[1]);
  part.weights = narrow_rows(part.weights, first, count, pointers_[2]);
  return part;
}

}  // namespace warpfit
