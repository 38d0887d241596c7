// Which kernels take a run's steps.
#pragma once

#include <functional>

#include "backend/training.hpp"
#include "cuda/training/parameter_layout.hpp"
#include "cuda/training/workspace.hpp"
#include "kernels/training/run.hpp"

namespace warpfit::cuda::training {

/// One of its two functions is set.
template <class T>
struct KernelPlan {
  TrainingPath path;
  ParameterLayout layout;
  int gradient_shares = 0;
  int loss_shares = 0;

  /// Takes many steps, and closes their epochs, in one launch.
  std::function<void(const DeviceRun<T>&, Index steps)> train;

  /// Leaves the sums over a pass of `rows` in the run's shares. It may skip the models that
  /// `progress` shows to have stopped.
  std::function<void(const LaunchContext&, const DeviceRun<T>&, Pass, Index rows,
                     std::span<const Progress> progress)>
      share;
};

template <class T>
KernelPlan<T> select_kernels(TrainingWorkspace& workshop, const RunSetup& setup, Index models);

}  // namespace warpfit::cuda::training
