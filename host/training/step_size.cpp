#include "training/step_size.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "training/host_values.hpp"

namespace warpfit {
namespace {

using Values = std::vector<double>;

double inner(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double length(const Values& values) { return std::sqrt(inner(values, values)); }

Values difference(Values to, const Values& from) {
  std::ranges::transform(to, from, to.begin(), std::minus());
  return to;
}

// How near the optimum counts as converged, as a share of the typical error.
double nearness(const TrainingPlan& plan) {
  // Adam's step depends on the batch in hand, which biases it however small the rate is.
  if (plan.update.optimizer == Optimizer::adam && plan.batch_size < plan.rows) return 1e-2;
  return plan.loss == Loss::absolute ? 1e-3 : 1e-4;
}

class FixedStepSize final : public StepSizeController {
 public:
  FixedStepSize(const TrainingPlan& plan, const Whitening* whitening, const ModelState& start)
      : plan_(plan),
        whitening_(plan.loss == Loss::squared ? whitening : nullptr),
        first_epoch_(start.progress.epoch),
        first_(start.parameters),
        last_(start.parameters) {}

  // Odd, so that steps which swing between two points do not look like rest.
  Index round(const Progress& progress) const override {
    return ((progress.epoch - first_epoch_) / 4 | 1) * plan_.steps_per_epoch();
  }

  bool review(ModelState& state) override {
    constexpr double kRest = 1e-7;
    at_rest_ = length(difference(state.parameters, last_)) <=
               kRest * length(difference(state.parameters, first_));
    // A rate that has decayed to nothing brings rest anywhere.
    at_rest_ = at_rest_ && plan_.update.schedule == Schedule::constant;
    last_ = state.parameters;
    return converged(state);
  }

  bool converged(const ModelState& state) const override {
    if (whitening_ == nullptr) return at_rest_;
    return whitening_->distance(state.parameters, nearness(plan_)) <= 1;
  }

 private:
  const TrainingPlan& plan_;
  const Whitening* whitening_;
  Index first_epoch_;
  Values first_;
  Values last_;
  bool at_rest_ = false;
};

// A step covers the share `level` of the way to its batch's optimum. Rounds are long enough to
// cover most of the distance that is left, so one that does not has met the noise of its batches,
// and the level halves.
class AdaptiveStepSize : public StepSizeController {
 public:
  Index round(const Progress& progress) const override {
    const UpdateRule& rule = plan_.update;
    const double inertia = rule.optimizer == Optimizer::adam ? rule.beta1 : rule.momentum;
    const double steps = std::min(1e15, std::max(reach_ / level_, 8 * inertia / (1 - inertia)));
    const Index epoch = plan_.steps_per_epoch();
    if (2 * steps <= static_cast<double>(epoch - progress.batch)) return std::llround(steps);
    // At an epoch's end each row has counted once, and most of the noise has cancelled.
    const double end = (static_cast<double>(progress.batch) + steps) / static_cast<double>(epoch);
    return std::max<Index>(1, std::llround(end)) * epoch - progress.batch;
  }

 protected:
  AdaptiveStepSize(const Problem& problem, const Whitening& whitening, double level, double reach)
      : plan_(problem.setup.plan), whitening_(whitening), level_(level), reach_(reach) {
    if (plan_.batch_size == plan_.rows) return;
    // No batch curves more than its longest row, or than if it held all the rows' variance.
    const Dataset rows = problem.training_rows();
    const std::vector<ColumnSums> columns =
        problem.backend.training().column_sums({rows, 0, plan_.rows}, identity_map(rows.columns()));
    double longest = 1;
    for (const ColumnSums& sums : std::span(columns).first(plan_.features)) {
      longest += std::pow(std::max(-sums.lowest, sums.highest), 2);
    }
    const double share = static_cast<double>(plan_.batch_size) / static_cast<double>(plan_.rows);
    level_ = std::min(level_, std::max(1 / longest, share));
  }

  void halve() { level_ /= 2; }

  /// `curvature` is that of the loss of one error, and `slope` its likely slope at the start.
  void set_rate(ModelState& state, double curvature, double slope) const {
    const UpdateRule& rule = plan_.update;
    const double rate = level_ / (curvature * plan_.mean_factor(1));
    state.progress.learning_rate = rate * (1 - rule.momentum);
    if (rule.optimizer != Optimizer::adam) return;
    // Adam divides by the gradient's size, so give that back.
    const Values& squares = state.second_moments;
    const double gradient =
        state.progress.step == 0
            ? slope * plan_.mean_factor(1) / std::sqrt(static_cast<double>(plan_.features + 1))
            : std::sqrt(std::reduce(squares.begin(), squares.end()) /
                        static_cast<double>(squares.size()) /
                        (1 - whole_power(rule.beta2, state.progress.step)));
    state.progress.learning_rate = rate * (gradient + rule.epsilon);
  }

  const TrainingPlan& plan() const { return plan_; }
  const Whitening& whitening() const { return whitening_; }

 private:
  const TrainingPlan& plan_;
  const Whitening& whitening_;
  double level_;
  double reach_;  // The sum of a round's levels.
};

double largest_target(const Problem& problem) {
  return get_rms(std::ranges::max(problem.targets(), {}, get_rms));
}

// The moments give the distance to the optimum exactly.
class SquaredPace final : public AdaptiveStepSize {
 public:
  SquaredPace(const Problem& problem, const Whitening& whitening, ModelState& start)
      : AdaptiveStepSize(problem, whitening, /*level=*/0.9, /*reach=*/2),
        // Full batches have no noise, so more digits cost little.
        goal_(plan().batch_size == plan().rows && plan().update.optimizer == Optimizer::sgd
                  ? 1e-8
                  : nearness(plan())),
        distance_(whitening.distance(start.parameters, goal_)) {
    set_rate(start, 2, 2 * largest_target(problem));
  }

  bool review(ModelState& state) override {
    const double distance = whitening().distance(state.parameters, goal_);
    if (!(distance < distance_ / 2)) halve();
    distance_ = distance;
    set_rate(state, 2, 0);
    return distance <= 1;
  }

  bool converged(const ModelState& state) const override {
    return whitening().distance(state.parameters, nearness(plan())) <= 1;
  }

 private:
  double goal_;
  double distance_;
};

// For the absolute and Huber losses. Their curvature is the density of the errors near zero, which
// the median error of some rows tells, and a round's movement stands in for the distance.
class RobustPace final : public AdaptiveStepSize {
 public:
  RobustPace(const Problem& problem, const Whitening& whitening, ModelState& start)
      : AdaptiveStepSize(problem, whitening, /*level=*/0.5, /*reach=*/4),
        last_(start.parameters),
        last_move_(start.parameters.size()) {
    constexpr Index kSampleRows = 1024;
    InputView rows = problem.setup.table;
    const Index gap = divide_up(plan().rows, kSampleRows);
    rows.rows = divide_up(plan().rows, gap);
    rows.stride *= gap;
    sample_ = host_values(problem.backend, rows);
    // Outliers that the scaling excluded set neither the first step nor the resolution.
    const bool excludes_outliers = !problem.blank.statistics.targets.empty();
    const double target_rms = largest_target(problem);
    const double magnitude = excludes_outliers ? std::min(target_rms, 1.0) : target_rms;
    resolution_ = whitening.resolution() * (target_rms > 0 ? magnitude / target_rms : 1);
    error_ = std::max(median_error(start.parameters), magnitude);
    set_rate(start, curvature(), loss_slope(plan().loss, plan().huber_delta, error_));
  }

  bool review(ModelState& state) override {
    const Values move = difference(state.parameters, last_);
    const double near = nearness(plan()) * error_ * loss_curvature() / curvature();
    const bool still = length(move) <= std::max(near, resolution_);
    const bool travelling = !still && inner(move, last_move_) > 0;
    const double error = std::max(median_error(state.parameters), error_ / (travelling ? 1 : 4));
    // Falling errors shorten the step by themselves.
    const bool falling =
        error < error_ / 2 && error > resolution_ && loss_curvature() < plain_curvature();
    if (!travelling && !falling) halve();
    // Stillness counts only if it outlasts a change of step.
    converged_ = still && was_still_ && !falling;
    was_still_ = still;
    error_ = error;
    last_ = state.parameters;
    last_move_ = move;
    set_rate(state, curvature(), 0);
    return converged_;
  }

  bool converged(const ModelState& /*state*/) const override { return converged_; }

 private:
  // The most that the loss of one error can curve.
  double plain_curvature() const { return plan().loss == Loss::huber ? 1 : HUGE_VAL; }

  // For normal errors, twice the density at zero is 0.54 over the median error.
  double loss_curvature() const {
    const double slope = plan().loss == Loss::huber ? plan().huber_delta : 1;
    return std::min(plain_curvature(), 0.6 * slope / std::max(error_, 1e-150));
  }

  double curvature() const { return std::max(loss_curvature(), whitening().penalty_share()); }

  // Of the target for which it is largest, leaving out the one row for each parameter that the
  // absolute loss fits exactly.
  double median_error(const Values& parameters) const {
    const Index features = plan().features;
    const Index targets = plan().targets;
    Values errors(sample_.size() / (features + targets));
    const Index exact = std::min(features + 1, plan().rows - 1);
    double largest = 0;
    for (Index t = 0; t < targets; ++t) {
      const double* row = sample_.data();
      for (double& error : errors) {
        error = parameters[features * targets + t] - row[features + t];
        for (Index j = 0; j < features; ++j) error += row[j] * parameters[j * targets + t];
        error = std::abs(error);
        row += features + targets;
      }
      const auto middle =
          errors.begin() + std::ssize(errors) * (plan().rows + exact) / (2 * plan().rows);
      std::nth_element(errors.begin(), middle, errors.end());
      largest = std::max(largest, *middle);
    }
    return largest;
  }

  Values sample_;
  Values last_;
  Values last_move_;
  double error_ = 0;
  double resolution_ = 0;
  bool was_still_ = false;
  bool converged_ = false;
};

}  // namespace

std::unique_ptr<StepSizeController> given_pace(const Problem& problem, const Whitening* whitening,
                                               const ModelState& start) {
  return std::make_unique<FixedStepSize>(problem.setup.plan, whitening, start);
}

std::unique_ptr<StepSizeController> adaptive_pace(const Problem& problem,
                                                  const Whitening& whitening, ModelState& start) {
  if (problem.setup.plan.loss == Loss::squared) {
    return std::make_unique<SquaredPace>(problem, whitening, start);
  }
  return std::make_unique<RobustPace>(problem, whitening, start);
}

}  // namespace warpfit
