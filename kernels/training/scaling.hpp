// Between the caller's data, in any layout and type, and dense scaled rows. The arithmetic is in
// float64.
#pragma once

#include "backend/training.hpp"
#include "kernels/common/device_data.hpp"

namespace warpfit::cuda::training {

/// Some rows of the caller's data, and the map of each column of [x y].
struct ScaledData {
  DeviceData data;
  const double* offsets = nullptr;
  const double* factors = nullptr;
  const Index* list = nullptr;  ///< If set, `data.rows` rows to take.
};

/// Row-major values of either type.
struct DenseRows {
  void* values;
  Index columns;
  ScalarType type;
};

/// Adds `term` to `sums`.
WARPFIT_HOST_DEVICE inline void merge(ColumnSums& sums, const ColumnSums& term) {
  sums.sum += term.sum;
  sums.squares += term.squares;
  sums.lowest = term.lowest < sums.lowest ? term.lowest : sums.lowest;
  sums.highest = term.highest > sums.highest ? term.highest : sums.highest;
}

/// The most slabs into which the sums below cut the rows.
Index slab_count(const LaunchContext& queue, Index columns);

/// Writes sums[slab * columns + column], for the slabs that the rows need.
cudaError_t sum_columns(const LaunchContext& queue, const ScaledData& from, ColumnSums* sums);

/// Takes the first `to.columns` of [x y].
cudaError_t scale_rows(const LaunchContext& queue, const ScaledData& from, DenseRows to);

/// Writes to `to.data.y`. Its `factors` hold the targets' scales, not their reciprocals.
cudaError_t unscale_outputs(const LaunchContext& queue, DenseRows outputs, const ScaledData& to);

/// Adds (scaled y - output)^2 to sums[slab * targets + target].
cudaError_t add_output_errors(const LaunchContext& queue, DenseRows outputs, const ScaledData& data,
                              double* sums);

}  // namespace warpfit::cuda::training
