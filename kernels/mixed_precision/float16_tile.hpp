#pragma once

#include <cstdint>

#include "kernels/common/device_data.hpp"
#include "math/column_scaling.hpp"

namespace warpfit::cuda {

/// A dense float16 matrix in device memory. Both extents are multiples of kAlignment.
struct Float16Tile {
  /// Tensor cores load 16 bytes at a time.
  static constexpr int kAlignment = 8;

  std::uint32_t* pairs = nullptr;  ///< Two consecutive values in each word.
  int rows = 0;
  int columns = 0;
  bool row_major = false;
};

/// Writes `estimate_column_scaling` of each column of [x y] to `scalings`, and then one more entry
/// whose `scale` is the weights' scale.
cudaError_t estimate_scalings(const LaunchContext& queue, const DeviceData& data, bool centre,
                              SampledScaling* scalings);

/// Writes Z = sqrt(w * weight_scale) [x 1 y], with x and y shifted and scaled by `scalings`, to
/// `tile`. The tile's other rows and columns become zero.
cudaError_t convert_to_float16(const LaunchContext& queue, const DeviceData& data,
                               const SampledScaling* scalings, double weight_scale,
                               const Float16Tile& tile);

}  // namespace warpfit::cuda
