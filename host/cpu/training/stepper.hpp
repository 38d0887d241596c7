#pragma once

#include <vector>

#include "cpu/training/buffer.hpp"
#include "cpu/training/objective.hpp"

namespace warpfit::cpu {

/// One model of a run. What the plan has no use for is null.
template <class T>
struct TrainedModel {
  Progress progress;
  Buffer<T> parameters;
  Buffer<T> first_moments;
  Buffer<T> second_moments;
  Buffer<T> best_parameters;
};

/// Cuts a batch into shards, by a rule on its shape alone. Each has a gradient of its own, and they
/// are added in order, so threads can share them and the sum stays the same.
class ShardRule {
 public:
  static constexpr Index kLimit = 64;

  ShardRule(Index parameter_bytes, Index chunk_rows, Index row_cost);

  /// The rows in each shard but the last.
  Index shard_rows(Index rows) const;
  /// The most shards for up to that many rows.
  Index max_shards(Index rows) const { return std::clamp<Index>(rows / min_rows_, 1, max_); }

 private:
  Index chunk_rows_;
  Index min_rows_;
  Index max_;
};

/// The memory and the threads for the steps of one model at a time.
template <class T>
class Stepper {
 public:
  /// `objective` and `penalties`, which are as in Trainable, must outlive it.
  Stepper(const StepKernels<T>& kernels, const RunSetup& setup, const Objective<T>& objective,
          const T* penalties, Team team);

  /// As TrainingRun::advance, for one model.
  void advance(TrainedModel<T>& model, Index steps, EpochLosses* losses);

 private:
  struct Sums {
    double loss = 0;
    Index shards = 0;
  };

  /// Each takes up to `steps` steps within an epoch. True if they ended it.
  bool step_by_rows(const Trainable<T>& model, Progress& progress, const RowOrder<T>& order,
                    Index steps);
  bool step_by_batches(const Trainable<T>& model, Progress& progress, const RowOrder<T>& order,
                       Index steps);

  /// Shard s leaves its gradient at gradients + s * size_, unless that is null.
  Sums sum(const T* parameters, const RowOrder<T>& order, Range positions, T* gradients);

  const StepKernels<T>& kernels_;
  TrainingPlan plan_;
  RowOrder<T> in_order_;
  bool by_rows_;
  const Objective<T>& objective_;
  const T* penalties_;
  Team team_;
  Index size_;
  ShardRule rule_;
  Buffer<T> gradients_;
  std::vector<Buffer<T>> workspaces_;  ///< One for each seat.
  Index gathered_rows_ = 0;            ///< In each half of `gathered_`; 0 if it is not used.
  Buffer<T> gathered_;
};

extern template class Stepper<float>;
extern template class Stepper<double>;

}  // namespace warpfit::cpu
