#pragma once

#include "base/views.hpp"
#include "cuda/gpu.hpp"

namespace warpfit::cuda {

/// The estimated seconds of the float64 Gram matrix of `data`.
double estimate_float64_seconds(const Gpu& gpu, const Dataset& data);

/// The estimated seconds of the float16 Gram matrix of `data` and the gradient passes.
double estimate_mixed_precision_seconds(const Gpu& gpu, const Dataset& data);

}  // namespace warpfit::cuda
