#pragma once

#include <cstddef>
#include <span>

#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// Writes a small table of 8-byte words to device memory, in stream order. The words travel as
/// kernel arguments: the source is free at once, nothing waits, and a graph can capture it.
cudaError_t store_words(const LaunchContext& queue, std::span<const std::byte> words,
                        void* destination);

}  // namespace warpfit::cuda
