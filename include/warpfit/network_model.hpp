#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "warpfit/context.hpp"
#include "warpfit/export.hpp"
#include "warpfit/linear_model.hpp"
#include "warpfit/source_column.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// What follows each layer but the last.
enum class Activation { relu, tanh, sigmoid, identity };

/// As Keras defines them.
enum class Optimizer { sgd, adam };

/// output[o] = biases[o] + sum over i of input[i] * weight(i, o).
struct Layer {
  Index inputs = 0;
  Index outputs = 0;
  std::vector<double> weights;  ///< Input by input, as Keras and scikit-learn hold them.
  std::vector<double> biases;

  double weight(Index input, Index output) const {
    return weights[static_cast<std::size_t>(input * outputs + output)];
  }
  Index parameters() const { return (inputs + 1) * outputs; }

  bool operator==(const Layer&) const = default;
};

/// scaled = (raw - offset) / scale, in float64, with one of each for a column.
struct ColumnScaling {
  std::vector<double> offsets;
  std::vector<double> scales;

  bool operator==(const ColumnScaling&) const = default;
};

/// Summary statistics of one column, in raw units.
struct ColumnStatistics {
  double mean = 0;
  double deviation = 0;  ///< The standard deviation, with divisor n.
  double minimum = 0;
  double maximum = 0;

  bool operator==(const ColumnStatistics&) const = default;
};

/// The running statistics from which Scaling::automatic is learned, and updated on resuming.
struct ScalingStatistics {
  Index rows = 0;
  std::vector<ColumnStatistics> features;  ///< Empty if the feature scaling is fixed.
  std::vector<ColumnStatistics> targets;   ///< Empty if the target scaling is fixed.

  bool operator==(const ScalingStatistics&) const = default;
};

/// Where training stopped. Each vector is empty, or has a value for each parameter: layer by
/// layer, the weights and then the biases.
struct OptimizerState {
  Optimizer optimizer = Optimizer::sgd;
  Index epochs = 0;
  Index steps = 0;
  std::vector<double> first_moments;   ///< SGD's velocity, or Adam's mean gradient.
  std::vector<double> second_moments;  ///< Adam's mean squared gradient.

  bool operator==(const OptimizerState&) const = default;
};

/// Dense layers between scaled features and scaled targets.
struct NetworkModel {
  std::vector<Layer> layers;
  Activation activation = Activation::relu;
  ScalarType precision = ScalarType::float32;  ///< Of the layers' arithmetic.
  ColumnScaling feature_scaling;
  ColumnScaling target_scaling;
  OptimizerState optimizer_state;
  std::vector<std::string> feature_names;    ///< Empty, or one a feature. The caller sets them.
  std::vector<std::string> target_names;     ///< Empty, or one a target.
  std::vector<SourceColumn> source_columns;  ///< Empty, or where the features came from.
  ScalingStatistics statistics;

  Index features() const { return layers.empty() ? 0 : layers.front().inputs; }
  Index targets() const { return layers.empty() ? 0 : layers.back().outputs; }
  Index parameters() const {
    Index count = 0;
    for (const Layer& layer : layers) count += layer.parameters();
    return count;
  }

  bool operator==(const NetworkModel&) const = default;
};

/// As for a LinearModel. `x` and `out` are in raw units, and may be of either type.
WARPFIT_API void predict(Context& context, const NetworkModel& model, const InputView& x,
                         const OutputView& out);

/// Each target's root mean squared error on (x, y), in raw units. Every value must be finite.
WARPFIT_API std::vector<double> root_mean_squared_error(Context& context, const NetworkModel& model,
                                                        const InputView& x, const InputView& y);

/// Writes the model atomically: on a FileError, a file already at `path` is as it was.
WARPFIT_API void save_model(const NetworkModel& model, const std::filesystem::path& path);

/// Reads a network, bit for bit as it was saved; throws FileError if the file is damaged.
WARPFIT_API NetworkModel load_network(const std::filesystem::path& path);

/// The bytes of the model's file.
WARPFIT_API std::string serialize(const NetworkModel& model);

/// The network that `serialize` gave `text` for. A FileError names `origin` as the file.
WARPFIT_API NetworkModel deserialize_network(std::string_view text,
                                             std::string_view origin = "text");

/// What a model file may hold.
using AnyModel = std::variant<LinearModel, NetworkModel>;

/// Reads a model of whichever kind the file holds.
WARPFIT_API AnyModel load_any_model(const std::filesystem::path& path);

/// The enumerator's own name.
WARPFIT_API std::string_view name_of(Activation activation);
/// Likewise.
WARPFIT_API std::string_view name_of(Optimizer optimizer);

}  // namespace warpfit
