// What follows a pass whose rows were shared among blocks. Models that have stopped are left alone.
#pragma once

#include "kernels/training/run.hpp"

namespace warpfit::cuda::training {

template <class T>
struct Steps {
  /// For a gradient pass that does not begin the step itself.
  static cudaError_t begin(const LaunchContext& queue, const DeviceRun<T>& run);

  /// Adds the shares in a fixed order, updates the parameters and counts the step. Without
  /// validation rows, an epoch's last step also closes it.
  static cudaError_t apply_gradients(const LaunchContext& queue, const DeviceRun<T>& run);

  /// After the validation pass.
  static cudaError_t close_epochs(const LaunchContext& queue, const DeviceRun<T>& run);

  /// After an epoch has closed.
  static cudaError_t keep_best(const LaunchContext& queue, const DeviceRun<T>& run);
};

}  // namespace warpfit::cuda::training
