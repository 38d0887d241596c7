#pragma once

#include "backend/mixed_precision.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// See MixedPrecisionBackend::compute_gradient.
Gradient run_gradient_pass(CpuContext& cpu_context, const Dataset& data,
                           const ResidualModel& model);

}  // namespace warpfit::cpu
