#include "runtime/timeline.hpp"

#include <algorithm>
#include <vector>

namespace warpfit::emulator {
namespace {

struct PastOperation {
  Operation operation;
  Tick first = 0;
  Tick last = 0;
};

std::vector<PastOperation>& history() {
  static auto& operations = *new std::vector<PastOperation>;
  return operations;
}

const PastOperation& operation_at(Tick tick) {
  return *std::ranges::lower_bound(history(), tick, {}, &PastOperation::last);
}

// The last answer of ordered_by_streams: neighbouring words mostly share their author.
const PastOperation* known_to_precede = nullptr;

}  // namespace

void merge(Clock& into, const Clock& other) {
  for (const auto& [stream, count] : other) into[stream] = std::max(into[stream], count);
}

bool Operation::complete_at(const Clock& other) const {
  const auto known = other.find(stream);
  return known != other.end() && known->second >= clock.at(stream);
}

void begin_operation(const Operation& operation) {
  now.operation = &operation;
  now.thread = 0;
  begin_block();
  now.operation_start = now.tick;
  known_to_precede = nullptr;
}

void end_operation() {
  history().push_back({*now.operation, now.operation_start, now.tick});
  now.operation = nullptr;
}

void begin_block() { now.block_start = now.last_barrier = ++now.tick; }

void pass_block_barrier() { now.last_barrier = ++now.tick; }

void pass_warp_barrier(unsigned mask) {
  ++now.tick;
  for (unsigned a = 0; a < kLanes; ++a) {
    for (unsigned b = 0; b < kLanes; ++b) {
      if (((mask >> a) & (mask >> b) & 1U) != 0) now.last_warp_sync[a][b] = now.tick;
    }
  }
}

void forget_operations() { history().clear(); }

bool ordered_by_streams(Tick tick) {
  if (known_to_precede != nullptr && known_to_precede->first <= tick &&
      tick <= known_to_precede->last) {
    return true;
  }
  const PastOperation& past = operation_at(tick);
  if (!past.operation.complete_at(now.operation->clock)) return false;
  known_to_precede = &past;
  return true;
}

std::string describe(Stamp stamp) {
  if (stamp.tick < now.operation_start) {
    return std::string(operation_at(stamp.tick).operation.name) + " on another stream";
  }
  const std::string thread = "thread " + std::to_string(stamp.thread);
  if (stamp.tick < now.block_start) return thread + " of another block";
  return stamp.several ? thread + " and others" : thread;
}

}  // namespace warpfit::emulator
