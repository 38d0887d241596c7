// The shapes of the block kernel. `warpfit-tune` times the alternatives.
#include "kernels/gram/block_mma.cuh"

namespace warpfit::cuda {
namespace {

constexpr int kMinWholeGroups = kMaxWarpColumns / kGroupColumns + 2;
constexpr int kMaxEveryGroups = 17;  // Beyond it, only odd sizes are compiled.
constexpr int kMaxWholeGroups = 23;
constexpr int kMinPanelGroups = 9;
constexpr int kMaxPanelGroups = 15;  // 17 is faster near 256 features, but spills registers.

template <int kGroups>
using Whole = block::Shape<kGroups, false, (kGroups <= 14 ? 4 : 8), (kGroups <= 19 ? 8 : 4), 1, 8,
                           (kGroups <= 9 ? 2 : 1), (kGroups >= 17)>;

template <int kGroups>
using Panel = block::Shape<kGroups, true, 8, (kGroups <= 13 ? 8 : 4), 1, 8, 1, true>;

template <class Body>
auto with_panel(int groups, Body body) {
  return with_constant<kMinPanelGroups / 2, kMaxPanelGroups / 2 + 1>(
      groups / 2, [&]<int kHalf>() { return body(Panel<2 * kHalf + 1>{}); });
}

// The panel size that should finish first. A block's time goes by its tiles and its staging.
int panel_groups(const LaunchContext& queue, int groups) {
  const auto time = [&](int size) {
    const int team = block::team_size(static_cast<int>(divide_up(groups, size)));
    const Index slabs = block::slab_count(queue.multiprocessors, team);
    const Index waves = divide_up(slabs * team, queue.multiprocessors);
    return static_cast<double>(waves * size * (size + 4)) / static_cast<double>(slabs);
  };
  int best = kMinPanelGroups;
  for (int size = best + 2; size <= kMaxPanelGroups; size += 2) {
    const int shared_bytes =
        with_panel(size, []<class Shape>(Shape) { return Shape::kSharedBytes; });
    if (shared_bytes <= queue.shared_bytes && time(size) <= time(best)) best = size;
  }
  return best;
}

}  // namespace

GramLaunch<double> gram_block_mma(const LaunchContext& queue, const DeviceData& data,
                                  const double* shift, SqrtWeights sqrt_weights) {
  const int groups = group_count(data);
  return with_scalar(data.type, [&]<class T>(T) {
    // Weighted kernels are compiled only for odd sizes.
    const bool is_weighted = sqrt_weights.values != nullptr;
    const auto make_for_shape = [&]<class Shape>(Shape) {
      if constexpr (Shape::kPanelGroups % 2 == 1) {
        if (is_weighted)
          return block::make_launch<T, Shape, true>(queue, data, shift, sqrt_weights);
      }
      return block::make_launch<T, Shape>(queue, data, shift, {});
    };
    if (groups <= kMaxEveryGroups) {
      return with_constant<kMinWholeGroups, kMaxEveryGroups + 1>(
          is_weighted ? groups | 1 : groups,
          [&]<int kGroups>() { return make_for_shape(Whole<kGroups>{}); });
    }
    if (groups <= kMaxWholeGroups) {
      return with_constant<kMaxEveryGroups / 2 + 1, kMaxWholeGroups / 2 + 1>(
          groups / 2, [&]<int kHalf>() { return make_for_shape(Whole<2 * kHalf + 1>{}); });
    }
    return with_panel(panel_groups(queue, groups), make_for_shape);
  });
}

}  // namespace warpfit::cuda
