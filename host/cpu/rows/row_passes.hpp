#pragma once

#include <memory>

#include "backend/row_passes.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

std::unique_ptr<RowPasses> make_row_passes(CpuContext& cpu_context);

}  // namespace warpfit::cpu
