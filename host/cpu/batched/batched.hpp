#pragma once

#include <memory>

#include "backend/batched.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

std::unique_ptr<BatchedBackend> make_batched_backend(CpuContext& cpu_context);

}  // namespace warpfit::cpu
