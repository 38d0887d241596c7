#pragma once

#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// Cuts a triangle of cross-products into tasks: each pair of column blocks, over each segment of
/// rows. A pair's tasks are consecutive, so only one pair's total is open at a time.
class TriangleTasks {
 public:
  struct Task {
    Range left;   ///< Rows of the triangle.
    Range right;  ///< Columns of the triangle.
    Range rows;   ///< Rows of the input.
    bool first;   ///< Whether this is the pair's first task.
    bool last;

    bool diagonal() const { return left.first == right.first; }

    /// Calls body(i, j) for its entries of the triangle, counted from their corner.
    template <class Body>
    void for_each_entry(Body body) const {
      for (Index i = 0; i < left.count; ++i) {
        for (Index j = 0; j < (diagonal() ? i + 1 : right.count); ++j) body(i, j);
      }
    }
  };

  /// A block is as wide as `shape`, the largest panel.
  TriangleTasks(const Panel& shape, Index rows, Index columns, Index row_cost)
      : shape_(shape),
        columns_{0, columns},
        pairs_(packed_index(divide_up(columns, shape.columns), 0)),
        segments_(rows, shape.rows, row_cost, pairs_) {}

  Index count() const { return pairs_ * segments_.count(); }
  bool single_block() const { return pairs_ == 1; }

  Task operator[](Index task) const {
    const Index pair = task / segments_.count();
    const Index segment = task % segments_.count();
    Index i = 0;
    while (packed_index(i + 1, 0) <= pair) ++i;
    const Index width = shape_.columns;
    return {columns_.take(i * width, width),
            columns_.take((pair - packed_index(i, 0)) * width, width), segments_[segment],
            segment == 0, segment == segments_.count() - 1};
  }

  /// The panels that a task has in hand at once.
  Index sides() const { return single_block() ? 1 : 2; }

  /// Calls body(rows, left panel, right panel) down the task's rows. The panels come from
  /// read(region, side), the left one (side 0) first. On the diagonal the two are one.
  template <class Read, class Body>
  void for_each_panel_pair(const Task& task, Read read, Body body) const {
    for (Index row = task.rows.first; row < task.rows.end(); row += shape_.rows) {
      const Range rows = task.rows.take(row, shape_.rows);
      const auto left = read(Region{rows, task.left}, 0);
      body(rows, left, task.diagonal() ? left : read(Region{rows, task.right}, 1));
    }
  }

 private:
  Panel shape_;
  Range columns_;
  Index pairs_;
  Segments segments_;
};

/// The width of equal blocks, none much wider than `most`, that cover `columns`.
inline Index block_width(Index columns, Index most, Index multiple) {
  return round_up(divide_up(columns, divide_up(columns, most)), multiple);
}

}  // namespace warpfit::cpu
