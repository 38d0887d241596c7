// Device and pinned allocations, each with a shadow that records who touched each word.
// Pages of both come into being when first touched, so a huge sparse allocation is cheap.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/timeline.hpp"

namespace warpfit::emulator {

inline constexpr std::size_t kWordBytes = 4;

/// Bytes of this value make a NaN of either width.
inline constexpr int kPoison = 0xff;

struct Shadow {
  Stamp write;
  Stamp read;
};

enum class Space { device, pinned, shared };

struct Allocation {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  Space space = Space::device;
  int device = 0;
  Shadow* shadow = nullptr;  ///< One for each word.
  Tick last_written = 0;     ///< By a kernel or a copy.

  std::size_t offset_of(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start);
  }
};

/// Zeroed address space, which costs nothing until it is touched.
std::byte* map_pages(std::size_t bytes, int protection);

/// Aligned to 256 bytes and no more. Addresses are never used twice.
Allocation& allocate(std::size_t bytes, Space space, int device);
void release(Allocation& allocation);

/// The live allocation that holds `address`, or null.
Allocation* allocation_at(const void* address);

/// The last live allocation that starts at or before `address`, or null.
Allocation* allocation_before(const void* address);

/// Whether `address` lies in, between or in place of device and pinned allocations.
bool in_cuda_address_space(const void* address);

std::size_t bytes_in_use(int device);

/// Device memory is readable only while one of these lives.
class DeviceMemoryAccess {
 public:
  DeviceMemoryAccess();
  ~DeviceMemoryAccess();
  DeviceMemoryAccess(const DeviceMemoryAccess&) = delete;
  DeviceMemoryAccess& operator=(const DeviceMemoryAccess&) = delete;
};

}  // namespace warpfit::emulator
