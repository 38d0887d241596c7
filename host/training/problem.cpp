#include "training/problem.hpp"

#include <algorithm>

#include "training/check_options.hpp"
#include "training/layers.hpp"
#include "training/model_scaling.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// The rule of Device::automatic for host data. A CPU takes a smaller step as fast as a GPU does,
// and finishes less work before CUDA has started.
Workload estimate_training_workload(Index rows, const TrainingOptions& options,
                                    const ModelSpec& spec) {
  constexpr double kMinStepFlops = 5e6;
  constexpr double kMinTotalFlops = 5e11;
  constexpr Index kEpochsToConverge = 30;
  const double row_flops = 6 * parameter_count(spec.widths) * static_cast<double>(spec.models);
  const Index batch = std::min(rows, options.batch_size.value_or(spec.batch_size));
  const auto epochs =
      static_cast<double>(options.epochs.value_or(std::max(spec.epochs, kEpochsToConverge)));
  const double flops = row_flops * static_cast<double>(rows) * epochs;
  if (row_flops * static_cast<double>(batch) < kMinStepFlops || flops < kMinTotalFlops) return {};
  return {flops, options.precision.value_or(spec.precision)};
}

Backend& choose_backend(Backends& backends, const Dataset& data, const TrainingOptions& options,
                        const ModelSpec& spec) {
  check_widths(spec.widths, spec.models);
  if (options.momentum != 0 && options.optimizer.value_or(spec.optimizer) == Optimizer::adam) {
    throw InvalidArgument("momentum needs the sgd optimizer; Adam's counterpart is beta1");
  }
  Backend& backend = backends.for_workload({data.x, "x"}, {data.y, "y"},
                                           estimate_training_workload(data.rows(), options, spec));
  if (options.validation) {
    backend.check_memory(options.validation->x, "validation.x");
    backend.check_memory(options.validation->y, "validation.y");
  }
  return backend;
}

TrainingPlan make_plan(const RowSplit& rows, const TrainingOptions& options,
                       const ModelSpec& spec) {
  constexpr Index kDefaultPatience = 10;
  TrainingPlan plan{.rows = rows.training().count,
                    .validation_rows = rows.validation().count,
                    .features = spec.widths.front(),
                    .targets = spec.widths.back(),
                    .train_biases = spec.intercept,
                    .loss = options.loss,
                    .huber_delta = options.huber_delta,
                    .loss_factor = options.loss_factor,
                    .l2 = options.l2,
                    .patience = options.patience.value_or(options.tolerance ? kDefaultPatience : 0),
                    .tolerance = options.tolerance.value_or(0)};
  plan.batch_size = std::min(plan.rows, options.batch_size.value_or(spec.batch_size));
  plan.shuffle = options.shuffle && plan.batch_size < plan.rows;
  plan.keep_best = options.restore_best && plan.patience > 0 && plan.validation_rows > 0;
  const double epoch_decay = options.schedule == Schedule::exponential ? 0.05 : 1;
  plan.update = {
      .optimizer = options.optimizer.value_or(spec.optimizer),
      .nesterov = options.nesterov,
      .momentum = options.momentum,
      .beta1 = options.beta1,
      .beta2 = options.beta2,
      .epsilon = options.epsilon,
      .schedule = options.schedule,
      .decay = options.decay.value_or(epoch_decay / static_cast<double>(plan.steps_per_epoch())),
      .decay_power = options.decay_power};
  return plan;
}

}  // namespace

Problem::Problem(Context& context, const Dataset& data, const TrainingOptions& given,
                 const ModelSpec& spec)
    : options(given),
      backends(Backends::of(context)),
      backend(choose_backend(backends, data, given, spec)),
      input_type(data.x.type),
      planned_epochs(given.epochs.value_or(spec.epochs)) {
  const RowSplit split(backend, data, options);
  rows_dropped = split.dropped();
  raw_columns = measure_columns(backend.training(), split);
  backends.poll();
  blank = make_scaled_model(backend, split.training(), raw_columns, options, spec);
  const ColumnMap map = column_map(blank.feature_scaling, blank.target_scaling);
  columns = scale_statistics(raw_columns, map);
  table = backend.training().prepare(split.training(), split.validation(), map, blank.precision);
  setup = {.plan = make_plan(split, options, spec),
           .widths = spec.widths,
           .table = as_input(table.values),
           .allow_tf32 = options.allow_tf32};
  setup.plan.activation = blank.activation;
}

Dataset Problem::rows(Index first, Index count) const {
  const auto part = [&](Index column, Index width) {
    InputView view = setup.table;
    view.data = column_bytes(view, column) + first * view.stride * value_bytes(view.type);
    view.rows = count;
    view.cols = width;
    return view;
  };
  return {part(0, setup.plan.features), part(setup.plan.features, setup.plan.targets)};
}

std::vector<double> Problem::compute_mse(std::span<const double> parameters,
                                         const Dataset& data) const {
  const NetworkModel model{.layers = unflatten(setup.widths, parameters),
                           .activation = blank.activation,
                           .precision = blank.precision,
                           .feature_scaling = identity_scaling(data.x.cols),
                           .target_scaling = identity_scaling(data.y.cols)};
  std::vector<double> squares = backend.training().squared_errors(model, data);
  for (double& sum : squares) sum /= static_cast<double>(data.rows());
  return squares;
}

}  // namespace warpfit
