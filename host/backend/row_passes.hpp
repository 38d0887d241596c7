// What inference and the iterative fits may ask of a device: steps on a block of rows. Each step's
// result lies in memory of its own, which lasts until that step is next called.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/views.hpp"
#include "math/solver_passes/list.hpp"

namespace warpfit {

/// See row_transform.hpp.
struct RowTransform {
  RowTransformParams recipe;
  std::vector<MapTerm> terms;
  std::vector<DoubleDouble> numbers;
};

/// The sum of s s', for each s that adds up the scores of a range of rows. The sandwich estimators
/// differ only in their ranges.
struct Meat {
  std::vector<double> products;  ///< A packed lower triangle of the transform's rank.
  double leverage = 0;           ///< Summed over the rows.
  double unit_leverage_rows = 0;
};

/// Clusters, windows of `lags` + 1 rows that overhang both ends, or else single rows.
struct ScoreRanges {
  std::span<const Index> rows;            ///< In order. Empty for all the rows.
  std::span<const Index> cluster_starts;  ///< Indices into `rows`, and then its end.
  Index lags = 0;
};

/// Asks for the smallest r, or |r| if `absolute`, that has at least `weight` at or below it.
struct Selection {
  double weight = 0;
  double total_weight = 0;  ///< Of all the workspace's rows.
  bool absolute = false;
  double guess = 0;  ///< A close one can save passes.
};

struct OrderStatistic {
  double value = 0;
  double weight = 0;  ///< Of the rows at or below `value`.
  double next = 0;    ///< The smallest value above `value`, or else `value`.
};

/// A block is a column-major float64 matrix in the backend's memory.
class RowPasses {
 public:
  virtual ~RowPasses() = default;

  /// How large a step's result should be.
  virtual Index block_bytes() const = 0;

  /// A copy of these rows, in the same kind of memory as the data.
  virtual Dataset gather(const Dataset& data, std::span<const Index> rows) = 0;

  /// A block of each row's outputs.
  virtual InputView map_rows(const RowTransform& map, const Dataset& data) = 0;

  /// A block with a row of sums for each range (`sum_over_ranges`). Each `run` of ranges starts
  /// afresh.
  virtual InputView sum_ranges(const InputView& block, const RowRanges& ranges, Index run) = 0;

  /// Writes a block into `to`, which may have any type and layout, from the given corner on, and
  /// waits.
  virtual void store(const InputView& block, const OutputView& to, Index row, Index column) = 0;

  /// The meat of a transform's scores, from one read and with no block written. Returns nothing if
  /// the backend has no such pass for this input; `map_rows` then serves.
  virtual std::optional<Meat> sum_score_products(const RowTransform& transform, const Dataset& data,
                                                 const ScoreRanges& ranges) = 0;

  /// An uninitialised block, to hold a SolverWorkspace.
  virtual OutputView reserve_table(Index rows, Index columns) = 0;

  /// Starts a pass over every row. Its coefficient vectors are concatenated in `vectors`.
  virtual void start_solver_pass(const SolverWorkspace& workspace, const SolverPass& pass,
                                 std::span<const double> vectors) = 0;

  /// Waits, and returns the latest totals of the pass with that `kPassIndex`, on this workspace.
  virtual const double* get_solver_totals(const SolverWorkspace& workspace, Index pass_index) = 0;

  /// The weighted order statistic of the workspace's column r.
  virtual OrderStatistic select_residual(const SolverWorkspace& workspace,
                                         const Selection& selection) = 0;
};

/// Lays out dense copies of some rows of the data, in the memory that reserve(bytes) returns, and
/// calls copy(view, its copy) for each. Every backend's `gather` is this.
template <class Reserve, class Copy>
Dataset gather_views(const Dataset& data, Index rows, Reserve reserve, Copy copy) {
  const Index column_bytes = rows * value_bytes(data.x.type);
  std::byte* memory = reserve((data.columns() + data.weights.cols) * column_bytes);
  Dataset gathered = data;
  gathered.x.rows = rows;  // Dataset::rows reads it, even if x has no columns.
  for (InputView* view : {&gathered.x, &gathered.y, &gathered.weights}) {
    if (view->cols == 0) continue;
    const bool by_rows = view->layout == Layout::row_major;
    const OutputView dense{.data = memory,
                           .rows = rows,
                           .cols = view->cols,
                           .stride = by_rows ? view->cols : rows,
                           .layout = by_rows ? Layout::row_major : Layout::column_major,
                           .type = view->type,
                           .memory = view->memory};
    copy(*view, dense);
    *view = as_input(dense);
    memory += view->cols * column_bytes;
  }
  return gathered;
}

}  // namespace warpfit
