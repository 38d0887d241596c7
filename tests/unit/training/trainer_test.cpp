#include <numeric>
#include <set>

#include "math/training/shuffle.hpp"
#include "training/layers.hpp"
#include "unit/training/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Rows64 = MatrixView<double>;

class Training : public TrainingTest {
 protected:
  ValidationData rows(Index first, Index count) {
    return {Rows64::row_major(&x(first, 0), count, x.cols()),
            Rows64::row_major(&y(first, 0), count, y.cols())};
  }

  /// The bias after unshuffled steps on errors that are all negative, so that each slope is -1.
  double bias_after(TrainingOptions options, Index steps) {
    x = TestMatrix<double>(steps, 1);
    y = TestMatrix<double>(steps, 1);
    std::ranges::fill(x.storage(), 0);
    std::ranges::fill(y.storage(), 1000);
    options.learning_rate = 1;
    options.epochs = 1;
    options.batch_size = 1;
    options.loss = Loss::absolute;
    options.scaling = Scaling::none;
    return descent(options).model.intercepts[0];
  }

  std::string refusal(const TrainingOptions& options) {
    return message_of<InvalidArgument>([&] { network(options); });
  }
  std::string shape_refusal(const NetworkOptions& options) {
    return message_of<InvalidArgument>([&] { fit_network(context, x.view(), y.view(), options); });
  }
};

// One full-batch step at a rate of 1 subtracts the gradient, and reports the loss before it.
TEST_F(Training, GradientsMatchFiniteDifferences) {
  const std::vector<Index> widths{3, 4, 3, 2};
  std::vector<double> start = initial_parameters(widths, Initialization::random, 3);
  for (double& value : start) value += 0.05;
  for (const Activation activation :
       {Activation::relu, Activation::tanh, Activation::sigmoid, Activation::identity}) {
    for (const Loss loss : {Loss::squared, Loss::absolute, Loss::huber}) {
      constexpr double kL2 = 0.1;
      const auto step = [&](const std::vector<double>& parameters) {
        return fit_network(context, x.view(), y.view(),
                           {.activation = activation,
                            .initial_layers = unflatten(widths, parameters),
                            .training = {.optimizer = Optimizer::sgd,
                                         .learning_rate = 1,
                                         .epochs = 1,
                                         .batch_size = kFullBatch,
                                         .loss = loss,
                                         .huber_delta = 0.6,
                                         .loss_factor = 0.5,
                                         .l2 = kL2,
                                         .precision = ScalarType::float64}});
      };
      const auto objective = [&](std::size_t index, double change) {
        std::vector<double> moved = start;
        moved[index] += change;
        double sum = step(moved).loss.at(0);
        for (const Layer& layer : unflatten(widths, moved)) {
          for (const double weight : layer.weights) sum += kL2 * weight * weight;
        }
        return sum;
      };
      const std::vector<double> end = flatten(step(start).model.layers);
      for (std::size_t i = 0; i < start.size(); ++i) {
        EXPECT_NEAR(start[i] - end.at(i), (objective(i, 1e-6) - objective(i, -1e-6)) / 2e-6, 1e-8)
            << name_of(activation) << ", loss " << static_cast<int>(loss) << ", parameter " << i;
      }
    }
  }
}

TEST_F(Training, SchedulesAndMomentumFollowTheirFormulas) {
  EXPECT_DOUBLE_EQ(bias_after({}, 3), 3);
  EXPECT_DOUBLE_EQ(bias_after({.schedule = Schedule::inverse_time, .decay = 1}, 3), 11.0 / 6);
  EXPECT_DOUBLE_EQ(bias_after({.schedule = Schedule::inverse_time}, 2), 1 + 1 / 1.5);
  for (const double power : {0.25, 0.6}) {
    EXPECT_DOUBLE_EQ(
        bias_after({.schedule = Schedule::inverse_time, .decay = 1, .decay_power = power}, 2),
        1 + std::pow(2, -power));
  }
  EXPECT_DOUBLE_EQ(bias_after({.schedule = Schedule::exponential, .decay = 2}, 2),
                   1 + std::exp(-2));
  EXPECT_DOUBLE_EQ(bias_after({.momentum = 0.5}, 2), 1 + 1.5);
  EXPECT_DOUBLE_EQ(bias_after({.momentum = 0.5, .nesterov = true}, 2), 1.5 + 1.75);
  // sqrt(1 - 0.75) / (1 - 0.2) * 0.8 / (sqrt(0.25) + 1.5)
  EXPECT_DOUBLE_EQ(
      bias_after({.optimizer = Optimizer::adam, .beta1 = 0.2, .beta2 = 0.75, .epsilon = 1.5}, 1),
      0.25);
}

