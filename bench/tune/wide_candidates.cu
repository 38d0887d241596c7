#include "kernels/gram/block_mma.cuh"
#include "tune/tuner.hpp"

namespace warpfit::bench {
namespace {

template <int kGroups, bool kPanelled, int kRoles, int kSteps, int kDepth, int kWarps, int kBlocks,
          bool kStagger>
void block(Candidates& all, std::initializer_list<int> widths) {
  using Shape =
      cuda::block::Shape<kGroups, kPanelled, kRoles, kSteps, kDepth, kWarps, kBlocks, kStagger>;
  for (const int features : widths) {
    add_candidate(all, "block",
                  {kGroups, kPanelled, kRoles, kSteps, kDepth, kWarps, kBlocks, kStagger}, features,
                  []<class T>(T) {
                    return [](const auto&... arguments) {
                      return cuda::block::make_launch<T, Shape>(arguments..., {});
                    };
                  });
  }
}

}  // namespace

void add_wide_candidates(Candidates& all) {
  block<9, false, 4, 8, 1, 8, 2, false>(all, {64});
  if constexpr (kEveryCandidate) {
    block<9, false, 2, 16, 1, 8, 1, true>(all, {64});
    block<9, false, 2, 16, 1, 8, 1, false>(all, {64});
    block<9, false, 2, 16, 2, 8, 1, false>(all, {64});
    block<9, false, 2, 8, 1, 4, 2, false>(all, {64});
    block<9, false, 2, 4, 1, 4, 3, false>(all, {64});
    block<9, false, 4, 8, 1, 4, 3, false>(all, {64});
    block<8, false, 2, 8, 1, 4, 2, false>(all, {56});
    block<8, false, 4, 8, 1, 8, 2, false>(all, {56});
    block<13, false, 4, 8, 1, 8, 1, true>(all, {96});
    block<13, false, 4, 8, 1, 8, 1, false>(all, {96});
    block<13, false, 4, 8, 1, 4, 2, false>(all, {96});
    block<13, false, 4, 4, 1, 4, 2, false>(all, {96});
    block<13, false, 8, 8, 1, 8, 2, false>(all, {96});
    block<17, false, 8, 8, 1, 8, 1, true>(all, {128});
    block<17, false, 8, 8, 1, 8, 1, false>(all, {128});
    block<17, false, 8, 8, 2, 8, 1, true>(all, {128});
    block<17, false, 8, 8, 4, 8, 1, false>(all, {128});
    block<17, false, 4, 8, 1, 8, 1, true>(all, {128});
    block<17, false, 4, 8, 1, 8, 1, false>(all, {128});
    block<17, false, 4, 4, 1, 4, 2, false>(all, {128});
    block<17, false, 16, 8, 1, 16, 1, true>(all, {128});
    block<11, true, 8, 8, 1, 8, 1, true>(all, {256, 512});
    block<13, true, 8, 4, 1, 8, 1, true>(all, {200, 512});
    block<13, true, 8, 8, 1, 8, 1, true>(all, {200, 512, 1024});
    block<13, true, 8, 8, 1, 8, 1, false>(all, {200, 512});
    block<13, true, 8, 8, 2, 8, 1, true>(all, {200, 512});
    block<15, true, 8, 4, 1, 8, 1, true>(all, {1024});
    block<15, true, 8, 8, 1, 8, 1, true>(all, {1024});
    block<17, true, 8, 4, 1, 8, 1, true>(all, {256, 512, 1024});
    block<17, true, 8, 4, 1, 8, 1, false>(all, {256, 512});
  }
}

}  // namespace warpfit::bench
