// A linear model of one target, held in registers.
#pragma once

#include "kernels/training/run.hpp"

namespace warpfit::cuda::training {

template <class T>
struct LinearDescent {
  static constexpr Index kMaxFeatures = 512;

  /// Whether one warp takes a batch in less time than two launches do.
  static bool suits_one_warp(const TrainingPlan& plan);

  /// A block for each model takes up to `steps` steps.
  static cudaError_t train(const LaunchContext& queue, const DeviceRun<T>& run, Index steps);

  /// The rows that a block of `share` has in flight.
  static Index block_rows(Index features);

  /// run.gradient_shares blocks share each model's rows. The gradient pass begins a step.
  static cudaError_t share(const LaunchContext& queue, const DeviceRun<T>& run, Pass pass);
};

}  // namespace warpfit::cuda::training
