// The kernels that form the Gram matrix of [Z - shifts, 1]. Each reads the data once, and writes
// partial sums, each a packed lower triangle, that `add_partials` adds in a fixed order. `shifts`
// has a value for each column of Z, or is null for zeros.
#pragma once

#include <functional>

#include "kernels/common/device_data.hpp"
#include "kernels/gram/term_tile.hpp"
#include "math/scaled_terms.hpp"

namespace warpfit::cuda {

/// A kernel sized for its data and device. `launch` takes the memory for `partials` triangles.
template <class Sum>
struct GramLaunch {
  Index partials = 0;
  std::function<cudaError_t(Sum* partials)> launch;
};

/// A thread for each row, with all of its products in registers. It applies the data's weights.
inline constexpr int kMaxPerThreadColumns = 9;
GramLaunch<double> gram_per_thread(const LaunchContext& queue, const DeviceData& data,
                                   const double* shifts);

/// Whether the code that this build runs on such a card has float64 tensor-core instructions.
bool has_tensor_cores(int compute_capability);

/// Tensor cores, fed straight from global memory: each warp holds the whole triangle. It applies
/// the data's weights.
inline constexpr int kMaxWarpColumns = 55;
GramLaunch<double> gram_warp_mma(const LaunchContext& queue, const DeviceData& data,
                                 const double* shifts);

/// A factor for each row, in place of the data's weights: the weight's square root, or zero for an
/// unused row. Without `values`, every factor is one.
struct SqrtWeights {
  const double* values = nullptr;
  bool drops_missing = false;  ///< Whether a NaN in an unused row is ignored.

  /// The matrix's entry for a `value` that is `centred` after its shift.
  WARPFIT_HOST_DEVICE double apply(double sqrt_weight, double value, double centred) const {
    return sqrt_weight == 0 ? get_unused_row_entry(value, drops_missing) : sqrt_weight * centred;
  }
};

/// Tensor cores, fed through shared memory: the warps of one or more blocks share the triangle.
GramLaunch<double> gram_block_mma(const LaunchContext& queue, const DeviceData& data,
                                  const double* shifts, SqrtWeights sqrt_weights);

/// Fused multiply-adds at any width, for cards without fast float64 tensor cores.
GramLaunch<double> gram_fma(const LaunchContext& queue, const DeviceData& data,
                            const double* shifts, SqrtWeights sqrt_weights);

/// The same kernel in double-double, on the columns of a tile, to which it adds no ones.
GramLaunch<TripleWordSum> gram_double_double(const LaunchContext& queue,
                                             const TermTile<DoubleDouble>& tile);

/// The columns of a fused pass, the ones included.
inline constexpr int kMaxFusedTerms = 56;

struct GramTerms {
  const Term* list = nullptr;  ///< In device memory. Null if the terms are the columns of Z.
  int count = 0;               ///< Without the ones.
  bool drops_missing = false;
  RowMask dropped;  ///< If it has words, the kernel sets the bit of each row that holds a NaN.
};

/// Tensor cores, with weights, powers and dropped rows: see fused.cuh.
GramLaunch<double> gram_fused_terms(const LaunchContext& queue, const DeviceData& data,
                                    const double* shifts, const GramTerms& terms);

}  // namespace warpfit::cuda
