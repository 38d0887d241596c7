// Where a fused kernel keeps rows of the table in shared memory.
#pragma once

#include "math/training/plan.hpp"

namespace warpfit::cuda::training {

inline constexpr int kFusedThreads = 256;

WARPFIT_HOST_DEVICE constexpr int round_up(Index value, Index unit) {
  return static_cast<int>(divide_up(value, unit) * unit);
}

/// A stride at which `unit` values of one row after another fall into different banks.
constexpr Index odd_multiple(Index least, Index unit) {
  return (divide_up(least, unit) | 1) * unit;
}

/// Shared memory starts with a Progress, and then two buffers. Each holds a stage of rows, and the
/// rates of their steps.
struct StageShape {
  static constexpr int kHeaderBytes = round_up(sizeof(Progress), 16);

  int rows = 0;        ///< At most one for each thread that loads.
  int spare_rows = 0;  ///< After those, for a tile that reads past its last row.
  int stride = 0;
  int target_column = 0;

  WARPFIT_HOST_DEVICE int rates() const { return (rows + spare_rows) * stride; }
  WARPFIT_HOST_DEVICE int buffer_values() const { return round_up(rates() + rows, 4); }

  /// With `more` values after the buffers.
  Index bytes(Index value_bytes, Index more = 0) const {
    return kHeaderBytes + (Index{2} * buffer_values() + more) * value_bytes;
  }
};

}  // namespace warpfit::cuda::training
