#pragma once

#include <memory>

#include "backend/row_passes.hpp"
#include "cuda/device_context.hpp"

namespace warpfit::cuda {

std::unique_ptr<RowPasses> make_row_passes(DeviceContext& device_context);

}  // namespace warpfit::cuda
