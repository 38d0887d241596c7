// How the block kernel shares tiles among its warps, all at compile time.
#pragma once

#include "kernels/gram/mma_tiles.cuh"

namespace warpfit::cuda::block {

struct TileLists {
  TileList triangles;
  TileList square;
};

constexpr TileLists tile_lists(int panel_groups, bool panelled) {
  TileLists lists;
  lists.triangles.add_triangle(0, panel_groups);
  if (panelled) {
    lists.triangles.add_triangle(panel_groups, panel_groups);
    lists.square.add_square(panel_groups);
  }
  lists.triangles.sort_for_reuse();
  lists.square.sort_for_reuse();
  return lists;
}

/// The tiles [first, end) of a list.
struct Share {
  int first;
  int end;
};

/// Warps w and w + 4 share a tensor core, so they take neighbouring shares, whose sum is even.
WARPFIT_HOST_DEVICE constexpr Share share_of(int role, int roles, int tiles) {
  const int share = roles > 4 ? role % 4 * (roles / 4) + role / 4 : role;
  return {share * tiles / roles, (share + 1) * tiles / roles};
}

template <int kPanelGroupsIn, bool kPanelledIn, int kRolesIn, int kStepsIn, int kDepthIn,
          int kWarpsIn, int kBlocksIn, bool kStaggerIn>
struct Shape {
  static constexpr int kPanelGroups = kPanelGroupsIn;
  static constexpr bool kPanelled = kPanelledIn;
  static constexpr int kRoles = kRolesIn;  // Warps with different tiles; the rest split the rows.
  static constexpr int kSteps = kStepsIn;  // Fragments of each group in a stage.
  static constexpr int kDepth = kDepthIn;  // Fragments in an instruction.
  static constexpr int kWarps = kWarpsIn;
  static constexpr int kBlocks = kBlocksIn;  // On a multiprocessor.
  static constexpr bool kStagger = kStaggerIn;

  static constexpr int kGroups = kPanelled ? 2 * kPanelGroups : kPanelGroups;
  static constexpr int kTeams = kWarps / kRoles;
  static_assert(kSteps % (kTeams * kDepth) == 0);
  static constexpr int kStageRows = kSteps * kFragmentRows;
  static constexpr int kStageValues = kSteps * kGroups * kWarpSize;
  static constexpr int kSharedBytes = 2 * (kStageValues + kStageRows) * int{sizeof(double)};

  static constexpr TileLists kLists = tile_lists(kPanelGroups, kPanelled);
  static constexpr int kTilesPerWarp = divide_up(kLists.triangles.count, kRoles);
  static constexpr int kJobs = kPanelled ? 2 * kRoles : kRoles;

  /// Jobs below kRoles share the triangles, and the others the square.
  static constexpr TileList tiles_of(int job) {
    const TileList& all = job < kRoles ? kLists.triangles : kLists.square;
    const Share share = share_of(job % kRoles, kRoles, all.count);
    TileList mine;
    for (int i = share.first; i < share.end; ++i) mine.tiles[mine.count++] = all.tiles[i];
    return mine;
  }
};

template <class Shape, int kJob>
inline constexpr TileList kJobTiles = Shape::tiles_of(kJob);

}  // namespace warpfit::cuda::block
