// Fitting by gradient descent: see docs/training.md.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/context.hpp"
#include "warpfit/export.hpp"
#include "warpfit/least_squares.hpp"
#include "warpfit/linear_model.hpp"
#include "warpfit/network_model.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// Of an error e in a scaled target. The loss is its mean over rows and targets.
enum class Loss {
  squared,   ///< e^2.
  absolute,  ///< |e|.
  huber,     ///< e^2 / 2 up to |e| = delta, then delta (|e| - delta / 2).
};

/// The learning rate at step t, from 0.
enum class Schedule {
  constant,
  inverse_time,  ///< rate / (1 + decay t)^decay_power.
  exponential,   ///< rate exp(-decay t).
};

/// How columns are scaled for training.
enum class Scaling {
  standard,  ///< To mean 0 and standard deviation 1.
  minmax,    ///< To the range from 0 to 1.
  none,
  /// As `standard`, but scaled features are bounded, outliers do not set a target's scale under a
  /// robust loss, and the scaling follows the new rows of a resumed model.
  automatic,
};

/// The first weights. Biases start at zero.
enum class Initialization {
  random,  ///< Glorot-uniform.
  zeros,
};

/// Which rows a validation fraction holds out.
enum class ValidationSplit { random, tail };

/// A batch size: every training row in each step.
inline constexpr Index kFullBatch = INT64_MAX;

/// Rows that are scored after each epoch, and never trained on.
struct ValidationData {
  InputView x;
  InputView y;
};

/// What a callback is told.
struct EpochReport {
  Index trial = 0;             ///< Which model of `fit_networks`.
  Index epoch = 0;             ///< Epochs that this call has finished.
  Index epochs = 0;            ///< The most that it will run; 0 if it runs until it has converged.
  double loss = 0;             ///< Of the last finished epoch; NaN before the first.
  double validation_loss = 0;  ///< NaN without validation rows.
};

/// Where a default differs, the comment gives linear descent's and then a network's.
struct TrainingOptions {  // NOLINT(clang-analyzer-optin.performance.Padding): ordered to be read.
  std::optional<Optimizer> optimizer{};   ///< SGD; Adam.
  std::optional<double> learning_rate{};  ///< Chosen and adapted; 0.001 (Adam) or 0.01 (SGD).
  std::optional<Index> epochs{};          ///< Until converged; 100.
  std::optional<Index> batch_size{};      ///< kFullBatch; 32.
  double momentum = 0;                    ///< Of SGD.
  bool nesterov = false;
  double beta1 = 0.9;  ///< Of Adam, as are the next two.
  double beta2 = 0.999;
  double epsilon = 1e-7;
  Schedule schedule = Schedule::constant;
  std::optional<double> decay{};  ///< For a step. Default: 1 (inverse_time) or 0.05 for an epoch.
  double decay_power = 1;

  Loss loss = Loss::squared;
  double huber_delta = 1;
  double loss_factor = 1;  ///< Multiplies the loss: 0.5 gives the half squared error.
  double l2 = 0;  ///< Adds l2 times the sum of the squared weights. The history leaves it out.

  /// Either of these stops training once `patience` epochs in a row have not lowered the best
  /// loss by more than `tolerance`. That is the validation loss if there is one.
  std::optional<Index> patience{};    ///< 10, if only a tolerance is given.
  std::optional<double> tolerance{};  ///< 0, if only a patience is given.
  bool restore_best = true;           ///< With those and validation rows: keep the best epoch.

  double validation_fraction = 0;  ///< Holds out round(fraction * rows).
  ValidationSplit validation_split = ValidationSplit::random;
  std::optional<ValidationData> validation{};  ///< Instead of a fraction; in x's type and memory.

  Scaling scaling = Scaling::automatic;     ///< Learned from the training rows alone.
  std::optional<Scaling> target_scaling{};  ///< Default: as `scaling`.
  std::optional<ScalarType> precision{};    ///< Whatever the input's type: float64; float32.
  bool allow_tf32 = false;                  ///< Lets cuBLAS round float32 operands to 11 bits.
  std::optional<Initialization> initialization{};  ///< Zeros; random.
  bool shuffle = true;                             ///< A new order each epoch.
  std::uint64_t seed = 0;                          ///< Of the split, the weights and the shuffles.
  Missing missing = Missing::error;

