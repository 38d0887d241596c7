// Networks that fit in shared memory.
#pragma once

#include <cstdint>

#include "kernels/training/run.hpp"
#include "kernels/training/stage.hpp"

namespace warpfit::cuda::training {

template <class T>
inline constexpr int kPackValues = 16 / sizeof(T);

/// A width in fours, and a quick division by their count.
struct Quads {
  int count = 0;
  std::uint32_t reciprocal = 0;

  static Quads of(Index width) {
    const Index count = divide_up(width, 4);
    return {static_cast<int>(count), static_cast<std::uint32_t>(divide_up(Index{1} << 31, count))};
  }

  WARPFIT_HOST_DEVICE int width() const { return 4 * count; }
  /// Exact while value * count < 2^31.
  WARPFIT_HOST_DEVICE int divide(int value) const {
    return static_cast<int>((std::uint64_t{reciprocal} * static_cast<std::uint32_t>(value)) >> 31);
  }
};

struct FusedLayer {
  int outputs = 0;
  Quads input_quads;
  Quads output_quads;
  int stride = 0;   ///< Of its weights, outputs and deltas.
  int weights = 0;  ///< Offsets among the parameters.
  int biases = 0;
  int tile = 0;  ///< The offset of its outputs, which its deltas follow.
};

/// After the stage buffers, shared memory holds the gradient, the parameters, each layer's tiles,
/// and perhaps the optimiser's moments. Offsets count values from the gradient. Padding is zero.
struct FusedShape {
  static constexpr int kMaxLayers = 12;
  static constexpr int kRowMultiple = 8;
  static constexpr int kMaxTileRows = 32;

  StageShape stage;
  int tile_rows = 0;
  int layer_count = 0;
  FusedLayer layers[kMaxLayers];
  int moments = 0;  ///< 0 if they stay in global memory.
  int values = 0;
};

template <class T>
struct FusedNetwork {
  /// A block for each model takes up to `steps` steps.
  static cudaError_t train(const LaunchContext& queue, const DeviceRun<T>& run,
                           const FusedShape& shape, Index steps);

  /// run.gradient_shares blocks share each model's rows. The gradient pass begins a step.
  static cudaError_t share(const LaunchContext& queue, const DeviceRun<T>& run,
                           const FusedShape& shape, Pass pass);

  /// Writes dense outputs for the run's validation rows, which need no targets.
  static cudaError_t predict(const LaunchContext& queue, const DeviceRun<T>& run,
                             const FusedShape& shape, T* outputs);
};

}  // namespace warpfit::cuda::training
