#pragma once

#include <memory>

#include "backend/training.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

std::unique_ptr<TrainingBackend> make_training(CpuContext& cpu_context);

}  // namespace warpfit::cpu
