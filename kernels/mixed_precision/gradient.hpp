// The float64 gradient (x - shifts)' W r of a linear model, with its ResidualTotals.
#pragma once

#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// ResidualModel, with its arrays in device memory.
struct DeviceResidualModel {
  int target = 0;
  const double* shifts = nullptr;
  const double* coefficients = nullptr;
  double intercept = 0;
};

/// A block's threads form a grid of `row_lanes` by `column_lanes`, which holds a tile of x in
/// registers. Where x is wider than a tile, it has several column blocks and is read twice.
struct GradientShape {
  int row_lanes = 0;
  int column_lanes = 0;
  int column_block_count = 0;
  int partial_count = 0;  ///< The blocks that divide the rows.
};

GradientShape plan_gradient(const LaunchContext& queue, const DeviceData& data);

/// Writes `shape.partial_count` consecutive partial sums, each of `data.x.cols` products and then
/// a ResidualTotals. With several column blocks, `predictions` is scratch memory for
/// `shape.column_block_count * data.rows` values.
cudaError_t compute_gradient_partials(const LaunchContext& queue, const DeviceData& data,
                                      const DeviceResidualModel& model, const GradientShape& shape,
                                      double* predictions, double* partials);

}  // namespace warpfit::cuda
