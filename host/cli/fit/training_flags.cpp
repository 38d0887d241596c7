#include "fit/training_flags.hpp"

#include <fmt/core.h>

#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

constexpr Limits<double> kBelowOne{"a number from 0 and below 1", 0, 1 - 0x1p-53};
constexpr Limits<Index> kCount{"a count from 1", 1};

void add_optimizer_flags(Flags& flags, TrainingOptions& training) {
  flags.choice<Optimizer>("--optimizer", training.optimizer,
                          {{"sgd", Optimizer::sgd}, {"adam", Optimizer::adam}},
                          "Default: sgd for gd, adam for mlp");
  flags.number("--learning-rate", training.learning_rate, kPositive,
               "Default: gd picks its own; 0.001 for adam, 0.01 for sgd");
  flags.number("--momentum", training.momentum, kBelowOne, "Of sgd (default: 0)");
  flags.toggle("--nesterov", training.nesterov, true, "Use Nesterov's momentum");
  flags.number("--beta1", training.beta1, kBelowOne, "Of adam (default: 0.9)");
  flags.number("--beta2", training.beta2, kBelowOne, "Of adam (default: 0.999)");
  flags.number("--epsilon", training.epsilon, kPositive, "Of adam (default: 1e-7)");
  flags.choice<Schedule>("--schedule", training.schedule,
                         {{"constant", Schedule::constant},
                          {"inverse-time", Schedule::inverse_time},
                          {"exponential", Schedule::exponential}},
                         "How the learning rate falls (default: constant)");
  flags.number("--decay", training.decay, kFromZero, "The schedule's rate, for a step");
  flags.number("--decay-power", training.decay_power, kFromZero, "Of inverse-time (default: 1)");
}

void add_objective_flags(Flags& flags, TrainingOptions& training) {
  flags.choice<Loss>(
      "--loss", training.loss,
      {{"squared", Loss::squared}, {"absolute", Loss::absolute}, {"huber", Loss::huber}},
      "Default: squared");
  flags.number("--huber-delta", training.huber_delta, kPositive, "In scaled units (default: 1)");
  flags.number("--l2", training.l2, kFromZero, "Penalty on the squared weights (default: 0)");
  const Flags::Choices<Scaling> scalings{{"auto", Scaling::automatic},
                                         {"standard", Scaling::standard},
                                         {"minmax", Scaling::minmax},
                                         {"none", Scaling::none}};
  flags.choice("--scale", training.scaling, scalings, "Of the features (default: auto)");
  flags.choice("--scale-target", training.target_scaling, scalings, "Default: as --scale");
}

}  // namespace

void add_training_flags(Flags& flags, FitArguments& fit) {
  TrainingOptions& training = fit.network.training;
  flags.section(kTrainingSection);
  flags.number("--epochs", training.epochs, kCount, "Default: gd runs until converged; mlp 100");
  flags.value("--batch-size", "N|full", "Default: full for gd, 32 for mlp",
              [&training](const std::string& text) {
                constexpr Limits<Index> kRows{"a count from 1, or full", 1};
                training.batch_size =
                    text == "full" ? kFullBatch : parse_number("--batch-size", text, kRows);
              });
  add_optimizer_flags(flags, training);
  add_objective_flags(flags, training);
  flags.number("--patience", training.patience, kCount, "Stop after N epochs without a gain");
  flags.number("--tolerance", training.tolerance, kFromZero, "The least fall in loss that counts");
  flags.choice<Initialization>(
      "--init", training.initialization,
      {{"random", Initialization::random}, {"zeros", Initialization::zeros}},
      "Default: zeros for gd, random for mlp");
  flags.toggle("--no-shuffle", training.shuffle, false, "Keep the rows' order in every epoch");
  flags.text("--resume", "MODEL", fit.resume_file, "Go on training a saved model");

  flags.section(kNetworkSection);
  const auto add_layer = [&hidden = fit.network.hidden,
                          replaced = std::make_shared<bool>()](const std::string& text) {
    if (!std::exchange(*replaced, true)) hidden.clear();
    hidden.push_back(parse_number("--hidden", text, Limits<Index>{"widths from 1", 1}));
  };
  flags.list("--hidden", "64,32", "The widths of the hidden layers", add_layer);
  flags.choice<Activation>("--activation", fit.network.activation,
                           {{"relu", Activation::relu},
                            {"tanh", Activation::tanh},
                            {"sigmoid", Activation::sigmoid},
                            {"identity", Activation::identity}},
                           "Default: relu");
  flags.toggle("--tf32", training.allow_tf32, true, "Let cuBLAS round float32 products to TF32");
}

void check_training_flags(const Flags& flags, const FitArguments& fit) {
  const auto require = [&flags](std::initializer_list<const char*> dependent, bool met,
                                const char* otherwise) {
    for (const char* flag : dependent) {
      if (!met && flags.given(flag)) throw InvalidArgument(fmt::format("{} {}", flag, otherwise));
    }
  };
  const TrainingOptions& training = fit.network.training;
  const Optimizer optimizer =
      training.optimizer.value_or(fit.model == ModelKind::gd ? Optimizer::sgd : Optimizer::adam);
  require({"--momentum", "--nesterov"}, optimizer == Optimizer::sgd, "needs --optimizer sgd");
  require({"--beta1", "--beta2", "--epsilon"}, optimizer == Optimizer::adam,
          "needs --optimizer adam");
  require({"--huber-delta"}, training.loss == Loss::huber, "needs --loss huber");
  require({"--decay"}, training.schedule != Schedule::constant, "needs a --schedule that falls");
  require({"--decay-power"}, training.schedule == Schedule::inverse_time,
          "needs --schedule inverse-time");
  if (!fit.resume_file) return;
  constexpr const char* kSettled = "is settled by the model of --resume";
  require({"--features", "--ignore", "--init"}, false, kSettled);
  require({"--hidden", "--activation", "--precision", "--scale", "--scale-target"},
          fit.model == ModelKind::gd, kSettled);
}

}  // namespace warpfit::table