TEST_F(Training, ANetworkLearnsACurveInRawUnits) {
  for (Index row = 0; row < x.rows(); ++row) {
    x(row, 0) = 1.7e9 + static_cast<double>(row);
    x(row, 1) = 7;
    y(row, 0) = 1e200 * std::pow(row - 100, 2);
    y(row, 1) = 1e-9 * std::abs(x(row, 2));
  }
  const NetworkFit fit = fit_network(context, x.view(), y.view());
  EXPECT_EQ(fit.status, TrainingStatus::epoch_limit);
  EXPECT_EQ(fit.epochs(), 100);
  EXPECT_EQ(fit.parameters, 4 * 64 + 65 * 32 + 33 * 2);
  EXPECT_EQ(fit.model.precision, ScalarType::float32);
  EXPECT_THAT(fit.r_squared, ::testing::Each(::testing::Gt(0.99)));

  TestMatrix<double> out(x.rows(), 2);
  predict(context, fit.model, x.view(), out.view());
  const std::vector<double> rmse = root_mean_squared_error(context, fit.model, x.view(), y.view());
  for (Index t = 0; t < 2; ++t) {
    double norm = 0;
    for (Index row = 0; row < x.rows(); ++row) norm = std::hypot(norm, out(row, t) - y(row, t));
    EXPECT_NEAR(norm / std::sqrt(203) / fit.rmse[t], 1, 1e-5);
    EXPECT_NEAR(rmse[t] / fit.rmse[t], 1, 1e-5);
  }
}

TEST_F(Training, ScalingIsLearnedFromTheTrainingRowsAlone) {
  x = {{1}, {5}, {1000}};
  y = {{-2}, {-8}, {1000}};
  TrainingOptions options{
      .epochs = 1, .validation_fraction = 0.3, .validation_split = ValidationSplit::tail};
  EXPECT_EQ(network(options).model.feature_scaling, (ColumnScaling{{3}, {2}}));
  options.scaling = Scaling::minmax;
  EXPECT_EQ(network(options).model.target_scaling, (ColumnScaling{{-8}, {6}}));
  options.target_scaling = Scaling::none;
  EXPECT_EQ(network(options).model.feature_scaling, (ColumnScaling{{1}, {4}}));
  EXPECT_EQ(network(options).model.target_scaling, (ColumnScaling{{0}, {1}}));
}

TEST_F(Training, TheSeedFixesTheRunAndTheLayoutDoesNotMatter) {
  const TrainingOptions options{.epochs = 3, .validation_fraction = 0.2, .seed = 1};
  const NetworkFit first = network(options);
  EXPECT_EQ(first.rows_used, 162);
  EXPECT_EQ(first.validation_rows, 41);
  EXPECT_EQ(network(options).model, first.model);
  EXPECT_NE(network({.epochs = 3, .validation_fraction = 0.2}).model.feature_scaling,
            first.model.feature_scaling);
  for (const Arrangement& arrangement : kArrangements) {
    x = TestMatrix<double>::random(203, 3, arrangement);
    y = noisy_targets(x, 2, arrangement);
    EXPECT_TRUE(all_close(network(options).validation_loss, first.validation_loss, 1e-5));
  }
}

