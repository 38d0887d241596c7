#include "kernels/gram/per_thread.cuh"
#include "kernels/gram/warp_mma.cuh"
#include "tune/tuner.hpp"

namespace warpfit::bench {
namespace {

// kBytes is what a thread loads of each column at a time.
template <int kColumns, int kBytes, int kBlocks, bool kOverlap>
void thin(Candidates& all) {
  add_candidate(all, "thin", {kColumns, kBytes, kBlocks, kOverlap}, kColumns - 1, []<class T>(T) {
    return cuda::per_thread::make_launch<T, kColumns, kBytes / sizeof(T), kBlocks, kOverlap>;
  });
}

template <int kGroups, int kSteps, int kDepth, int kBlocks, bool kOverlap, bool kAligned>
void warp(Candidates& all) {
  add_candidate(
      all, "warp", {kGroups, kSteps, kDepth, kBlocks, kOverlap, kAligned}, 8 * (kGroups - 1),
      []<class T>(T) {
        return cuda::warp::make_launch<T, kGroups, kSteps, kDepth, kBlocks, kOverlap, kAligned>;
      });
}

template <int kGroups, int kSteps, int kBlocks, bool kOverlap>
void warp_each_way(Candidates& all) {
  warp<kGroups, kSteps, 1, kBlocks, kOverlap, false>(all);
  warp<kGroups, kSteps, 1, kBlocks, kOverlap, true>(all);
  warp<kGroups, kSteps, 2, kBlocks, kOverlap, true>(all);
}

}  // namespace

void add_narrow_candidates(Candidates& all) {
  thin<6, 32, 2, false>(all);
  if constexpr (kEveryCandidate) {
    thin<6, 16, 3, true>(all);
    thin<8, 32, 2, false>(all);
    thin<8, 16, 2, true>(all);
    thin<9, 24, 2, false>(all);
    thin<9, 16, 2, true>(all);
    thin<9, 32, 2, false>(all);
    warp_each_way<2, 8, 6, false>(all);
    warp_each_way<2, 16, 4, false>(all);
    warp_each_way<2, 8, 4, true>(all);
    warp_each_way<3, 8, 4, false>(all);
    warp_each_way<3, 4, 4, true>(all);
    warp_each_way<3, 8, 3, true>(all);
    warp_each_way<4, 8, 3, false>(all);
    warp_each_way<4, 4, 3, true>(all);
    warp_each_way<5, 4, 3, false>(all);
    warp_each_way<5, 8, 3, false>(all);
    warp_each_way<5, 4, 2, true>(all);
    warp_each_way<5, 8, 2, true>(all);
    warp_each_way<6, 8, 2, false>(all);
    warp_each_way<6, 4, 2, true>(all);
    warp_each_way<7, 4, 2, false>(all);
    warp<7, 8, 1, 2, false, false>(all);
    warp<7, 4, 1, 2, true, false>(all);
    warp<8, 4, 1, 2, false, false>(all);
  }
}

}  // namespace warpfit::bench
