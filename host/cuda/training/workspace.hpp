#pragma once

#include "cuda/device_context.hpp"
#include "cuda/training/graph.hpp"
#include "cuda/training/products.hpp"

namespace warpfit::cuda::training {

/// What one run leaves for the next, so that a warm context allocates nothing.
struct TrainingWorkspace {
  explicit TrainingWorkspace(DeviceContext& owner) : device_context(owner) {}

  DeviceContext& device_context;
  const Gpu& gpu = device_context.gpu;
  GraphCapture recorder{gpu};
  CublasContext products{gpu};
  Scratch run_memory{gpu, Scratch::Kind::device};
  Scratch layer_memory{gpu, Scratch::Kind::device};
  Scratch reports{gpu, Scratch::Kind::pinned};
};

}  // namespace warpfit::cuda::training
