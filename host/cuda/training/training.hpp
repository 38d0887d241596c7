#pragma once

#include <memory>

#include "backend/training.hpp"
#include "cuda/device_context.hpp"

namespace warpfit::cuda {

std::unique_ptr<TrainingBackend> make_training(DeviceContext& device_context);

}  // namespace warpfit::cuda
