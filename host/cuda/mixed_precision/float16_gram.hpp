#pragma once

#include "backend/mixed_precision.hpp"
#include "cuda/device_context.hpp"
#include "kernels/mixed_precision/float16_tile.hpp"

namespace warpfit::cuda {

/// The Gram matrix on float16 tensor cores. Rows are converted a tile at a time, cuBLAS sums each
/// batch of a tile's rows in float32, and a kernel adds the batches in float64.
/// Call it within DeviceContext::run_on.
class Float16Gram {
 public:
  explicit Float16Gram(DeviceContext& device) : device_(device) {}

  DatasetScaling estimate_scaling(const Dataset& data, bool centre);
  ApproximateGram compute(const Dataset& data, const DatasetScaling& scaling);

 private:
  void multiply_batches(const Float16Tile& tile, int batch_count, float* sums);

  DeviceContext& device_;
  Scratch tile_{device_.gpu, Scratch::Kind::device};
  Scratch batch_sums_{device_.gpu, Scratch::Kind::device};
  Scratch total_{device_.gpu, Scratch::Kind::device};
  Scratch scalings_{device_.gpu, Scratch::Kind::pinned};
  Scratch result_{device_.gpu, Scratch::Kind::pinned};
  Blas blas_;
};

}  // namespace warpfit::cuda