TEST_F(Training, ShufflesArePermutationsThatSpreadEvenly) {
  for (const Index count : {1, 2, 3, 16, 17, 1000, 4097}) {
    const Shuffle order(count, random_bits(0, count));
    std::set<Index> seen;
    for (Index position = 0; position < count; ++position) seen.insert(order(position));
    EXPECT_EQ(std::ssize(seen), count);
    EXPECT_EQ(*seen.rbegin(), count - 1);
  }
  // Each ordered pair of rows should open 100 of these epochs.
  constexpr Index kRows = 21;
  constexpr Index kPairs = kRows * (kRows - 1);
  std::vector<double> counts(kRows * kRows);
  for (Index epoch = 0; epoch < 100 * kPairs; ++epoch) {
    const Shuffle order(kRows, random_bits(7, epoch));
    ++counts[order(0) * kRows + order(1)];
  }
  double chi_squared = -100 * kRows;
  for (const double count : counts) chi_squared += (count - 100) * (count - 100) / 100;
  EXPECT_LT(chi_squared, 1.5 * kPairs);
}

TEST_F(Training, ValidationViewsEqualATailSplit) {
  const NetworkFit split =
      network({.epochs = 3, .validation_fraction = 0.2, .validation_split = ValidationSplit::tail});
  const auto [train_x, train_y] = rows(0, 162);
  const ValidationData held = rows(162, 41);
  const NetworkFit own = fit_network(
      context, train_x, train_y, {.hidden = {7, 5}, .training = {.epochs = 3, .validation = held}});
  EXPECT_EQ(own.model, split.model);
  EXPECT_EQ(own.validation_loss, split.validation_loss);
  EXPECT_TRUE(all_close(own.validation_rmse,
                        root_mean_squared_error(context, own.model, held.x, held.y), 1e-6));
}

TEST_F(Training, EarlyStoppingRestoresTheBestEpoch) {
  TrainingOptions options{.learning_rate = 0.03, .patience = 4, .validation_fraction = 0.3};
  const NetworkFit fit = network(options);
  EXPECT_EQ(fit.status, TrainingStatus::early_stop);
  EXPECT_EQ(fit.epochs(), fit.best_epoch + 4);
  EXPECT_EQ(fit.validation_loss[fit.best_epoch - 1], std::ranges::min(fit.validation_loss));
  const auto layers_after = [&](Index epochs) {
    return network({.learning_rate = 0.03, .epochs = epochs, .validation_fraction = 0.3})
        .model.layers;
  };
  EXPECT_EQ(fit.model.layers, layers_after(fit.best_epoch));
  options.restore_best = false;
  EXPECT_EQ(network(options).model.layers, layers_after(fit.epochs()));
}

TEST_F(Training, AToleranceOnTheTrainingLossConverges) {
  const NetworkFit fit = network({.tolerance = 100});
  EXPECT_EQ(fit.status, TrainingStatus::converged);
  EXPECT_EQ(fit.epochs(), 11);
}

TEST_F(Training, ResumingEqualsOneLongerRun) {
  TrainingOptions options{.learning_rate = 0.01,
                          .batch_size = 16,
                          .schedule = Schedule::inverse_time,
                          .validation_fraction = 0.2};
  const auto run = [&](auto fit, Index epochs, std::optional<NetworkModel> from) {
    options.epochs = epochs;
    options.resume = std::move(from);
    return deserialize_network(serialize(fit()));
  };
  const auto adam = [&] { return network(options).model; };
  EXPECT_EQ(run(adam, 4, run(adam, 3, {})), run(adam, 7, {}));
  options.momentum = 0.8;
  const auto linear = [&] { return descent(options).state; };
  EXPECT_EQ(run(linear, 4, run(linear, 3, {})), run(linear, 7, {}));
}

TEST_F(Training, OneRowCanStartOrContinueAModel) {
  const NetworkModel trained = network({.epochs = 2}).model;
  x = {{1, 2, 3}};
  y = {{4, 5}};
  const NetworkFit fit = network({.epochs = 1, .resume = trained});
  EXPECT_EQ(fit.model.feature_scaling, trained.feature_scaling);
  EXPECT_EQ(fit.model.optimizer_state.steps, 15);
  EXPECT_NE(fit.model.layers, trained.layers);
  EXPECT_THAT(network().rmse, ElementsAre(0, 0));
  EXPECT_THAT(descent({.learning_rate = 0.01, .epochs = 1}).model.intercepts, ElementsAre(4, 5));
}

