// One thread's share of the CPU ceilings, in the widest instructions that the CPU has.
#pragma once

#include <cstddef>

namespace warpfit::bench {

/// Reads `count` values, a multiple of kReadStep.
void read_values(const double* values, std::size_t count);
inline constexpr std::size_t kReadStep = 1024;

/// Runs independent multiply-adds on registers, and returns the flops done.
double multiply_add(std::size_t steps);

}  // namespace warpfit::bench
