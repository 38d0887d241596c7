// Running sums along a strip, as a tree of radix 32 laid over its chunks. Node n, counted from 1,
// ends up with the chunks that the lowest non-zero digit of n stands for. So the first n chunks are
// one node for each digit, and no sum has more than 32 terms at a level.
#pragma once

#include "math/batched/job.hpp"
#include "math/double_double.hpp"

namespace warpfit::many {

inline constexpr Index kRadix = 32;

WARPFIT_HOST_DEVICE inline void add_to(double& sum, double term) { sum += term; }
WARPFIT_HOST_DEVICE inline void add_to(TripleWordSum& sum, const TripleWordSum& term) {
  sum.add(term);
}

/// One chunk's part in the level whose nodes are `stride` apart, for every `step`-th of its sums
/// from `first` on. Levels run from a stride of 1 upwards.
template <class Sum>
WARPFIT_HOST_DEVICE inline void build_level(const Job& job, const Strip& strip, Index chunk,
                                            Index stride, int sums, int first, int step) {
  const Index place = chunk - strip.first_chunk;
  if ((place & (kRadix * stride - 1)) != 0) return;
  for (Index digit = 2; digit <= kRadix && place + digit * stride <= strip.chunks; ++digit) {
    Sum* node = reinterpret_cast<Sum*>(job.nodes) + (chunk + digit * stride - 1) * sums;
    for (int e = first; e < sums; e += step) add_to(node[e], node[e - stride * sums]);
  }
}

/// Calls visit(chunk) for the nodes that together hold a fit's whole chunks.
template <class Visit>
WARPFIT_HOST_DEVICE inline void for_each_node(const Job& job, const Reach& rows, Visit visit) {
  for (int side = 0; side < 2; ++side) {
    const bool tail = side == 1;
    Index count = (tail ? rows.gap_end - rows.pivot : rows.pivot - rows.gap) >> job.chunk_bits;
    if (count == 0) continue;
    const Strip& strip = job.strips[last_at_most(job.strip_count, Strip::key_of(rows.pivot, tail),
                                                 [&job](Index s) { return job.strips[s].key; })];
    for (Index digit = kRadix - 1; count > 0; count &= ~digit, digit *= kRadix) {
      if ((count & digit) != 0) visit(strip.first_chunk + count - 1);
    }
  }
}

}  // namespace warpfit::many
