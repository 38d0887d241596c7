// --model gd and mlp.
#include <fmt/core.h>

#include <cmath>

#include "fit/fitted.hpp"
#include "table/progress_bar.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

void show_progress(ProgressBar& bar, const EpochReport& report) {
  if (!bar.due()) return;
  const bool bounded = report.epochs > 0;
  std::string note = fmt::format("epoch {}", report.epoch + 1);
  if (bounded) note += fmt::format(" of {}", report.epochs);
  if (report.epoch > 0) note += fmt::format("  loss {:.4g}", report.loss);
  if (!std::isnan(report.validation_loss)) {
    note += fmt::format("  validation {:.4g}", report.validation_loss);
  }
  bar.show(bounded ? static_cast<double>(report.epoch) / static_cast<double>(report.epochs) : -1,
           note);
}

TrainingOptions training_options(const FitData& data, const FitArguments& arguments,
                                 ProgressBar& bar) {
  TrainingOptions options = arguments.network.training;
  options.seed = arguments.split.seed;
  options.precision = arguments.precision;
  if (const RowViews rows = data.validation(); rows.count() > 0) {
    options.validation = {rows.x, rows.y};
  }
  options.on_progress = [&bar](const EpochReport& report) {
    show_progress(bar, report);
    return true;
  };
  return options;
}

std::string loss_name(const TrainingOptions& options) {
  const char* name = options.loss == Loss::squared    ? "Mean squared error"
                     : options.loss == Loss::absolute ? "Mean absolute error"
                                                      : "Huber loss";
  const bool scaled = options.target_scaling.value_or(options.scaling) != Scaling::none;
  return fmt::format("{}{}", name, scaled ? ", scaled target" : "");
}

std::string how_it_ended(const TrainingSummary& run, const FitArguments& arguments) {
  const std::string epochs = count_of(run.epochs(), "epoch");
  if (run.status == TrainingStatus::converged) return "converged in " + epochs;
  if (run.status == TrainingStatus::early_stop) {
    return fmt::format("stopped early after {}; the best was epoch {}", epochs, run.best_epoch);
  }
  return epochs + (arguments.model == ModelKind::gd ? ", not converged" : "");
}

void add_r_squared(Fitted& fitted) {
  std::string values;
  for (const double value : fitted.r_squared) {
    values += (values.empty() ? "" : ", ") + format_number(value);
  }
  fitted.summary.facts.push_back({"R²", values});
}

// All but the model and its table.
Fitted describe_training(const TrainingSummary& run, const FitData& data,
                         const FitArguments& arguments) {
  Fitted fitted{.device = run.device,
                .rows_used = run.rows_used,
                .target_names = data.target_names(),
                .r_squared = run.r_squared,
                .rmse = run.rmse,
                .history = {loss_name(arguments.network.training), run.loss, run.validation_loss}};
  const TrainingOptions& options = arguments.network.training;
  if ((options.patience || options.tolerance) && run.validation_rows > 0) {
    fitted.history.kept_epoch = run.best_epoch;
  }
  fitted.has_model = run.status != TrainingStatus::diverged;
  if (!run.advice.empty() && fitted.has_model && options.learning_rate) {
    // The user's rate may keep mini-batches circling the optimum for ever.
    fitted.warnings.push_back(run.advice);
  } else if (!run.advice.empty()) {
    fitted.status = fitted.has_model ? "not_converged" : "diverged";
    fitted.failure = run.advice;
  }
  JsonWriter& json = fitted.details;
  json.set("/parameters", run.parameters);
  json.set("/stopped", std::string(name_of(run.status)));
  json.set("/converged", run.status == TrainingStatus::converged);
  json.set("/epochs", run.epochs());
  json.set("/best_epoch", run.best_epoch);
  json.set("/learning_rate", run.learning_rate);
  json.set("/history/loss", run.loss);
  json.set("/history/val_loss", run.validation_loss);
  return fitted;
}

void add_training_facts(Fitted& fitted, const TrainingSummary& run, const FitArguments& arguments) {
  fitted.summary.facts.push_back({"Training", how_it_ended(run, arguments)});
  add_r_squared(fitted);
}

Fitted train_linear(Context& context, const FitData& data, const FitArguments& arguments,
                    const DescentOptions& options) {
  DescentFit fit = fit_descent(context, data.train().x, data.train().y, options);
  Fitted fitted = describe_training(fit, data, arguments);
  if (!fitted.has_model) return fitted;
  name_columns(fit.model, data);
  fitted.summary = summarize(fit.model, "Gradient descent fit");
  add_training_facts(fitted, fit, arguments);
  write_coefficients(fitted.details, fit.model);
  fitted.model = std::move(fit.model);
  return fitted;
}

void describe_layers(Fitted& fitted, const NetworkModel& model) {
  Table table{.heading = {"Layer", "Inputs", "Outputs", "Activation", "Parameters"}};
  for (std::size_t i = 0; i < model.layers.size(); ++i) {
    const Layer& layer = model.layers[i];
    const bool last = i + 1 == model.layers.size();
    const std::string activation(name_of(last ? Activation::identity : model.activation));
    table.rows.push_back({last ? "output" : fmt::format("hidden {}", i + 1),
                          std::to_string(layer.inputs), std::to_string(layer.outputs), activation,
                          std::to_string(layer.parameters())});
    const std::string path = fmt::format("/layers/{}/", i);
    fitted.details.set(path + "inputs", layer.inputs);
    fitted.details.set(path + "outputs", layer.outputs);
    fitted.details.set(path + "activation", activation);
    fitted.details.set(path + "parameters", layer.parameters());
  }
  fitted.summary.title = "Neural network fit of";
  for (const std::string& name : model.target_names) {
    fitted.summary.title += (&name == model.target_names.data() ? " " : ", ") + name;
  }
  fitted.summary.sections = {{std::move(table)}};
  fitted.summary.facts = {{"Parameters", std::to_string(model.parameters())}};
}

Fitted train_network(Context& context, const FitData& data, const FitArguments& arguments,
                     const NetworkOptions& options) {
  NetworkFit fit = fit_network(context, data.train().x, data.train().y, options);
  Fitted fitted = describe_training(fit, data, arguments);
  if (!fitted.has_model) return fitted;
  name_columns(fit.model, data);
  fitted.details.set("/terms", fit.model.feature_names);
  describe_layers(fitted, fit.model);
  add_training_facts(fitted, fit, arguments);
  fitted.model = std::move(fit.model);
  return fitted;
}

}  // namespace

Fitted fit_by_training(Context& context, const FitData& data, const FitArguments& arguments,
                       const std::optional<AnyModel>& start) {
  ProgressBar bar("Training");
  const TrainingOptions training = training_options(data, arguments, bar);
  if (arguments.model == ModelKind::gd) {
    DescentOptions options{.intercept = arguments.intercept, .training = training};
    if (start) options.initial_model = std::get<LinearModel>(*start);
    return train_linear(context, data, arguments, options);
  }
  NetworkOptions options = arguments.network;
  options.training = training;
  if (start) options.training.resume = std::get<NetworkModel>(*start);
  return train_network(context, data, arguments, options);
}

}  // namespace warpfit::table
