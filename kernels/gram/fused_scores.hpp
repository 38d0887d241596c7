#pragma once

#include "kernels/gram/gram.hpp"
#include "math/row_transform.hpp"

namespace warpfit::cuda {

/// What one warp finds besides its products. A cluster can span several warps' ranges, so a warp
/// leaves its first and last clusters out of its products.
struct WarpScoreTotals {
  double leverage;
  double unit_leverage_rows;
  Index has_head;               ///< Whether a cluster ends in the range.
  double head[kMaxFusedTerms];  ///< The scores' sum up to the end of the first such cluster.
  double tail[kMaxFusedTerms];  ///< The sum after the last such cluster.
};

/// A RowTransform with the output `scores`, and the ranges of rows whose scores are summed. The
/// pointers are to memory that the device can access.
struct ScoreProblem {
  RowTransformParams params;
  const MapTerm* terms = nullptr;
  const DoubleDouble* numbers = nullptr;
  bool has_powers = false;
  /// The rows in order, or null for all. The last row of a cluster is stored as ~row.
  const Index* rows = nullptr;
  Index row_count = 0;
  bool has_clusters = false;
  int lags = 0;                       ///< Each window has lags + 1 rows.
  WarpScoreTotals* totals = nullptr;  ///< One for each partial of the launch.
};

/// The sum of s s' over rows, clusters or windows, of order `params.rank`. The transform is in
/// float64, and has at most kMaxFusedTerms terms. The launch has no partials if the windows do not
/// fit shared memory.
GramLaunch<double> gram_fused_scores(const LaunchContext& queue, const DeviceData& data,
                                     const ScoreProblem& problem);

}  // namespace warpfit::cuda
