#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "training/check_options.hpp"
#include "training/divergence.hpp"
#include "training/layers.hpp"
#include "training/model_scaling.hpp"
#include "training/step_size.hpp"
#include "training/trainer.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

bool all_zero(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == 0; });
}

void check_descent(const Dataset& data, const DescentOptions& options) {
  check_training(data, options.training);
  if (!options.training.learning_rate && data.columns() > kMaxWhitenedColumns) {
    throw InvalidArgument(fmt::format(
        "linear descent picks its own step for up to {} columns, and x and y have {}: give a "
        "learning_rate",
        kMaxWhitenedColumns, data.columns()));
  }
  bool starts_with_intercept = false;
  if (const auto& model = options.initial_model) {
    check_model(*model);
    if (model->terms() != model->features) {
      throw InvalidArgument("descent cannot start from a model with polynomial terms");
    }
    check_columns_match(data, model->features, model->targets, "initial_model");
    starts_with_intercept = !all_zero(model->intercepts);
  }
  if (const auto& model = options.training.resume) {
    if (model->layers.size() > 1) {
      throw InvalidArgument("the model to resume has hidden layers, so it is not linear");
    }
    starts_with_intercept = starts_with_intercept || !all_zero(model->layers[0].biases) ||
                            !all_zero(model->feature_scaling.offsets) ||
                            !all_zero(model->target_scaling.offsets);
  }
  if (starts_with_intercept && !options.intercept) {
    throw InvalidArgument("intercept is false, but the model to start from has one");
  }
}

// Whitening and its distances square the table's values.
void check_squares_in_range(const Problem& problem) {
  const bool narrow = problem.blank.precision == ScalarType::float32;
  const double limit = narrow ? 1e15 : 1e100;
  for (const ColumnStatistics& column : problem.columns) {
    const double size = get_max_magnitude(column);
    if (size == 0 || (size < limit && size > 1 / limit)) continue;
    throw InvalidArgument(fmt::format(
        "a column of size {:.3g} is beyond the range of unscaled descent: scale the data", size));
  }
}

std::vector<double> scaled_parameters(const LinearModel& model, const NetworkModel& scaled) {
  const auto& [x_offsets, x_scales] = scaled.feature_scaling;
  const auto& [y_offsets, y_scales] = scaled.target_scaling;
  std::vector<double> parameters((model.features + 1) * model.targets);
  for (Index t = 0; t < model.targets; ++t) {
    double bias = model.intercepts[t] - y_offsets[t];
    for (Index j = 0; j < model.features; ++j) {
      parameters[j * model.targets + t] = model.coefficient(t, j) * x_scales[j] / y_scales[t];
      bias += model.coefficient(t, j) * x_offsets[j];
    }
    parameters[model.features * model.targets + t] = bias / y_scales[t];
  }
  return parameters;
}

LinearModel in_raw_units(const NetworkModel& scaled, bool intercept) {
  const Layer& layer = scaled.layers.front();
  const auto& [x_offsets, x_scales] = scaled.feature_scaling;
  const auto& [y_offsets, y_scales] = scaled.target_scaling;
  LinearModel model{.features = layer.inputs,
                    .targets = layer.outputs,
                    .has_intercept = intercept,
                    .feature_names = scaled.feature_names,
                    .target_names = scaled.target_names,
                    .source_columns = scaled.source_columns};
  for (Index t = 0; t < model.targets; ++t) {
    double constant = unscale_value(layer.biases[t], y_offsets[t], y_scales[t]);
    for (Index j = 0; j < model.features; ++j) {
      model.coefficients.push_back(layer.weight(j, t) * y_scales[t] / x_scales[j]);
      constant -= model.coefficients.back() * x_offsets[j];
    }
    model.intercepts.push_back(constant);
  }
  return model;
}

std::vector<double> first_parameters(const Problem& problem, const DescentOptions& options) {
  const TrainingOptions& training = options.training;
  if (options.initial_model) return scaled_parameters(*options.initial_model, problem.blank);
  if (training.resume) return convert_parameters(*training.resume, problem.blank);
  return initial_parameters(problem.setup.widths,
                            training.initialization.value_or(Initialization::zeros),
                            stream_key(training.seed, Stream::weights));
}

