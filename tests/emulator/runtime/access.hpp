// Checks the running operation's memory accesses: bounds, initialisation and races.
#pragma once

#include <cstddef>

#include "runtime/memory.hpp"

namespace warpfit::emulator {

enum class Access {
  read,
  write,
  atomic,
  copy,  ///< A read that may meet unwritten words, which it turns into NaN.
};

/// An access to device or pinned memory; anything else is a fault.
void check_global(const void* address, std::size_t bytes, Access access);

/// An access that starts within, or out of the bounds of, `allocation`.
void check_within(Allocation& allocation, const void* address, std::size_t bytes, Access access);

}  // namespace warpfit::emulator
