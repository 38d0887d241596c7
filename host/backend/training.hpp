// What the trainer may ask of a device. Arguments are checked before they get here.
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/views.hpp"
#include "math/training/plan.hpp"
#include "warpfit/network_model.hpp"

namespace warpfit {

/// Some rows of the caller's data, which is in host memory or on this device.
struct RowSet {
  Dataset data;
  Index first = 0;
  Index count = 0;
  const Index* list = nullptr;  ///< If set: `count` ascending rows in host memory, and no `first`.

  Index row(Index position) const { return list != nullptr ? list[position] : first + position; }
};

/// The arguments of `scale_value` for each column of [x y].
struct ColumnMap {
  std::vector<double> offsets;
  std::vector<double> factors;
};

/// Of one column's scaled values. A NaN or an infinity makes the sums non-finite.
struct ColumnSums {
  double sum = 0;
  double squares = 0;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
};

/// Scaled rows of [x y] on this device: row-major, with any stride, the training rows first.
/// The trainer may read and rewrite them with Backend's operations before a run starts.
struct TrainingTable {
  OutputView values;
  std::shared_ptr<void> storage;  ///< Null if they are the backend's until its next `prepare`.
};

/// One model. Each vector holds, layer by layer, Layer::weights and then Layer::biases. A run
/// rounds them to its precision.
struct ModelState {
  Progress progress;
  std::vector<double> parameters;
  std::vector<double> first_moments;    ///< Empty unless plan.update.moments() >= 1.
  std::vector<double> second_moments;   ///< Empty unless it is 2.
  std::vector<double> best_parameters;  ///< Empty unless plan.keep_best.
};

struct RunSetup {
  TrainingPlan plan;
  std::vector<Index> widths;  ///< The features, the hidden layers (none if linear), the targets.
  InputView table;            ///< A TrainingTable's values, whose type is the run's precision.
  /// Empty, or, with no hidden layer, a factor on plan.l2 for each feature's weights.
  std::vector<double> feature_penalties;
  bool allow_tf32 = false;
};

/// The most epochs that one `advance` closes.
inline constexpr Index kMaxEpochsPerAdvance = 1024;

/// Models that train side by side, as training/plan.hpp sets out. A model's bits depend neither on
/// the thread count nor on how its steps are cut into calls.
class TrainingRun {
 public:
  virtual ~TrainingRun() = default;

  virtual TrainingPath path() const = 0;

  /// Takes `steps` steps with each model, or fewer if it stops, and waits. The running models are
  /// all at one step. Fills in each one's progress, and the losses of the epochs that it closed in
  /// this call: `losses` has an equal share for each model, with room for all that it could close.
  virtual void advance(Index steps, std::span<Progress> progress,
                       std::span<EpochLosses> losses) = 0;

  virtual ModelState read(Index model) = 0;
  virtual void write(Index model, const ModelState& state) = 0;
};

class TrainingBackend {
 public:
  virtual ~TrainingBackend() = default;

  /// In float64, in a fixed order. There is at least one row.
  virtual std::vector<ColumnSums> column_sums(const RowSet& rows, const ColumnMap& map) = 0;

  /// Scales in float64, then rounds. `validation` may have no rows.
  virtual TrainingTable prepare(const RowSet& training, const RowSet& validation,
                                const ColumnMap& map, ScalarType precision) = 0;

  /// Takes all the memory that the run needs, or throws. One run exists at a time, and the
  /// backend's other operations may be called while it does.
  virtual std::unique_ptr<TrainingRun> start(const RunSetup& setup,
                                             std::span<const ModelState> models) = 0;

  /// Scales x, runs the layers in the model's precision, unscales, and rounds to the type of `out`.
  /// On device memory it only enqueues.
  virtual void predict(const NetworkModel& model, const InputView& x, const OutputView& out) = 0;

  /// For each target, the sum over the rows of (scaled y - the last layer's output)^2, in float64.
  virtual std::vector<double> squared_errors(const NetworkModel& model, const Dataset& data) = 0;
};

}  // namespace warpfit
