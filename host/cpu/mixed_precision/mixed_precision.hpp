#pragma once

#include <memory>

#include "backend/mixed_precision.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

std::unique_ptr<MixedPrecisionBackend> make_mixed_precision(CpuContext& cpu_context);

}  // namespace warpfit::cpu
