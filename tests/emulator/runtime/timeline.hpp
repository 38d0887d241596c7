// Decides whether two memory accesses could overlap in time on a real GPU.
//
// The emulator runs one operation, one block and one warp at a time, and a counter ticks at each
// start and each barrier. So the tick of an earlier access says how far away it was.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace warpfit::emulator {

inline constexpr unsigned kLanes = 32;

using Tick = std::uint64_t;

/// A vector clock: for each stream, how many of its operations are known to be complete.
using Clock = std::map<int, std::int64_t>;

void merge(Clock& into, const Clock& other);

/// The place of a kernel, copy or library call among the streams.
struct Operation {
  const char* name = "";
  int device = 0;
  int stream = 0;
  Clock clock;        ///< Includes the operation itself.
  Tick enqueued = 0;  ///< Work runs only when the host waits for it, so all earlier work precedes.

  bool complete_at(const Clock& other) const;
};

/// Who last read, or wrote, a word. Tick 0 means nobody.
struct Stamp {
  Tick tick : 52;
  Tick thread : 10;
  Tick several : 1;  ///< Other threads read it too.
  Tick atomic : 1;
};

struct Now {
  const Operation* operation = nullptr;
  bool in_thread = false;  ///< Of a kernel, as opposed to a copy or the scheduler.
  unsigned thread = 0;
  Tick tick = 0;
  Tick operation_start = 0;
  Tick block_start = 0;
  Tick last_barrier = 0;
  Tick last_warp_sync[kLanes][kLanes] = {};  ///< Between two lanes of the running warp.
};

inline constinit Now now;

void begin_operation(const Operation& operation);
void end_operation();
void begin_block();
void pass_block_barrier();
void pass_warp_barrier(unsigned mask);

/// Call when no work is queued: what has run then precedes everything to come.
void forget_operations();

/// Whether streams and events put the operation that ran at `tick` before the running one.
bool ordered_by_streams(Tick tick);

/// Whether nothing orders the stamped access before one by the running thread.
inline bool concurrent(Stamp stamp) {
  const Tick tick = stamp.tick;
  if (tick < now.operation_start) {
    return tick > now.operation->enqueued && !ordered_by_streams(tick);
  }
  if (tick < now.block_start) return true;
  if (tick < now.last_barrier) return false;
  if (stamp.thread / kLanes != now.thread / kLanes) return true;
  if (stamp.thread == now.thread && !stamp.several) return false;
  return tick >= now.last_warp_sync[now.thread % kLanes][stamp.thread % kLanes];
}

/// Names the author of a concurrent access.
std::string describe(Stamp stamp);

}  // namespace warpfit::emulator
