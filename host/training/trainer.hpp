#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "training/problem.hpp"

namespace warpfit {

/// A model before its first step, with the optimiser's state of the model to resume, if any.
ModelState starting_state(const Problem& problem, std::vector<double> parameters,
                          double learning_rate, std::uint64_t seed);

/// The loop that every model shares: it advances a run, keeps the histories and calls back.
class Trainer {
 public:
  Trainer(const Problem& problem, std::vector<ModelState> models, Index epoch_limit);

  /// The steps to the last epoch's end; 0 once every model has stopped.
  Index steps_left() const;

  /// Takes that many steps, or all that are left.
  void advance(Index steps);

  const Progress& progress(Index model) const { return progress_[model]; }
  ModelState read(Index model) { return run_->read(model); }
  void write(Index model, const ModelState& state);
  void stop(Index model, TrainingStatus status);

  /// The outcome. Its layers act on the table as it is.
  NetworkFit finish(Index model);

 private:
  using Clock = std::chrono::steady_clock;

  const Progress* first_running() const;
  void advance_slice(Index steps);
  void fit_slice_to(Clock::duration took);
  void report_progress();
  EpochReport report(Index model) const;

  const Problem& problem_;
  const TrainingPlan& plan_;
  std::vector<ModelState> starts_;
  Index epoch_limit_;
  Index first_epoch_;
  std::unique_ptr<TrainingRun> run_;
  std::vector<Progress> progress_;
  std::vector<std::vector<EpochLosses>> histories_;
  bool watched_;
  Index slice_steps_;
  Clock::time_point next_report_ = Clock::time_point::min();
};

}  // namespace warpfit
