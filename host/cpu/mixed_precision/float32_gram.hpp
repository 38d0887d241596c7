#pragma once

#include "backend/mixed_precision.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// MixedPrecisionBackend::compute_approximate_gram, into `result`.
ApproximateGram compute_float32_gram(CpuContext& cpu_context, const Dataset& data,
                                     const DatasetScaling& scaling, Scratch& result);

}  // namespace warpfit::cpu
