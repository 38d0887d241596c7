#pragma once

#include "kernels/gram/gram.hpp"

namespace warpfit::cuda {

/// The arguments of Backend::residual_sums. The pointers are to device memory.
struct ResidualProblem {
  const ScaledTerm* terms = nullptr;  ///< `scaled_terms`.
  int order = 0;
  double weight_scale = 1;
  bool drops_missing = false;
  const DoubleDouble* combinations = nullptr;
  int combination_count = 0;
  bool squares_only = false;

  /// For each combination: Z'r unless `squares_only`, and then r'r.
  WARPFIT_HOST_DEVICE int count_sums() const {
    return combination_count * (squares_only ? 1 : order + 1);
  }
};

/// Reads the data once. Each partial holds `count_sums` values.
GramLaunch<TripleWordSum> sum_residual_products(const LaunchContext& queue, const DeviceData& data,
                                                const ResidualProblem& problem);

/// Adds the partials in a fixed order, to `totals` if `accumulates`, and writes them there.
cudaError_t add_residual_partials(const LaunchContext& queue, const TripleWordSum* partials,
                                  Index partial_count, int sum_count, bool accumulates,
                                  TripleWordSum* totals);

}  // namespace warpfit::cuda
