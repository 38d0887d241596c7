#pragma once

#include <functional>
#include <vector>

#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// The memory that `compute_gram` keeps between calls, its result included.
struct GramMemory {
  std::vector<double> shift;
  Scratch products;
  Scratch totals;
};

/// See Backend::compute_gram.
ShiftedGram compute_gram(CpuContext& cpu_context, GramMemory& memory, const Dataset& data);

/// A per-row functor for the fused pass. It forms the columns of a few rows at a time in the
/// first-level cache, where they are summed.
struct RowFunctor {
  Index row_count = 0;
  Index column_count = 0;  ///< At most kMaxDotColumns.
  Index row_cycles = 0;    ///< An estimate of the cost of one row.
  Index max_rows = 0;      ///< For one call of `apply`.
  Index memory_values = 0;
  /// apply(rows, `memory_values` of scratch) returns a float64 view of those rows' columns.
  std::function<InputView(Range, double*)> apply;
};

/// The cross-products of [the functor's columns, 1], with no shifts.
LowerTriangle compute_fused_gram(CpuContext& cpu_context, GramMemory& memory,
                                 const RowFunctor& functor);

}  // namespace warpfit::cpu
