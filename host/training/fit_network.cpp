#include "training/check_options.hpp"
#include "training/layers.hpp"
#include "training/model_scaling.hpp"
#include "training/trainer.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// The layers that the caller gave to start from, if any.
std::span<const Layer> given_layers(const Dataset& data, const NetworkOptions& options) {
  const std::vector<Layer>& layers = options.initial_layers;
  if (options.training.resume) {
    if (!layers.empty()) throw InvalidArgument("give initial_layers or resume, not both");
    return options.training.resume->layers;
  }
  if (layers.empty()) return {};
  check_layers(layers, "initial_layers");
  check_columns_match(data, layers.front().inputs, layers.back().outputs, "initial_layers");
  return layers;
}

std::vector<Index> widths_around(const Dataset& data, std::span<const Index> hidden) {
  std::vector<Index> widths{data.x.cols};
  for (const Index width : hidden) widths.push_back(width);
  widths.push_back(data.y.cols);
  return widths;
}

}  // namespace

std::vector<NetworkFit> fit_networks(Context& context, const InputView& x, const InputView& y,
                                     std::span<const Trial> trials, const NetworkOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> std::vector<NetworkFit> {
    const Dataset data{x, y};
    const TrainingOptions& training = options.training;
    check_training(data, training);
    if (trials.empty()) throw InvalidArgument("trials is empty");
    for (const Trial& trial : trials) check_learning_rate(trial.learning_rate);
    const std::span<const Layer> layers = given_layers(data, options);
    const Problem problem(
        context, data, training,
        {.widths = layers.empty() ? widths_around(data, options.hidden) : widths_of(layers),
         .models = std::ssize(trials),
         .activation = options.activation,
         .feature_scaling = training.scaling,
         .optimizer = Optimizer::adam,
         .batch_size = 32,
         .epochs = 100,
         .precision = ScalarType::float32});

    const bool adam = problem.setup.plan.update.optimizer == Optimizer::adam;
    const double rate = training.learning_rate.value_or(adam ? 0.001 : 0.01);
    const Initialization initialization = training.initialization.value_or(Initialization::random);
    const std::vector<double> parameters =
        training.resume ? convert_parameters(*training.resume, problem.blank) : flatten(layers);
    std::vector<ModelState> models;
    for (const Trial& trial : trials) {
      const std::uint64_t key = stream_key(trial.seed, Stream::weights);
      models.push_back(starting_state(
          problem,
          layers.empty() ? initial_parameters(problem.setup.widths, initialization, key)
                         : parameters,
          trial.learning_rate.value_or(rate), trial.seed));
    }
    Trainer trainer(problem, std::move(models), problem.planned_epochs);
    trainer.advance(trainer.steps_left());
    std::vector<NetworkFit> fits;
    fits.reserve(trials.size());
    for (Index model = 0; model < std::ssize(trials); ++model)
      fits.push_back(trainer.finish(model));
    return fits;
  });
}

NetworkFit fit_network(Context& context, const InputView& x, const InputView& y,
                       const NetworkOptions& options) {
  const Trial trial{.seed = options.training.seed};
  return std::move(fit_networks(context, x, y, {&trial, 1}, options).front());
}

}  // namespace warpfit