TEST_F(Training, TrialsEqualSeparateFitsAndStopOneByOne) {
  const std::vector<Trial> trials{{1}, {2, 0.05}, {3, 1e6}, {4}};
  TrainingOptions options{.optimizer = Optimizer::sgd, .epochs = 5};
  options.on_epoch = [](const EpochReport& now) { return now.trial != 0 || now.epoch < 2; };
  const std::vector<NetworkFit> fits =
      fit_networks(context, x.view(), y.view(), trials, {.hidden = {7, 5}, .training = options});
  EXPECT_EQ(fits[0].status, TrainingStatus::cancelled);
  EXPECT_EQ(fits[2].status, TrainingStatus::diverged);
  for (const int i : {0, 1, 3}) {
    const NetworkFit alone = network({.optimizer = Optimizer::sgd,
                                      .learning_rate = trials[i].learning_rate,
                                      .epochs = i == 0 ? 2 : 5,
                                      .seed = trials[i].seed});
    EXPECT_EQ(fits[i].model, alone.model) << i;
    EXPECT_EQ(fits[i].loss, alone.loss) << i;
  }
}

TEST_F(Training, CallbacksSeeEachEpochAndChangeNothing) {
  std::vector<double> losses;
  TrainingOptions options{.epochs = 1100, .batch_size = 100};
  const NetworkFit quiet = network(options);
  options.on_progress = [](const EpochReport& now) { return now.epochs == 1100; };
  EXPECT_EQ(network(options).model, quiet.model);
  options.on_epoch = [&](const EpochReport& now) {
    losses.push_back(now.loss);
    return now.epoch == std::ssize(losses) && std::isnan(now.validation_loss);
  };
  EXPECT_EQ(network(options).model, quiet.model);
  EXPECT_EQ(losses, quiet.loss);
}

TEST_F(Training, ALongEpochCanBeCancelledOrAbandoned) {
  x = TestMatrix<double>::random(20000, 3);
  y = noisy_targets(x, 2);
  const NetworkFit fit = network({.batch_size = 1, .on_progress = [](auto&) { return false; }});
  EXPECT_EQ(fit.status, TrainingStatus::cancelled);
  EXPECT_EQ(fit.epochs(), 0);
  EXPECT_GT(fit.model.optimizer_state.steps, 0);

  bool training = false;
  context = Context(Device::cpu(), {.poll = [&] {
                      if (std::exchange(training, false)) throw std::runtime_error("stop");
                    }});
  const auto begin = [&](const EpochReport&) { return training = true; };
  EXPECT_EQ(message_of<std::runtime_error>([&] { network({.on_epoch = begin}); }), "stop");
  EXPECT_EQ(network({.epochs = 1}).epochs(), 1);
}

TEST_F(Training, DivergenceStopsAtOnceAndLeavesNoModel) {
  const DescentFit fast = descent({.learning_rate = 10, .scaling = Scaling::none});
  EXPECT_EQ(fast.status, TrainingStatus::diverged);
  EXPECT_LT(fast.epochs(), 5);
  EXPECT_THAT(fast.advice, AllOf(HasSubstr("diverged"), HasSubstr("smaller")));
  EXPECT_THROW(serialize(fast.model), InvalidArgument);
  // Finite to the end, but far worse than at the start.
  EXPECT_EQ(descent({.learning_rate = 2.5, .epochs = 20}).status, TrainingStatus::diverged);
  EXPECT_EQ(descent({.learning_rate = 1e300, .epochs = 1}).status, TrainingStatus::diverged);

  const NetworkFit deep = network({.optimizer = Optimizer::sgd, .learning_rate = 100});
  EXPECT_EQ(deep.status, TrainingStatus::diverged);
  EXPECT_TRUE(deep.loss.empty());
  EXPECT_THROW(serialize(deep.model), InvalidArgument);
}

