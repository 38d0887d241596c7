#include "training/trainer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/checks.hpp"
#include "training/divergence.hpp"
#include "training/layers.hpp"

namespace warpfit {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr Index kEndlessSteps = std::numeric_limits<Index>::max() / 4;
constexpr std::chrono::milliseconds kSliceTime{30};

// Far above any loss that these parameters can have: no layer stretches a row by more than its
// norm.
double loss_limit(const Problem& problem, std::span<const double> parameters) {
  double bound = 1;
  for (const ColumnStatistics& column : problem.columns)
    bound += get_max_magnitude(column) * get_max_magnitude(column);
  const std::vector<Index>& widths = problem.setup.widths;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const auto layer = parameters.first((widths[i - 1] + 1) * widths[i]);
    bound *= std::inner_product(layer.begin(), layer.end(), layer.begin(), 1.0);
    parameters = parameters.subspan(layer.size());
  }
  return std::min(1e8 * bound * problem.setup.plan.loss_factor, std::numeric_limits<double>::max());
}

std::vector<double> compute_raw_rmse(const Problem& problem, std::vector<double> squares) {
  for (std::size_t t = 0; t < squares.size(); ++t) {
    squares[t] = std::sqrt(squares[t]) * problem.blank.target_scaling.scales[t];
  }
  return squares;
}

std::vector<double> compute_r_squared(const Problem& problem, std::vector<double> squares) {
  for (std::size_t t = 0; t < squares.size(); ++t) {
    const ColumnStatistics& target = problem.targets()[t];
    const double spread = problem.setup.plan.train_biases ? target.deviation : get_rms(target);
    squares[t] = spread > 0 ? 1 - squares[t] / spread / spread : kNotANumber;
  }
  return squares;
}

}  // namespace

ModelState starting_state(const Problem& problem, std::vector<double> parameters,
                          double learning_rate, std::uint64_t seed) {
  const TrainingPlan& plan = problem.setup.plan;
  const std::size_t count = parameters.size();
  ModelState state{.progress = {.learning_rate = learning_rate,
                                .shuffle_key = stream_key(seed, Stream::shuffles),
                                .loss_limit = loss_limit(problem, parameters)},
                   .parameters = std::move(parameters)};
  state.first_moments.resize(plan.update.moments() >= 1 ? count : 0);
  state.second_moments.resize(plan.update.moments() == 2 ? count : 0);
  if (plan.keep_best) state.best_parameters = state.parameters;
  if (!problem.options.resume) return state;

  const OptimizerState& saved = problem.options.resume->optimizer_state;
  state.progress.epoch = saved.epochs;
  // Another optimiser starts afresh, and so do moments that were kept for unwhitened features.
  if (!plan.equal_rows && saved.first_moments.size() == state.first_moments.size() &&
      saved.second_moments.size() == state.second_moments.size()) {
    state.progress.step = saved.steps;
    state.first_moments = saved.first_moments;
    state.second_moments = saved.second_moments;
  }
  return state;
}

Trainer::Trainer(const Problem& problem, std::vector<ModelState> models, Index epoch_limit)
    : problem_(problem),
      plan_(problem.setup.plan),
      starts_(std::move(models)),
      epoch_limit_(std::min(epoch_limit, kEndlessSteps / plan_.steps_per_epoch())),
      first_epoch_(starts_.front().progress.epoch),
      run_(problem.backend.training().start(problem.setup, starts_)),
      histories_(starts_.size()),
      watched_(problem.backends.polls() || problem.options.on_progress),
      slice_steps_(kEndlessSteps) {
  for (const ModelState& start : starts_) progress_.push_back(start.progress);
  if (!watched_) return;
  // A few milliseconds on any device. A row costs about as much as 100 parameters more.
  constexpr double kFirstSliceWork = 2e7;
  const double step_work = (parameter_count(problem.setup.widths) + 100) *
                           static_cast<double>(plan_.batch_size * std::ssize(starts_));
  slice_steps_ = std::clamp<Index>(std::llround(kFirstSliceWork / step_work), 1, 4096);
}

const Progress* Trainer::first_running() const {
  const auto found = std::ranges::find_if(progress_, &Progress::running);
  return found == progress_.end() ? nullptr : &*found;
}

Index Trainer::steps_left() const {
  const Progress* lead = first_running();
  if (lead == nullptr) return 0;
  return (first_epoch_ + epoch_limit_ - lead->epoch) * plan_.steps_per_epoch() - lead->batch;
}

void Trainer::advance(Index steps) {
  const Index epochs = problem_.options.on_epoch ? 1 : kMaxEpochsPerAdvance;
  while (steps > 0 && steps_left() > 0) {
    const Index slice = std::min({steps, steps_left(), slice_steps_,
                                  epochs * plan_.steps_per_epoch() - first_running()->batch});
    const Clock::time_point start = Clock::now();
    advance_slice(slice);
    steps -= slice;
    if (!watched_) continue;
    if (slice == slice_steps_) fit_slice_to(Clock::now() - start);
    problem_.backends.poll();
    report_progress();
  }
}

