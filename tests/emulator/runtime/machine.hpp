// The machine's settings, counters and planned failures.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <mutex>
#include <set>

#include "control.hpp"

namespace warpfit::emulator {

Machine machine_from_environment();

struct State {
  std::mutex mutex;  ///< Guards the whole emulator.
  Machine machine = machine_from_environment();
  Counters counters;
  Resources live;
  std::set<int> initialized_devices;  ///< Those with a primary context.
  std::int64_t calls_to_failure = 0;  ///< 0 if none is planned.
  std::int64_t allocations_to_failure = 0;
  Failure failure = Failure::once;
  const char* failed_call = "";
  bool poisoned = false;  ///< By a sticky failure.

  bool plans_failure() const { return calls_to_failure > 0 || allocations_to_failure > 0; }
};

State& state();

inline thread_local int current_device = 0;
inline thread_local cudaError_t last_error = cudaSuccess;

/// Counts a planned failure down; true when its turn has come.
inline bool is_due(std::int64_t& countdown) {
  if (countdown <= 0) return false;
  return --countdown == 0;
}

inline constexpr std::size_t kDefaultSharedBytes = std::size_t{48} << 10;
inline constexpr std::size_t kMaxPitch = (std::size_t{1} << 31) - 1;

/// What depends on the compute capability.
struct Limits {
  std::size_t shared_per_block;  ///< For a kernel that opts in.
  std::size_t shared_per_multiprocessor;
  int threads_per_multiprocessor;
  int blocks_per_multiprocessor;
};

Limits limits();

}  // namespace warpfit::emulator
