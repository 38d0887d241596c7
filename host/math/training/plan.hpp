// The course of a run, for host and device. For each model, a backend does this:
//
//   while steps remain and progress.running():
//     rows = plan.batch_rows(progress.batch), at the positions from progress.batch * batch_size
//     row = plan.shuffle ? plan.order(progress)(position) : position
//     gradient = plan.gradient_factor(rows) * (sum over rows and targets of loss_slope * ...)
//                + 2 * plan.l2 * weight                          (nothing is added for a bias)
//     update at step_rate(plan.update, progress.learning_rate, progress.step)
//     if finish_step(plan, progress, sum over rows and targets of loss_value):
//       losses = finish_epoch(plan, progress, that sum over the validation rows)
//       if plan.keep_best and progress.at_best(): copy the parameters
#pragma once

#include <cmath>
#include <cstdint>

#include "base/divide_up.hpp"
#include "math/training/formulas.hpp"
#include "math/training/shuffle.hpp"

namespace warpfit {

/// Where one model stands. Trivially copyable.
struct Progress {
  double learning_rate = 0;
  std::uint64_t shuffle_key = 0;
  double loss_limit = 0;  ///< An epoch's loss above this has diverged.
  Index step = 0;         ///< Steps done, those of a resumed model included.
  Index epoch = 0;        ///< Likewise.
  Index batch = 0;        ///< Steps done in this epoch.
  double loss_sum = 0;    ///< Over those steps.
  double best_loss = HUGE_VAL;
  Index best_epoch = 0;  ///< `epoch` as the best one ended.
  Index stale_epochs = 0;
  TrainingStatus status = TrainingStatus::epoch_limit;  ///< Any other stops the model.

  WARPFIT_HOST_DEVICE bool running() const { return status == TrainingStatus::epoch_limit; }
  WARPFIT_HOST_DEVICE bool at_best() const { return best_epoch == epoch; }
};

/// What the models of a run share. Trivially copyable.
struct TrainingPlan {
  Index rows = 0;  ///< The training rows, which come first.
  Index validation_rows = 0;
  Index features = 0;
  Index targets = 0;
  Index batch_size = 0;     ///< From 1 to `rows`.
  bool shuffle = false;     ///< Never with a full batch.
  bool equal_rows = false;  ///< A short last batch takes a step as much shorter.
  bool train_biases = true;
  bool keep_best = false;
  Activation activation = Activation::identity;
  Loss loss = Loss::squared;
  double huber_delta = 1;
  double loss_factor = 1;
  double l2 = 0;
  UpdateRule update;
  Index patience = 0;  ///< 0 never stops.
  double tolerance = 0;

  WARPFIT_HOST_DEVICE Index steps_per_epoch() const { return divide_up(rows, batch_size); }

  WARPFIT_HOST_DEVICE Index batch_rows(Index batch) const {
    const Index left = rows - batch * batch_size;
    return left < batch_size ? left : batch_size;
  }

  WARPFIT_HOST_DEVICE Shuffle order(const Progress& progress) const {
    return {rows, random_bits(progress.shuffle_key, static_cast<std::uint64_t>(progress.epoch))};
  }

  /// Turns a sum over `count` rows and their targets into the loss.
  WARPFIT_HOST_DEVICE double mean_factor(Index count) const {
    return loss_factor / static_cast<double>(count * targets);
  }

  WARPFIT_HOST_DEVICE double gradient_factor(Index count) const {
    return mean_factor(equal_rows ? batch_size : count);
  }
};

struct EpochLosses {
  double training = 0;
  double validation = 0;  ///< 0 without validation rows.
};

/// Counts a step. True if it was the last of its epoch.
WARPFIT_HOST_DEVICE inline bool finish_step(const TrainingPlan& plan, Progress& progress,
                                            double loss_sum) {
  progress.loss_sum += loss_sum;
  ++progress.step;
  return ++progress.batch * plan.batch_size >= plan.rows;
}

/// Counts an epoch, and decides whether the model goes on.
WARPFIT_HOST_DEVICE inline EpochLosses finish_epoch(const TrainingPlan& plan, Progress& progress,
                                                    double validation_sum) {
  const bool validates = plan.validation_rows > 0;
  const EpochLosses losses{progress.loss_sum * plan.mean_factor(plan.rows),
                           validates ? validation_sum * plan.mean_factor(plan.validation_rows) : 0};
  ++progress.epoch;
  progress.batch = 0;
  progress.loss_sum = 0;
  if (!(losses.training <= progress.loss_limit && losses.validation < HUGE_VAL)) {
    progress.status = TrainingStatus::diverged;
    return losses;
  }
  const double watched = validates ? losses.validation : losses.training;
  const bool improved = watched < progress.best_loss - plan.tolerance;
  progress.stale_epochs = improved ? 0 : progress.stale_epochs + 1;
  if (watched < progress.best_loss) {
    progress.best_loss = watched;
    progress.best_epoch = progress.epoch;
  }
  if (plan.patience > 0 && progress.stale_epochs >= plan.patience) {
    progress.status = validates ? TrainingStatus::early_stop : TrainingStatus::converged;
  }
  return losses;
}

}  // namespace warpfit
