#include "runtime/machine.hpp"

#include <cstdlib>
#include <string>

#include "runtime/fault.hpp"

namespace warpfit::emulator {
Machine machine_from_environment() {
  Machine machine;
  machine.driver = std::getenv("WARPFIT_EMULATOR_NO_DRIVER") == nullptr;
  if (const char* bytes = std::getenv("WARPFIT_EMULATOR_MEMORY")) {
    machine.memory_bytes = std::stoull(bytes);
  }
  return machine;
}

// Like all of the emulator's state it is never destroyed, so static objects may hold GPU memory.
State& state() {
  static State& instance = *new State;
  return instance;
}

Limits limits() {
  constexpr std::size_t kKiB = 1024;
  const int capability = state().machine.compute_capability;
  switch (capability) {
    case 61:
      return {48 * kKiB, 96 * kKiB, 2048, 32};
    case 75:
      return {64 * kKiB, 64 * kKiB, 1024, 16};
    case 80:
      return {163 * kKiB, 164 * kKiB, 2048, 32};
    case 86:
      return {99 * kKiB, 100 * kKiB, 1536, 16};
    case 89:
    case 120:
      return {99 * kKiB, 100 * kKiB, 1536, 24};
    case 90:
    case 100:
      return {227 * kKiB, 228 * kKiB, 2048, 32};
    default:
      fault("compute capability %d is not emulated", capability);
  }
}

void configure(const Machine& machine) {
  const std::scoped_lock lock(state().mutex);
  state().machine = machine;
  state().counters = {};
  state().calls_to_failure = state().allocations_to_failure = 0;
  state().poisoned = false;
  state().initialized_devices.clear();
  current_device = 0;
  last_error = cudaSuccess;
}

void fail_call(std::int64_t nth, Failure failure) {
  const std::scoped_lock lock(state().mutex);
  state().calls_to_failure = nth;
  state().failure = failure;
}

void fail_allocation(std::int64_t nth) {
  const std::scoped_lock lock(state().mutex);
  state().allocations_to_failure = nth;
}

bool failure_pending() {
  const std::scoped_lock lock(state().mutex);
  return state().plans_failure();
}

std::string failed_call() {
  const std::scoped_lock lock(state().mutex);
  return state().failed_call;
}

Counters counters() {
  const std::scoped_lock lock(state().mutex);
  return state().counters;
}

void reset_counters() {
  const std::scoped_lock lock(state().mutex);
  state().counters = {};
}

bool has_context(int device) {
  const std::scoped_lock lock(state().mutex);
  return state().initialized_devices.contains(device);
}

Resources live_resources() {
  const std::scoped_lock lock(state().mutex);
  return state().live;
}

}  // namespace warpfit::emulator