// Where a run that does not converge gives up. Few rows need more epochs, and those cost little.
Index epoch_limit(const Problem& problem) {
  if (problem.planned_epochs > 0) return problem.planned_epochs;
  const TrainingPlan& plan = problem.setup.plan;
  const Index epochs = std::min<Index>(50'000'000 / plan.rows, 100'000);
  // A given rate gets as many steps at any batch size: past those, noise is all that is left.
  return std::max<Index>(1000,
                         epochs / (problem.options.learning_rate ? plan.steps_per_epoch() : 1));
}

NetworkFit descend(const Problem& problem, ModelState start, StepSizeController& pace) {
  const bool until_converged = problem.planned_epochs == 0;
  Trainer trainer(problem, {std::move(start)}, epoch_limit(problem));
  const Progress& progress = trainer.progress(0);
  bool converged = false;
  while (trainer.steps_left() > 0 && !(until_converged && converged && progress.batch == 0)) {
    const Index steps = pace.round(progress);
    const bool whole = steps <= trainer.steps_left();
    trainer.advance(steps);
    if (!progress.running()) break;
    ModelState state = trainer.read(0);
    if (!all_finite(state.parameters)) state.progress.status = TrainingStatus::diverged;
    if (whole && state.progress.running()) converged = pace.review(state);
    trainer.write(0, state);
  }
  if (progress.running() && pace.converged(trainer.read(0))) {
    const bool restores = problem.setup.plan.keep_best && !progress.at_best();
    trainer.stop(0, restores ? TrainingStatus::early_stop : TrainingStatus::converged);
  }
  NetworkFit fit = trainer.finish(0);
  if (until_converged && fit.status == TrainingStatus::epoch_limit) {
    fit.advice = fmt::format("descent did not converge in {} epochs: {}", fit.epochs(),
                             problem.options.learning_rate
                                 ? "give no learning rate, so that it picks and decays its own"
                                 : "give more; full batches of plain SGD need the fewest");
  }
  return fit;
}

NetworkFit descend_as_given(Problem& problem, std::vector<double> parameters, double rate) {
  // With a fixed number of epochs, the moments serve only the status, so they must be cheap.
  const Index max_columns = problem.planned_epochs > 0 ? 128 : kMaxWhitenedColumns;
  std::optional<Whitening> whitening;
  if (problem.options.loss == Loss::squared && problem.setup.table.cols <= max_columns) {
    whitening.emplace(problem, false);
  }
  ModelState start = starting_state(problem, std::move(parameters), rate, problem.options.seed);
  const auto pace = given_pace(problem, whitening ? &*whitening : nullptr, start);
  NetworkFit fit = descend(problem, std::move(start), *pace);
  if (fit.status == TrainingStatus::diverged) {
    fit.advice += ", or give none, so that linear descent picks its own";
  }
  return fit;
}

NetworkFit descend_whitened(Problem& problem, const std::vector<double>& parameters) {
  check_squares_in_range(problem);
  const Whitening whitening(problem, true);
  // Each row must count alike, and a short last batch then carries more than its share of penalty.
  TrainingPlan& plan = problem.setup.plan;
  plan.equal_rows = true;
  plan.l2 *= static_cast<double>(plan.rows) /
             static_cast<double>(plan.batch_size * plan.steps_per_epoch());
  ModelState start =
      starting_state(problem, whitening.to_white(parameters), 0, problem.options.seed);
  std::unique_ptr<StepSizeController> pace = adaptive_pace(problem, whitening, start);
  if (problem.options.schedule != Schedule::constant) pace = given_pace(problem, &whitening, start);
  NetworkFit fit = descend(problem, std::move(start), *pace);
  if (fit.status == TrainingStatus::diverged) return fit;
  NetworkModel& model = fit.model;
  model.layers = unflatten(problem.setup.widths, whitening.from_white(flatten(model.layers)));
  model.optimizer_state.first_moments.clear();
  model.optimizer_state.second_moments.clear();
  return fit;
}

Scaling choose_feature_scaling(const TrainingOptions& options) {
  if (options.learning_rate) return options.scaling;
  // Whitening undoes any scaling of the features, unless a penalty depends on it.
  const bool unpenalised = options.scaling == Scaling::none && options.l2 == 0;
  return unpenalised || options.scaling == Scaling::automatic ? Scaling::standard : options.scaling;
}

}  // namespace

DescentFit fit_descent(Context& context, const InputView& x, const InputView& y,
                       const DescentOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> DescentFit {
    const Dataset data{x, y};
    check_descent(data, options);
    const TrainingOptions& training = options.training;
    // A step on one row z multiplies its error by 1 - 2 rate loss_factor |z|², and a batch averages
    // its rows' steps. This bound keeps a rate of 0.01 stable at any feature count.
    constexpr double kMaxSquaredRowNorm = 50;
    const auto batch_size = static_cast<double>(training.batch_size.value_or(kFullBatch));
    Problem problem(context, data, training,
                    {.widths = {x.cols, y.cols},
                     .intercept = options.intercept,
                     .feature_scaling = choose_feature_scaling(training),
                     .max_squared_row_norm = kMaxSquaredRowNorm * batch_size});
    std::vector<double> parameters = first_parameters(problem, options);
    NetworkFit trained = training.learning_rate ? descend_as_given(problem, std::move(parameters),
                                                                   *training.learning_rate)
                                                : descend_whitened(problem, parameters);
    LinearModel model;
    if (trained.status != TrainingStatus::diverged) {
      model = in_raw_units(trained.model, options.intercept);
    }
    if (!all_finite(model.coefficients) || !all_finite(model.intercepts)) {
      mark_diverged(problem, trained);
      trained.advice = "the coefficients diverged beyond the range of float64: change the units";
      model = {};
    }
    return {trained, std::move(model), std::move(trained.model)};
  });
}

}  // namespace warpfit
