#pragma once

#include <memory>

#include "backend/mixed_precision.hpp"
#include "cuda/device_context.hpp"

namespace warpfit::cuda {

std::unique_ptr<MixedPrecisionBackend> make_mixed_precision(DeviceContext& device_context);

}  // namespace warpfit::cuda
