#pragma once

#include <memory>

#include "backend/batched.hpp"
#include "cuda/device_context.hpp"

namespace warpfit::cuda {

std::unique_ptr<BatchedBackend> make_batched_backend(DeviceContext& device_context);

}  // namespace warpfit::cuda
