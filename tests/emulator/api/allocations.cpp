// Allocating, freeing and identifying memory.
#include <cuda_runtime_api.h>

#include <algorithm>

#include "api/call.hpp"
#include "runtime/fault.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue.hpp"

using namespace warpfit::emulator;

namespace {

constexpr std::size_t kMaxPinnedBytes = std::size_t{64} << 30;

std::size_t free_bytes() {
  const std::size_t total = state().machine.memory_bytes;
  return total - std::min(total, bytes_in_use(current_device));
}

void count_live(const Allocation& allocation, std::int64_t change) {
  Resources& live = state().live;
  if (allocation.space == Space::pinned) {
    live.pinned_allocations += change;
  } else {
    live.device_allocations += change;
    live.device_bytes += change * static_cast<std::int64_t>(allocation.bytes);
  }
}

cudaError_t allocate_in(Space space, void** pointer, std::size_t bytes) {
  if (const cudaError_t error = reject_during_capture()) return error;
  state().initialized_devices.insert(current_device);
  const bool pinned = space == Space::pinned;
  if (is_due(state().allocations_to_failure) || bytes > (pinned ? kMaxPinnedBytes : free_bytes())) {
    return cudaErrorMemoryAllocation;
  }
  *pointer = nullptr;
  if (bytes == 0) return cudaSuccess;
  const Allocation& allocation = allocate(bytes, space, current_device);
  ++(pinned ? state().counters.pinned_allocations : state().counters.device_allocations);
  count_live(allocation, 1);
  *pointer = allocation.start;
  return cudaSuccess;
}

cudaError_t free_in(Space space, void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  Allocation* allocation = allocation_at(pointer);
  if (allocation == nullptr || allocation->start != pointer || allocation->space != space) {
    fault("free of %p, which is not a live allocation of that kind", pointer);
  }
  if (space == Space::device && allocation->device != current_device) {
    fault("free of device %d's memory while device %d is current", allocation->device,
          current_device);
  }
  if (const cudaError_t error = reject_during_capture()) return error;
  wait_for_device(allocation->device);
  count_live(*allocation, -1);
  release(*allocation);
  return cudaSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return runtime_call(__func__, [&] { return allocate_in(Space::device, pointer, bytes); });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return runtime_call(__func__, [&] { return allocate_in(Space::pinned, pointer, bytes); });
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return runtime_call(__func__, [&] { return allocate_in(Space::pinned, pointer, bytes); });
}

cudaError_t cudaFree(void* pointer) {
  return runtime_call(__func__, [&] { return free_in(Space::device, pointer); }, CallKind::release);
}

cudaError_t cudaFreeHost(void* pointer) {
  return runtime_call(__func__, [&] { return free_in(Space::pinned, pointer); }, CallKind::release);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return runtime_call(__func__, [&] {
    *free = free_bytes();
    *total = state().machine.memory_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return runtime_call(__func__, [&] {
    void* address = const_cast<void*>(pointer);
    const Allocation* allocation = allocation_at(pointer);
    if (allocation == nullptr) {
      *attributes = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, address};
    } else if (allocation->space == Space::pinned) {
      *attributes = {cudaMemoryTypeHost, allocation->device, address, address};
    } else {
      *attributes = {cudaMemoryTypeDevice, allocation->device, address, nullptr};
    }
    return cudaSuccess;
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
