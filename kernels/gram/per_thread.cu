// The shapes of the per-thread kernel. `warpfit-tune` times the alternatives.
#include "kernels/gram/per_thread.cuh"

namespace warpfit::cuda {

GramLaunch<double> gram_per_thread(const LaunchContext& queue, const DeviceData& data,
                                   const double* shift) {
  return with_scalar(data.type, [&]<class T>(T) {
    return with_constant<2, kMaxPerThreadColumns + 1>(data.columns(), [&]<int kColumns>() {
      constexpr int kBlocks = kColumns <= 2 ? 6 : (kColumns <= 4 ? 4 : 2);
      constexpr int kRows = (kColumns <= 2 ? 64 : 32) / sizeof(T);
      if (data.weights.cols > 0) {
        constexpr int kWeightedRows = kColumns <= 7 ? kRows : 16 / sizeof(T);
        return per_thread::make_launch<T, kColumns, kWeightedRows, (kBlocks > 2 ? kBlocks - 1 : 2),
                                       false, true>(queue, data, shift);
      }
      return per_thread::make_launch<T, kColumns, kRows, kBlocks, false>(queue, data, shift);
    });
  });
}

}  // namespace warpfit::cuda
