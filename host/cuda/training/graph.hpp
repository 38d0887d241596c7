#pragma once

#include <functional>

#include "cuda/gpu.hpp"

namespace warpfit::cuda::training {

using Graph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

/// Turns the work that a function enqueues into a graph.
class GraphCapture {
 public:
  explicit GraphCapture(const Gpu& gpu) : gpu_(gpu) {}

  /// Returns null if another thread invalidated the capture, as by `cudaDeviceSynchronize`.
  Graph record(const std::function<void(const LaunchContext&)>& enqueue);

 private:
  const Gpu& gpu_;
  // Not the context's: while a blocking stream is captured, no thread may use the default stream.
  Stream stream_;
};

}  // namespace warpfit::cuda::training
