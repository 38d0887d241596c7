#include "training/divergence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/checks.hpp"

namespace warpfit {
namespace {

// The mean squared error of predicting zero for the scaled targets: their mean, if standardised.
double get_baseline_mse(const Problem& problem) {
  constexpr Index kMinRows = 32;
  constexpr double kUnknownScaleMargin = 1e4;
  double mse = 0;
  for (const ColumnStatistics& target : problem.targets()) {
    mse = std::max(mse, std::pow(get_rms(target), 2));
  }
  if (!problem.options.resume) return mse > 0 ? mse : 1;
  // A chunk may be atypical, and a few unscaled targets say little about the others' magnitude.
  const TrainingPlan& plan = problem.setup.plan;
  const bool unknown_scale =
      plan.rows < kMinRows && problem.blank.target_scaling == identity_scaling(plan.targets);
  return std::max(mse, 1.0) * (unknown_scale ? kUnknownScaleMargin : 1);
}

}  // namespace

bool has_diverged(const Problem& problem, const TrainingSummary& fit, std::span<const double> mse,
                  std::span<const double> initial_parameters) {
  if (!all_finite(mse)) return true;
  const TrainingPlan& plan = problem.setup.plan;
  // Exact for the squared loss, and an upper bound for the others, which are concave in e².
  const auto convert_to_loss = [&](double mean_square) {
    return plan.loss_factor * loss_value(plan.loss, plan.huber_delta, std::sqrt(mean_square));
  };
  const double baseline = convert_to_loss(get_baseline_mse(problem));
  double final_loss = convert_to_loss(std::ranges::max(mse));
  // A robust fit may rightly have a large squared error.
  if (plan.loss != Loss::squared && !fit.loss.empty()) {
    const Index epoch = plan.keep_best && fit.best_epoch > 0 ? fit.best_epoch : fit.epochs();
    final_loss = std::min(final_loss, fit.loss[epoch - 1]);
  }
  if (final_loss <= 0.9 * baseline) return false;

  double min_loss = final_loss;
  double max_loss = final_loss;
  for (const double loss : fit.loss) {
    min_loss = std::min(min_loss, loss);
    max_loss = std::max(max_loss, loss);
  }
  if (max_loss <= 2 * baseline) return false;
  const double initial_loss = convert_to_loss(
      std::ranges::max(problem.compute_mse(initial_parameters, problem.training_rows())));
  // The loss exploded, and never recovered: ReLU units that died in the spike predict a constant.
  if (max_loss > 100 * std::max(baseline, initial_loss)) return true;
  if (final_loss <= std::max(2 * baseline, 1.1 * initial_loss)) return false;
  return fit.status == TrainingStatus::converged ||
         final_loss > 10 * std::min({min_loss, initial_loss, 10 * baseline});
}

void mark_diverged(const Problem& problem, NetworkFit& fit) {
  const bool unscaled = std::ranges::any_of(
      problem.columns, [](const ColumnStatistics& column) { return get_rms(column) > 10; });
  const bool automatic = !problem.blank.statistics.features.empty();
  fit.status = TrainingStatus::diverged;
  fit.advice = fmt::format("training diverged at a learning rate of {:.3g}: try a smaller one{}",
                           fit.learning_rate, unscaled && !automatic ? ", or scale the data" : "");
  fit.model = {};
  for (auto* values : {&fit.rmse, &fit.validation_rmse, &fit.r_squared}) values->clear();
}

}  // namespace warpfit
