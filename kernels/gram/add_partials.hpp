#pragma once

#include "kernels/common/device_data.hpp"
#include "math/double_double.hpp"

namespace warpfit::cuda {

/// total = previous + the sum of `count` packed lower triangles, added in a fixed order.
/// `previous`, which may be null or `total` itself, and `total` are row-major squares of which only
/// the lower triangle is touched. Sum is double or TripleWordSum.
template <class Sum>
cudaError_t add_partials(const LaunchContext& queue, const Sum* partials, Index count, int order,
                         const Sum* previous, Sum* total);

}  // namespace warpfit::cuda
