// The shapes of the warp kernel. `warpfit-tune` times the alternatives.
#include "kernels/gram/warp_mma.cuh"

#include <array>

namespace warpfit::cuda {

bool has_tensor_cores(int compute_capability) {
  constexpr int kCompiledFor[] = {__CUDA_ARCH_LIST__};
  return std::ranges::any_of(
      kCompiledFor, [=](int target) { return target >= 800 && target <= 10 * compute_capability; });
}

GramLaunch<double> gram_warp_mma(const LaunchContext& queue, const DeviceData& data,
                                 const double* shift) {
  return with_scalar(data.type, [&]<class T>(T) {
    return with_constant<2, kMaxWarpColumns / kGroupColumns + 2>(
        group_count(data), [&]<int kGroups>() {
          constexpr int kBlocks = std::array{sizeof(T) == 4 ? 6 : 4, 4, 3, 3, 2, 2}[kGroups - 2];
          constexpr int kSteps = kGroups <= (sizeof(T) == 4 ? 5 : 3) ? 8 : 4;
          if (data.weights.cols > 0) {
            constexpr int kWeightedBlocks = std::array{4, 3, 3, 2, 2, 2}[kGroups - 2];
            constexpr int kWeightedSteps =
                kGroups <= (sizeof(T) == 4 ? 6 : 5) && (kGroups != 4 || sizeof(T) == 4) ? 8 : 4;
            return warp::make_launch<T, kGroups, kWeightedSteps, 1, kWeightedBlocks, false, false,
                                     true>(queue, data, shift);
          }
          // Float32 input leaves registers to load one batch while another is multiplied.
          constexpr bool kOverlap = sizeof(T) == 4 && kGroups >= 5;
          constexpr bool kAligned = kGroups == 2;
          return warp::make_launch<T, kGroups, kSteps, 1, (kOverlap ? 2 : kBlocks), kOverlap,
                                   kAligned>(queue, data, shift);
        });
  });
}

}  // namespace warpfit::cuda