  /// Continues this model, whose layers, activation, precision and scaling replace the options'.
  /// N epochs and then M more, with the same rows and options, equal N + M.
  std::optional<NetworkModel> resume{};
  /// The rows may be the first chunk of a stream, and atypical of it. Scaling::automatic then
  /// leaves features that look standardised as they are.
  bool incremental = false;

  /// Called after each epoch; false cancels. A GPU then has to report back every epoch.
  std::function<bool(const EpochReport&)> on_epoch{};
  /// Called every few tens of milliseconds, even within an epoch, as ContextOptions::poll is.
  /// False cancels.
  std::function<bool(const EpochReport&)> on_progress{};
};

/// For `fit_descent`.
struct DescentOptions {
  bool intercept = true;
  /// The first coefficients, in the data's units. They replace those of `training.resume`.
  std::optional<LinearModel> initial_model{};
  TrainingOptions training{};
};

/// For `fit_network` and `fit_networks`.
struct NetworkOptions {
  std::vector<Index> hidden = {64, 32};
  Activation activation = Activation::relu;
  std::vector<Layer> initial_layers{};  ///< If any, they replace `hidden`. They act on scaled data.
  TrainingOptions training{};
};

/// Why training ended.
enum class TrainingStatus {
  converged,    ///< Linear descent is at the optimum, or the training loss met the tolerance.
  epoch_limit,  ///< It ran all of its epochs, and was not seen to converge.
  early_stop,   ///< The validation loss stopped improving.
  cancelled,    ///< By a callback. The model is as far as it had come.
  diverged,     ///< The model is empty, and `advice` says what to change.
};

/// The code that took the steps.
enum class TrainingPath { cpu, fused, cublas };

/// How training went.
struct TrainingSummary {
  TrainingStatus status = TrainingStatus::epoch_limit;
  std::string advice;  ///< Set if it diverged, or was to run until it converged and did not.
  /// One an epoch, in scaled units: the mean over its batches, each taken before its step.
  std::vector<double> loss;
  std::vector<double> validation_loss;  ///< At the end of each epoch; empty without such rows.
  Index best_epoch = 0;  ///< From 1: the lowest validation loss, or else the lowest loss.
  Index parameters = 0;
  double learning_rate = 0;  ///< Of the first step.
  Index rows_used = 0;       ///< Trained on.
  Index validation_rows = 0;
  Index rows_dropped = 0;
  std::vector<double> rmse;             ///< Of the model on the training rows, in raw units.
  std::vector<double> validation_rmse;  ///< Empty without such rows.
  std::vector<double> r_squared;        ///< On the training rows, as in LeastSquaresFit.
  Device device;
  TrainingPath path = TrainingPath::cpu;

  Index epochs() const { return std::ssize(loss); }
};

/// A linear model, and how its training went.
struct DescentFit : TrainingSummary {
  LinearModel model;   ///< In the data's own units.
  NetworkModel state;  ///< The same as one layer on scaled data, for TrainingOptions::resume.
};

/// A network, and how its training went.
struct NetworkFit : TrainingSummary {
  NetworkModel model;
};

/// What sets one model of `fit_networks` apart.
struct Trial {
  std::uint64_t seed = 0;                 ///< Of its weights and shuffles.
  std::optional<double> learning_rate{};  ///< Default: that of the options.
};

/// Fits a linear model. With no learning rate it picks its own steps and runs to the optimum.
WARPFIT_API DescentFit fit_descent(Context& context, const InputView& x, const InputView& y,
                                   const DescentOptions& options = {});

/// Fits dense layers, the last of which has no activation.
WARPFIT_API NetworkFit fit_network(Context& context, const InputView& x, const InputView& y,
                                   const NetworkOptions& options = {});

/// Trains a network for each trial, side by side, on one split and one copy of the data.
WARPFIT_API std::vector<NetworkFit> fit_networks(Context& context, const InputView& x,
                                                 const InputView& y, std::span<const Trial> trials,
                                                 const NetworkOptions& options = {});

/// The enumerator's own name.
WARPFIT_API std::string_view name_of(TrainingStatus status);
/// Likewise.
WARPFIT_API std::string_view name_of(TrainingPath path);

}  // namespace warpfit
