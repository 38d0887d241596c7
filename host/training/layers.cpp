#include "training/layers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "math/training/shuffle.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

template <class Values>
void check_count(const Values& values, Index expected, const char* name, bool may_be_empty) {
  if (std::ssize(values) == expected || (may_be_empty && values.empty())) return;
  throw InvalidArgument(fmt::format("the model has {} {}, not {}", values.size(), name, expected));
}

void check_scaling(const ColumnScaling& scaling, Index columns) {
  check_count(scaling.offsets, columns, "scaling offsets", false);
  check_count(scaling.scales, columns, "scales", false);
  const auto usable = [](double scale) { return std::isnormal(scale) && scale > 0; };
  if (!all_finite(scaling.offsets) || !std::ranges::all_of(scaling.scales, usable)) {
    throw InvalidArgument("the model's offsets must be finite, and its scales positive");
  }
}

void check_statistics(std::span<const ColumnStatistics> columns, Index expected_count) {
  const auto is_valid = [](const ColumnStatistics& column) {
    return all_finite(std::array{column.mean, column.deviation, column.minimum, column.maximum}) &&
           column.deviation >= 0 && column.minimum <= column.maximum;
  };
  if (!columns.empty() &&
      (std::ssize(columns) != expected_count || !std::ranges::all_of(columns, is_valid))) {
    throw InvalidArgument(fmt::format(
        "the model's statistics must be finite and describe {} columns", expected_count));
  }
}

}  // namespace

std::vector<Index> widths_of(std::span<const Layer> layers) {
  std::vector<Index> widths{layers.front().inputs};
  for (const Layer& layer : layers) widths.push_back(layer.outputs);
  return widths;
}

double parameter_count(std::span<const Index> widths) {
  double count = 0;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    count += (static_cast<double>(widths[i - 1]) + 1) * static_cast<double>(widths[i]);
  }
  return count;
}

std::vector<double> flatten(std::span<const Layer> layers) {
  std::vector<double> parameters;
  for (const Layer& layer : layers) {
    parameters.insert(parameters.end(), layer.weights.begin(), layer.weights.end());
    parameters.insert(parameters.end(), layer.biases.begin(), layer.biases.end());
  }
  return parameters;
}

std::vector<Layer> unflatten(std::span<const Index> widths, std::span<const double> parameters) {
  std::vector<Layer> layers;
  auto next = parameters.begin();
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const auto biases = next + widths[i - 1] * widths[i];
    layers.push_back({widths[i - 1], widths[i], {next, biases}, {biases, biases + widths[i]}});
    next = biases + widths[i];
  }
  return layers;
}

std::vector<double> initial_parameters(std::span<const Index> widths, Initialization initialization,
                                       std::uint64_t key) {
  std::vector<double> parameters(static_cast<std::size_t>(parameter_count(widths)));
  if (initialization == Initialization::zeros) return parameters;
  std::size_t next = 0;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const double limit = std::sqrt(6 / static_cast<double>(widths[i - 1] + widths[i]));
    for (Index weight = 0; weight < widths[i - 1] * widths[i]; ++weight, ++next) {
      parameters[next] = limit * (static_cast<double>(random_bits(key, next) >> 11) * 0x1p-52 - 1);
    }
    next += widths[i];
  }
  return parameters;
}

void check_layers(std::span<const Layer> layers, const char* name) {
  if (layers.empty()) throw InvalidArgument(fmt::format("{} has no layers", name));
  Index inputs = layers.front().inputs;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const Index weights = std::ssize(layer.weights);
    if (layer.inputs != inputs) {
      throw InvalidArgument(fmt::format("layer {} of {} has {} inputs, but the one before gives {}",
                                        i, name, layer.inputs, inputs));
    }
    if (inputs < 1 || layer.outputs < 1 || std::ssize(layer.biases) != layer.outputs ||
        weights % inputs != 0 || weights / inputs != layer.outputs) {
      throw InvalidArgument(fmt::format("layer {} of {} is {} x {}, with {} weights and {} biases",
                                        i, name, inputs, layer.outputs, weights,
                                        layer.biases.size()));
    }
    if (!all_finite(layer.weights) || !all_finite(layer.biases)) {
      throw InvalidArgument(fmt::format("layer {} of {} has a value that is not finite", i, name));
    }
    inputs = layer.outputs;
  }
}

void check_network(const NetworkModel& model) {
  check_layers(model.layers, "the model");
  check_scaling(model.feature_scaling, model.features());
  check_scaling(model.target_scaling, model.targets());
  check_statistics(model.statistics.features, model.features());
  check_statistics(model.statistics.targets, model.targets());
  if (model.statistics.rows < 0 || model.statistics.rows > std::numeric_limits<Index>::max() / 4) {
    throw InvalidArgument(
        fmt::format("the model's statistics.rows is {}, out of range", model.statistics.rows));
  }
  check_count(model.feature_names, model.features(), "feature names", true);
  check_count(model.target_names, model.targets(), "target names", true);
  check_source_columns(model.source_columns, model.features());
}

void check_optimizer_state(const NetworkModel& model) {
  const OptimizerState& state = model.optimizer_state;
  check_count(state.first_moments, model.parameters(), "first moments", true);
  check_count(state.second_moments, model.parameters(), "second moments", true);
  constexpr Index kMaxSteps = std::numeric_limits<Index>::max() / 4;
  if (!all_finite(state.first_moments) || !all_finite(state.second_moments) ||
      std::ranges::any_of(state.second_moments, [](double value) { return value < 0; }) ||
      std::min(state.steps, state.epochs) < 0 || std::max(state.steps, state.epochs) > kMaxSteps) {
    throw InvalidArgument("the model's optimiser state has a value that is out of range");
  }
}

}  // namespace warpfit
