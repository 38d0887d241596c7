#include "runtime/access.hpp"

#include <cstring>

#include "runtime/fault.hpp"
#include "runtime/machine.hpp"

namespace warpfit::emulator {
namespace {

const char* name(Space space) {
  return space == Space::shared ? "shared" : space == Space::pinned ? "pinned" : "device";
}

const char* name(Access access) {
  return access == Access::write ? "write" : access == Access::atomic ? "atomic" : "read";
}

[[noreturn, gnu::cold]] void race(const Allocation& allocation, std::size_t word, Access access,
                                  const char* earlier, Stamp stamp) {
  fault("race in %s memory: %s at byte %zu of %zu, after a %s by %s", name(allocation.space),
        name(access), word * kWordBytes, allocation.bytes, earlier, describe(stamp).c_str());
}

void check_word(Allocation& allocation, std::size_t word, Access access) {
  Shadow& shadow = allocation.shadow[word];
  if (allocation.space == Space::shared && shadow.write.tick < now.block_start) shadow = {};
  const bool atomic = access == Access::atomic;
  const Stamp mine{now.tick, now.thread, false, atomic};

  const bool meets_write = concurrent(shadow.write);
  if (meets_write && !(atomic && shadow.write.atomic)) {
    race(allocation, word, access, "write", shadow.write);
  }
  if (shadow.write.tick == 0 && access != Access::write && allocation.space != Space::pinned) {
    if (access != Access::copy) {
      fault("%s of uninitialised %s memory at byte %zu of %zu", name(access),
            name(allocation.space), word * kWordBytes, allocation.bytes);
    }
    std::memset(allocation.start + word * kWordBytes, kPoison, kWordBytes);
  }

  if (allocation.space == Space::device && access != Access::write &&
      std::max(shadow.read.tick, shadow.write.tick) < now.operation_start) {
    state().counters.bytes_read += kWordBytes;
  }
  if (allocation.space == Space::device && (access == Access::write || atomic) &&
      shadow.write.tick < now.operation_start) {
    state().counters.bytes_written += kWordBytes;
  }
  // Of two concurrent accesses the older stamp stays: it is at least as far from any later one.
  const bool meets_read = concurrent(shadow.read);
  if (access == Access::write || atomic) {
    if (meets_read) race(allocation, word, access, atomic ? "plain access" : "read", shadow.read);
    // Other threads' atomics must follow a plain write too, so it lives on as a read.
    if (atomic && !shadow.write.atomic && shadow.write.tick > shadow.read.tick) {
      shadow.read = shadow.write;
    }
    if (!meets_write) shadow.write = mine;
    allocation.last_written = now.tick;
  } else if (meets_read) {
    shadow.read.several = true;
  } else {
    shadow.read = mine;
  }
}

}  // namespace

void check_within(Allocation& allocation, const void* address, std::size_t bytes, Access access) {
  const std::size_t offset = allocation.offset_of(address);
  if (offset > allocation.bytes || bytes > allocation.bytes - offset) {
    fault("%s out of bounds, or of freed memory: %zu bytes at byte %td of %zu in %s memory",
          name(access), bytes, static_cast<std::ptrdiff_t>(offset), allocation.bytes,
          name(allocation.space));
  }
  for (std::size_t word = offset / kWordBytes; word * kWordBytes < offset + bytes; ++word) {
    check_word(allocation, word, access);
  }
}

void check_global(const void* address, std::size_t bytes, Access access) {
  if (!in_cuda_address_space(address)) {
    fault("%s of pageable host memory, or far out of bounds, at %p", name(access), address);
  }
  Allocation* allocation = allocation_before(address);
  if (allocation == nullptr) fault("%s out of bounds, or of freed memory", name(access));
  check_within(*allocation, address, bytes, access);
  if (allocation->space == Space::device && allocation->device != now.operation->device) {
    fault("%s of device %d's memory from device %d", name(access), allocation->device,
          now.operation->device);
  }
}

}  // namespace warpfit::emulator