void Trainer::advance_slice(Index steps) {
  const Index models = std::ssize(progress_);
  const Index room = divide_up(first_running()->batch + steps, plan_.steps_per_epoch());
  std::vector<EpochLosses> losses(models * room);
  const std::vector<Progress> before = progress_;
  run_->advance(steps, progress_, losses);
  for (Index model = 0; model < models; ++model) {
    if (!before[model].running()) continue;
    const Progress& now = progress_[model];
    const bool diverged = now.status == TrainingStatus::diverged;
    // The history leaves out the epoch that diverged.
    const Index closed = now.epoch - before[model].epoch - (diverged ? 1 : 0);
    const auto first = losses.begin() + model * room;
    histories_[model].insert(histories_[model].end(), first, first + closed);
    const auto& on_epoch = problem_.options.on_epoch;
    if (!std::isfinite(now.loss_sum)) {
      stop(model, TrainingStatus::diverged);
    } else if (closed > 0 && on_epoch && !on_epoch(report(model)) && now.running()) {
      stop(model, TrainingStatus::cancelled);
    }
  }
}

void Trainer::fit_slice_to(Clock::duration took) {
  const double growth = std::min(8.0, std::chrono::duration<double>(kSliceTime) / took);
  slice_steps_ = std::max<Index>(1, std::llround(static_cast<double>(slice_steps_) * growth));
}

void Trainer::report_progress() {
  const Progress* lead = first_running();
  if (!problem_.options.on_progress || lead == nullptr || Clock::now() < next_report_) return;
  next_report_ = Clock::now() + kSliceTime / 2;
  if (problem_.options.on_progress(report(lead - progress_.data()))) return;
  for (Index model = 0; model < std::ssize(progress_); ++model) {
    if (progress_[model].running()) stop(model, TrainingStatus::cancelled);
  }
}

EpochReport Trainer::report(Index model) const {
  const std::vector<EpochLosses>& history = histories_[model];
  const EpochLosses last = history.empty() ? EpochLosses{kNotANumber, kNotANumber} : history.back();
  return {.trial = model,
          .epoch = std::ssize(history),
          .epochs = problem_.planned_epochs,
          .loss = last.training,
          .validation_loss = plan_.validation_rows > 0 ? last.validation : kNotANumber};
}

void Trainer::write(Index model, const ModelState& state) {
  run_->write(model, state);
  progress_[model] = state.progress;
}

void Trainer::stop(Index model, TrainingStatus status) {
  ModelState state = read(model);
  state.progress.status = status;
  write(model, state);
}

NetworkFit Trainer::finish(Index model) {
  ModelState state = read(model);
  NetworkFit fit;
  fit.status = state.progress.status;
  for (const EpochLosses& losses : histories_[model]) {
    fit.loss.push_back(losses.training);
    if (plan_.validation_rows > 0) fit.validation_loss.push_back(losses.validation);
  }
  fit.best_epoch = std::max<Index>(0, state.progress.best_epoch - first_epoch_);
  fit.parameters = std::ssize(state.parameters) - (plan_.train_biases ? 0 : plan_.targets);
  fit.learning_rate = starts_[model].progress.learning_rate;
  fit.rows_used = plan_.rows;
  fit.validation_rows = plan_.validation_rows;
  fit.rows_dropped = problem_.rows_dropped;
  fit.device = problem_.backend.device();
  fit.path = run_->path();

  const std::vector<double>& parameters =
      plan_.keep_best && fit.best_epoch > 0 ? state.best_parameters : state.parameters;
  const bool usable = fit.status != TrainingStatus::diverged && all_finite(parameters) &&
                      all_finite(state.first_moments) && all_finite(state.second_moments);
  const std::vector<double> squares =
      usable ? problem_.compute_mse(parameters, problem_.training_rows()) : std::vector<double>();
  if (!usable || has_diverged(problem_, fit, squares, starts_[model].parameters)) {
    mark_diverged(problem_, fit);
    return fit;
  }
  fit.rmse = compute_raw_rmse(problem_, squares);
  fit.r_squared = compute_r_squared(problem_, squares);
  if (plan_.validation_rows > 0) {
    const Dataset rows = problem_.rows(plan_.rows, plan_.validation_rows);
    fit.validation_rmse = compute_raw_rmse(problem_, problem_.compute_mse(parameters, rows));
  }
  fit.model = problem_.blank;
  fit.model.layers = unflatten(problem_.setup.widths, parameters);
  fit.model.optimizer_state = {plan_.update.optimizer, state.progress.epoch, state.progress.step,
                               std::move(state.first_moments), std::move(state.second_moments)};
  return fit;
}

std::string_view name_of(TrainingStatus status) {
  constexpr std::string_view kNames[] = {"converged", "epoch_limit", "early_stop", "cancelled",
                                         "diverged"};
  return kNames[static_cast<int>(status)];
}

std::string_view name_of(TrainingPath path) {
  constexpr std::string_view kNames[] = {"cpu", "fused", "cublas"};
  return kNames[static_cast<int>(path)];
}

}  // namespace warpfit
