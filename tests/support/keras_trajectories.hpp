// Three Keras runs in float64, from given weights and unshuffled, for any context to reproduce.
#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/compare.hpp"
#include "support/paths.hpp"
#include "warpfit/training.hpp"

namespace warpfit::testing {

inline constexpr int kKerasTrajectories = 3;

namespace keras {

inline std::vector<double> row_by_row(const nlohmann::json& matrix) {
  std::vector<double> values;
  for (const auto& row : matrix) values.insert(values.end(), row.begin(), row.end());
  return values;
}

inline std::vector<Layer> layers_of(const nlohmann::json& arrays) {
  std::vector<Layer> layers;
  for (std::size_t i = 0; i < arrays.size(); i += 2) {
    layers.push_back({std::ssize(arrays[i]), std::ssize(arrays[i + 1]), row_by_row(arrays[i]),
                      arrays[i + 1].get<std::vector<double>>()});
  }
  return layers;
}

}  // namespace keras

/// Checks every epoch's losses of one run, and its final weights. A GPU test may stop after
/// `epoch_limit`, and then checks the losses alone. Skips without WARPFIT_DATA.
inline void expect_keras_trajectory(Context& context, int index, TrainingPath path,
                                    Index epoch_limit = 1000) {
  constexpr double kLossTolerance = 2e-4;
  const auto file = data_path("derived/keras-trajectories.json");
  if (!file) GTEST_SKIP() << "WARPFIT_DATA is not set";
  const nlohmann::json run = nlohmann::json::parse(std::ifstream(*file)).at(index);
  SCOPED_TRACE(run["name"].get<std::string>());
  const std::vector<double> x = keras::row_by_row(run["x"]);
  const std::vector<double> y = keras::row_by_row(run["y"]);
  const Index rows = std::ssize(run["x"]);
  const Index held_out = rows - run["training_rows"].get<Index>();
  const Index epochs = std::min(epoch_limit, run["epochs"].get<Index>());

  using View = MatrixView<const double>;
  const NetworkFit fit = fit_network(
      context, View::row_major(x.data(), rows, std::ssize(x) / rows),
      View::row_major(y.data(), rows, std::ssize(y) / rows),
      {.activation = run["activation"] == "tanh" ? Activation::tanh : Activation::relu,
       .initial_layers = keras::layers_of(run["initial_weights"]),
       .training = {
           .optimizer = run["optimizer"] == "adam" ? Optimizer::adam : Optimizer::sgd,
           .learning_rate = run["learning_rate"].get<double>(),
           .epochs = epochs,
           .batch_size = run["batch_size"].get<Index>(),
           .momentum = run.value("momentum", 0.0),
           .validation_fraction = static_cast<double>(held_out) / static_cast<double>(rows),
           .validation_split = ValidationSplit::tail,
           .scaling = Scaling::none,
           .precision = ScalarType::float64,
           .shuffle = false}});
  EXPECT_EQ(fit.path, path);
  ASSERT_EQ(fit.epochs(), epochs);
  for (Index epoch = 0; epoch < epochs; ++epoch) {
    EXPECT_NEAR(fit.loss[epoch] / run["loss"][epoch].get<double>(), 1, kLossTolerance) << epoch;
    EXPECT_NEAR(fit.validation_loss[epoch] / run["val_loss"][epoch].get<double>(), 1,
                kLossTolerance)
        << epoch;
  }
  if (epochs < run["epochs"]) return;
  // Keras rounds Adam's rate and betas to float32 in its bias correction. A NumPy replay that does
  // so meets these weights to 5e-8; one in float64 throughout, like ours, to 1.4e-3.
  const double tolerance = run["optimizer"] == "adam" ? 2e-3 : kLossTolerance;
  const std::vector<Layer> layers = keras::layers_of(run["final_weights"]);
  for (std::size_t i = 0; i < layers.size(); ++i) {
    EXPECT_TRUE(all_close(fit.model.layers[i].weights, layers[i].weights, tolerance)) << i;
    EXPECT_TRUE(all_close(fit.model.layers[i].biases, layers[i].biases, tolerance)) << i;
  }
}

}  // namespace warpfit::testing
