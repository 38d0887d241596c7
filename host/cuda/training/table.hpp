#pragma once

#include "backend/training.hpp"
#include "cuda/device_context.hpp"
#include "kernels/training/scaling.hpp"

namespace warpfit::cuda::training {

/// The scaled copy of the data, and the statistics that come before it; see TrainingBackend. The
/// CPU reads host data, so that only the scaled rows cross to the GPU, once.
class ScaledTable {
 public:
  explicit ScaledTable(DeviceContext& device_context)
      : device_context_(device_context), gpu_(device_context.gpu) {}

  std::vector<ColumnSums> column_sums(const RowSet& rows, const ColumnMap& map);

  /// Room for the rows, which lasts until the next call.
  OutputView reserve(Index rows, Index columns, ScalarType precision);

  /// Scales `rows` into the table, from its row `first`.
  void fill(const RowSet& rows, const ColumnMap& map, const OutputView& table, Index first);

 private:
  ScaledData describe(const RowSet& rows, const ColumnMap& map);
  void upload(const RowSet& rows, const ColumnMap& map, OutputView to);

  DeviceContext& device_context_;
  const Gpu& gpu_;
  Scratch values_{gpu_, Scratch::Kind::device};
  Scratch list_{gpu_, Scratch::Kind::device};
  Scratch slab_sums_{gpu_, Scratch::Kind::pinned};
};

}  // namespace warpfit::cuda::training
