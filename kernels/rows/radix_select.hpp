#pragma once

#include "backend/row_passes.hpp"
#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// The device memory of a selection. It must be all zeros before one, and is so again after it.
struct RadixSelectState {
  using Word = unsigned long long;
  static constexpr int kLevels = 6;
  static constexpr int kBins = 2048;

  struct Prefix {
    Word key;           ///< The digits so far.
    Word weight_below;  ///< Of the rows whose keys start with less.
    Word total_weight;
  };

  Word histograms[kLevels][kBins];
  Prefix prefixes[kLevels];
  Word inverted_next_key;  ///< ~key for the smallest key past the last prefix, or zero.
};

/// See RowPasses::select_residual. `result` is in pinned memory. It takes seven launches, and no
/// wait on the host.
cudaError_t select_residual(const LaunchContext& queue, const SolverWorkspace& workspace,
                            const Selection& selection, RadixSelectState* state,
                            OrderStatistic* result);

}  // namespace warpfit::cuda
