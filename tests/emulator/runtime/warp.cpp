// Warp collectives. Only __syncwarp orders memory: shuffles and mma promise no such thing.
#include "runtime/warp.hpp"

#include <cmath>

#include "runtime/fault.hpp"
#include "runtime/machine.hpp"

namespace warpfit::emulator {
namespace {

bool named(unsigned mask, std::size_t lane) { return ((mask >> lane) & 1U) != 0; }

bool at_collective(const Thread& thread) {
  return thread.waiting == Waiting::sync_warp || thread.waiting == Waiting::shuffle ||
         thread.waiting == Waiting::mma;
}

/// The lanes that wait together with `first`, or none while one that its mask names is elsewhere.
unsigned arrived_with(const Thread& first, std::span<const Thread> warp) {
  unsigned arrived = 0;
  for (std::size_t lane = 0; lane < warp.size(); ++lane) {
    if (!named(first.mask, lane) || warp[lane].waiting == Waiting::finished) continue;
    if (warp[lane].waiting != first.waiting || warp[lane].mask != first.mask) return 0;
    arrived |= 1U << lane;
  }
  return arrived;
}

void exchange_values(std::span<Thread> warp, unsigned lanes) {
  for (std::size_t lane = 0; lane < warp.size(); ++lane) {
    if (!named(lanes, lane)) continue;
    const int source = warp[lane].source;
    warp[lane].received = named(lanes, source) ? warp[source].offered : ~std::uint64_t{0};
  }
}

// The fragments of SM90_16x8x4_F64F64F64F64_TN in CUTLASS's mma_traits_sm90.hpp. Lane 4g + t holds
// A[g + 8i][t] as value i, B[t][g], and C[g + 8i][2t + j] as value 2i + j.
void multiply_fragments(std::span<Thread> warp, unsigned lanes) {
  if (lanes != ~0U) fault("an mma needs all 32 lanes, but has %#010x", lanes);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (std::size_t value = 0; value < 4; ++value) {
      const std::size_t column = 2 * (lane % 4) + value % 2;
      double& sum = warp[lane].c[value];
      for (std::size_t k = 0; k < 4; ++k) {
        sum = std::fma(warp[lane / 4 * 4 + k].a[value / 2], warp[4 * column + k].b, sum);
      }
    }
  }
}

void join(Waiting collective, unsigned mask) {
  if (!named(mask, lane())) fault("the mask %#010x leaves out the calling lane", mask);
  running_thread->mask = mask;
  wait_at(collective);
}

}  // namespace

bool complete_collectives(std::span<Thread> warp) {
  bool released = false;
  const Thread* stuck = nullptr;
  for (const Thread& first : warp) {
    if (!at_collective(first)) continue;
    const unsigned lanes = arrived_with(first, warp);
    if (lanes == 0) {
      stuck = &first;
      continue;
    }
    if (first.waiting == Waiting::sync_warp) pass_warp_barrier(lanes);
    if (first.waiting == Waiting::shuffle) exchange_values(warp, lanes);
    if (first.waiting == Waiting::mma) multiply_fragments(warp, lanes);
    for (std::size_t lane = 0; lane < warp.size(); ++lane) {
      if (named(lanes, lane)) warp[lane].waiting = Waiting::no;
    }
    released = true;
  }
  if (stuck != nullptr && !released) {
    fault("divergent warp: thread %u waits for lanes of the mask %#010x that never arrive",
          stuck->index.x, stuck->mask);
  }
  return released;
}

int lane() { return static_cast<int>(now.thread % kLanes); }

void sync_warp(unsigned mask) { join(Waiting::sync_warp, mask); }

std::uint64_t shuffle(unsigned mask, std::uint64_t bits, int source) {
  running_thread->offered = bits;
  running_thread->source = source;
  join(Waiting::shuffle, mask);
  return running_thread->received;
}

void mma_m16n8k4(double (&c)[4], double a_top, double a_bottom, double b) {
  const int capability = state().machine.compute_capability;
  if (capability < 80) fault("an mma on float64 needs sm_80, not sm_%d", capability);
  running_thread->a = {a_top, a_bottom};
  running_thread->b = b;
  running_thread->c = c;
  join(Waiting::mma, ~0U);
}

}  // namespace warpfit::emulator
