#pragma once

#include <functional>

#include "cuda/training/workspace.hpp"
#include "kernels/training/scaling.hpp"

namespace warpfit::cuda::training {

/// Applies networks; see TrainingBackend.
class NetworkPredictor {
 public:
  explicit NetworkPredictor(TrainingWorkspace& workshop)
      : workshop_(workshop), gpu_(workshop.gpu) {}

  void predict(const NetworkModel& model, const InputView& x, const OutputView& out);
  std::vector<double> squared_errors(const NetworkModel& model, const Dataset& data);

 private:
  /// Memory that grows and never moves, so that a graph which captured a call stays valid.
  struct StableAddressBuffer {
    template <class Byte>
    Byte* reserve(Index bytes) {
      if (bytes > capacity) {
        blocks.push_back(gpu.allocate(std::max(bytes, 2 * capacity)));
        capacity = std::max(bytes, 2 * capacity);
      }
      return static_cast<Byte*>(blocks.back().get());
    }

    const Gpu& gpu;
    std::vector<std::shared_ptr<void>> blocks;
    Index capacity = 0;
  };

  /// Takes the last layer's outputs for some rows.
  using Finish = std::function<void(DenseRows outputs, const ScaledData& rows)>;

  enum class Use { predictions, errors };

  /// Sends the model, and returns the work that takes a chunk of x through it. The targets'
  /// factors are their scales for predictions, and the reciprocals for errors.
  ChunkWork work_for(const NetworkModel& model, const InputView& x, Use use, const Finish& finish);

  TrainingWorkspace& workshop_;
  const Gpu& gpu_;
  StableAddressBuffer memory_{gpu_};
  Scratch slab_sums_{gpu_, Scratch::Kind::device};
};

}  // namespace warpfit::cuda::training
