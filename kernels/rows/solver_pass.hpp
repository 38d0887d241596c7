#pragma once

#include "kernels/common/device_data.hpp"
#include "math/solver_passes/list.hpp"

namespace warpfit::cuda {

struct SolverPassMemory {
  const double* vectors;  ///< The pass's coefficient vectors.
  double* partials;       ///< `get_totals_stride` values for each of `count_solver_blocks`.
  double* totals;         ///< `get_totals_stride` values for each pass, by `kPassIndex`.
  double* host_totals;    ///< A copy of `totals` in pinned memory.
};

Index count_solver_blocks(const LaunchContext& queue, Index row_count);

/// Applies the pass to every row, and writes its totals.
cudaError_t run_solver_pass(const LaunchContext& queue, const SolverWorkspace& workspace,
                            const SolverPass& pass, const SolverPassMemory& memory);

}  // namespace warpfit::cuda
