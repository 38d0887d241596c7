#pragma once

#include "kernels/common/device_data.hpp"
#include "math/row_transform.hpp"

namespace warpfit::cuda {

/// Leaves each row's outputs in `tile`, which has the recipe's `tile_columns`. The terms and the
/// numbers are in device memory.
cudaError_t map_rows(const LaunchContext& queue, const RowTransformParams& recipe,
                     const MapTerm* terms, const DoubleDouble* numbers, const DeviceData& data,
                     RowTile tile);

/// See RowPasses::sum_ranges. Any list is in device memory.
cudaError_t sum_ranges(const LaunchContext& queue, const DeviceMatrix& block,
                       const RowRanges& ranges, Index run, RowTile sums);

/// Row i of `to` becomes row rows[i] of `from`, or row i without `rows`. Only float64 may be copied
/// to the other type.
cudaError_t copy_rows(const LaunchContext& queue, const DeviceMatrix& from, ScalarType from_type,
                      const Index* rows, Index count, const DeviceMatrix& to, ScalarType to_type);

}  // namespace warpfit::cuda
