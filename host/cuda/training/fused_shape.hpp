#pragma once

#include <optional>

#include "cuda/training/parameter_layout.hpp"
#include "kernels/training/fused_network.hpp"

namespace warpfit::cuda::training {

/// The best way to fit a network into a block's shared memory, if there is one. The layout has
/// packs of 16 bytes. A block that keeps its model for many steps is `resident`.
std::optional<FusedShape> fit_to_block(const LaunchContext& queue, const ParameterLayout& layout,
                                       Index value_bytes, bool resident, int moments = 0);

}  // namespace warpfit::cuda::training