TEST_F(Training, MissingValuesAreNamedOrDropped) {
  const auto [rest_x, rest_y] = rows(2, 201);
  const LinearModel rest = fit_descent(context, rest_x, rest_y).model;
  x(0, 2) = y(1, 1) = kNaN;
  EXPECT_THAT(refusal({}), HasSubstr("x has a missing value (NaN) at row 0, column 2"));
  EXPECT_THAT(message_of<NonFiniteValue>([&] {
                fit_descent(context, rest_x, rest_y, {.training = {.validation = rows(1, 9)}});
              }),
              HasSubstr("validation.y has a missing value (NaN) at row 0, column 1"));

  const DescentFit fit = descent({.validation = rows(0, 9), .missing = Missing::drop_row});
  EXPECT_TRUE(all_close(fit.model.coefficients, rest.coefficients, 1e-12));
  EXPECT_EQ(fit.rows_dropped, 4);
  EXPECT_EQ(fit.validation_rows, 7);
  EXPECT_EQ(descent({.validation_fraction = 0.1, .missing = Missing::drop_row}).rows_used, 181);
  x(5, 0) = kInfinity;
  EXPECT_THAT(refusal({.missing = Missing::drop_row}), HasSubstr("an infinity at row 5"));
}

TEST_F(Training, BadOptionsAreNamed) {
  EXPECT_EQ(refusal({.learning_rate = -1}), "learning_rate is -1; it must be positive");
  EXPECT_THAT(refusal({.learning_rate = kNaN}), HasSubstr("learning_rate is nan"));
  EXPECT_THAT(refusal({.epochs = 0}), HasSubstr("epochs is 0"));
  EXPECT_THAT(refusal({.batch_size = 0}), HasSubstr("batch_size is 0"));
  EXPECT_THAT(refusal({.momentum = 1}), HasSubstr("momentum is 1"));
  EXPECT_THAT(refusal({.momentum = 0.5}), HasSubstr("needs the sgd optimizer"));
  EXPECT_THAT(refusal({.beta2 = 1}), HasSubstr("beta2 is 1"));
  EXPECT_THAT(refusal({.l2 = -1}), HasSubstr("l2 is -1"));
  EXPECT_THAT(refusal({.validation_fraction = 0.001}), HasSubstr("validation set empty"));
  EXPECT_THAT(refusal({.validation_fraction = 0.999}), HasSubstr("training set empty"));
  EXPECT_EQ(refusal({.validation = rows(0, 0)}), "the validation set is empty");
  EXPECT_THAT(refusal({.validation = ValidationData{x.view(), x.view()}}),
              HasSubstr("3 targets, but the data has 3 and 2"));
  EXPECT_THAT(refusal({.resume = NetworkModel()}), HasSubstr("no layers"));
}

TEST_F(Training, BadShapesAreRejectedBeforeTraining) {
  EXPECT_THAT(shape_refusal({.hidden = {8, 0}}), HasSubstr("width is 0"));
  EXPECT_THAT(shape_refusal({.hidden = {1000000, 1000000}}), HasSubstr("too large for memory"));
  EXPECT_THAT(shape_refusal({.hidden = {INT64_MAX, INT64_MAX}}), HasSubstr("too large for memory"));
  EXPECT_THAT(shape_refusal({.initial_layers = {{3, 2, {1}, {0, 0}}}}), HasSubstr("1 weights"));
  EXPECT_THAT(shape_refusal({.initial_layers = {{1, 1, {1}, {0}}}}), HasSubstr("1 features"));
  EXPECT_THROW(fit_networks(context, x.view(), y.view(), {}), InvalidArgument);
  const NetworkModel deep = network({.epochs = 1}).model;
  EXPECT_THROW(descent({.resume = deep}), InvalidArgument);
  EXPECT_THROW(predict(context, deep, x.view(), x.view()), InvalidArgument);
  x = TestMatrix<double>(203, 3000);
  EXPECT_THAT(message_of<InvalidArgument>([&] { descent(); }), HasSubstr("give a learning_rate"));
}

}  // namespace
}  // namespace warpfit::testing
