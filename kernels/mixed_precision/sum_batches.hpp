#pragma once

#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// The part of a row-major matrix whose row i has `first_row_length + i` entries: a lower triangle,
/// or a vector.
struct Trapezoid {
  int rows = 1;
  int first_row_length = 1;
  int stride = 0;

  WARPFIT_HOST_DEVICE Index size() const { return Index{rows} * stride; }
};

/// total = previous + the sum of `batch_count` consecutive matrices, in float64 and in a fixed
/// order. `previous` may be null or `total` itself. T is float or double.
template <class T>
cudaError_t sum_batches(const LaunchContext& queue, const T* batches, int batch_count,
                        const Trapezoid& shape, const double* previous, double* total);

}  // namespace warpfit::cuda
