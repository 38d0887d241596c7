#pragma once

#include <span>

#include "runtime/block.hpp"

namespace warpfit::emulator {

/// Carries out each __syncwarp, shuffle and mma whose lanes have all arrived, and releases them.
/// False if no lane waits at one; a fault if some do and none can go on.
bool complete_collectives(std::span<Thread> warp);

}  // namespace warpfit::emulator
