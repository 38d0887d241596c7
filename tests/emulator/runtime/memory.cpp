#include "runtime/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "runtime/block.hpp"
#include "runtime/fault.hpp"

namespace warpfit::emulator {
namespace {

constexpr std::size_t kArenaBytes = std::size_t{1} << 43;
constexpr std::size_t kSlotBytes = std::size_t{1}
                                   << 21;  // Allocations lie at least this far apart.
constexpr std::size_t kAlignment = 256;
constexpr std::size_t kPoisonedPinnedBytes = std::size_t{1} << 20;
constexpr std::size_t kSignalStackBytes = std::size_t{1} << 18;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
constexpr int kLazyPages = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

std::size_t slot_bytes(std::size_t bytes) { return (bytes / kSlotBytes + 2) * kSlotBytes; }
std::size_t shadow_bytes(std::size_t bytes) { return (bytes / kWordBytes + 1) * sizeof(Shadow); }

void explain_segmentation_fault(int signal, siginfo_t* info, void* /*context*/) {
  if (running_thread != nullptr) fault("stack overflow or wild access");
  if (in_cuda_address_space(info->si_addr)) {
    fault(allocation_at(info->si_addr) != nullptr ? "the host touched device memory"
                                                  : "the host touched freed or unallocated memory");
  }
  std::signal(signal, SIG_DFL);  // Not ours: the instruction runs again, and crashes as usual.
}

struct Arena {
  std::byte* start = map_pages(kArenaBytes, PROT_NONE);
  std::size_t used = kSlotBytes;
  std::map<const void*, Allocation> allocations;

  Arena() {
    const stack_t stack{map_pages(kSignalStackBytes, kReadWrite), 0, kSignalStackBytes};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = explain_segmentation_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, nullptr);
  }
};

Arena& arena() {
  static Arena& instance = *new Arena;
  return instance;
}

void protect(const Allocation& allocation, int protection) {
  mprotect(allocation.start - kAlignment, kAlignment + allocation.bytes, protection);
}

void protect_device_memory(int protection) {
  for (const auto& [start, allocation] : arena().allocations) {
    if (allocation.space == Space::device) protect(allocation, protection);
  }
}

}  // namespace

std::byte* map_pages(std::size_t bytes, int protection) {
  void* pages = mmap(nullptr, bytes, protection, kLazyPages, -1, 0);
  if (pages == MAP_FAILED) fault("cannot reserve %zu bytes of address space", bytes);
  return static_cast<std::byte*>(pages);
}

Allocation& allocate(std::size_t bytes, Space space, int device) {
  std::byte* start = arena().start + arena().used + kAlignment;
  arena().used += slot_bytes(bytes);
  if (arena().used > kArenaBytes) fault("the emulator's address space is used up");
  auto* shadow = reinterpret_cast<Shadow*>(map_pages(shadow_bytes(bytes), kReadWrite));
  Allocation& allocation = arena().allocations[start] = {start, bytes, space, device, shadow};
  if (space == Space::pinned) {
    // The host's stores go unseen, so here poison takes the place of the initialisation check.
    protect(allocation, kReadWrite);
    std::memset(start, kPoison, std::min(bytes, kPoisonedPinnedBytes));
  }
  return allocation;
}

void release(Allocation& allocation) {
  munmap(allocation.shadow, shadow_bytes(allocation.bytes));
  std::byte* start = allocation.start;
  if (mmap(start - kAlignment, slot_bytes(allocation.bytes), PROT_NONE, kLazyPages | MAP_FIXED, -1,
           0) == MAP_FAILED) {
    fault("cannot give back an allocation's pages");
  }
  arena().allocations.erase(start);
}

Allocation* allocation_before(const void* address) {
  auto after = arena().allocations.upper_bound(address);
  return after == arena().allocations.begin() ? nullptr : &(--after)->second;
}

Allocation* allocation_at(const void* address) {
  Allocation* before = allocation_before(address);
  return before != nullptr && before->offset_of(address) < before->bytes ? before : nullptr;
}

bool in_cuda_address_space(const void* address) {
  return Allocation{arena().start}.offset_of(address) < kArenaBytes;
}

std::size_t bytes_in_use(int device) {
  std::size_t bytes = 0;
  for (const auto& [start, allocation] : arena().allocations) {
    if (allocation.space == Space::device && allocation.device == device) bytes += allocation.bytes;
  }
  return bytes;
}

DeviceMemoryAccess::DeviceMemoryAccess() { protect_device_memory(kReadWrite); }
DeviceMemoryAccess::~DeviceMemoryAccess() { protect_device_memory(PROT_NONE); }

}  // namespace warpfit::emulator
