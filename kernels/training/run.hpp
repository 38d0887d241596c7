// A training run in device memory, as kernels see it.
#pragma once

#include "kernels/common/device_data.hpp"
#include "math/training/plan.hpp"

namespace warpfit::cuda::training {

/// What the first kernel of a step leaves for the later ones, which change the Progress.
struct StepState {
  double rate = 0;
  double gradient_factor = 0;
  Index running = 0;
};

/// The rows that a grid works on: each model's next batch, or the validation rows.
enum class Pass { gradient, validation };

template <class T>
struct DeviceRun {
  static constexpr Index kLossEpochs = 1024;

  TrainingPlan plan;
  const T* table = nullptr;  ///< Rows of [x y].
  Index table_stride = 0;
  int models = 1;
  Index size = 0;            ///< A model's parameters: all the weights, then all the biases.
  Index trained = 0;         ///< How many of them steps change.
  T* states = nullptr;       ///< For each model: its parameters, moments and best parameters.
  const T* decay = nullptr;  ///< If set, decay[p] * parameter[p] joins each gradient.
  Progress* progress = nullptr;
  EpochLosses* losses = nullptr;  ///< A ring in pinned memory.

  // Where the blocks that share a batch leave their sums, model by model.
  StepState* steps = nullptr;
  T* gradients = nullptr;
  double* loss_sums = nullptr;
  int gradient_shares = 0;
  int loss_shares = 0;

  WARPFIT_HOST_DEVICE Index state_size() const {
    return size * (1 + plan.update.moments() + (plan.keep_best ? 1 : 0));
  }
  WARPFIT_HOST_DEVICE T* parameters(Index model) const { return states + model * state_size(); }
  WARPFIT_HOST_DEVICE T* moments(Index model) const { return parameters(model) + size; }
  WARPFIT_HOST_DEVICE T* best(Index model) const { return parameters(model + 1) - size; }
  WARPFIT_HOST_DEVICE T* gradient(Index model, Index share) const {
    return gradients + (model * gradient_shares + share) * size;
  }
  WARPFIT_HOST_DEVICE double* loss_sum(Index model, Index share) const {
    return loss_sums + model * loss_shares + share;
  }
  /// Epochs count from 0.
  WARPFIT_HOST_DEVICE EpochLosses& epoch_losses(Index model, Index epoch) const {
    return losses[model * kLossEpochs + epoch % kLossEpochs];
  }
};

}  // namespace warpfit::cuda::training
