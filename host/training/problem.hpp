#pragma once

#include <span>
#include <vector>

#include "backend/training.hpp"
#include "runtime/backends.hpp"
#include "training/scaling.hpp"

namespace warpfit {

/// What a kind of model asks of the trainer, and its defaults for the options left open.
struct ModelSpec {
  std::vector<Index> widths;
  Index models = 1;
  Activation activation = Activation::identity;
  bool intercept = true;
  Scaling feature_scaling = Scaling::standard;
  double max_squared_row_norm = HUGE_VAL;  ///< Bounds the mean, under Scaling::automatic.
  Optimizer optimizer = Optimizer::sgd;
  Index batch_size = kFullBatch;
  Index epochs = 0;  ///< 0 runs until it has converged.
  ScalarType precision = ScalarType::float64;
};

/// Data that is split, scaled and on its device, and the plan to train on it.
struct Problem {
  Problem(Context& context, const Dataset& data, const TrainingOptions& given,
          const ModelSpec& spec);

  /// Rows of the table.
  Dataset rows(Index first, Index count) const;
  Dataset training_rows() const { return rows(0, setup.plan.rows); }
  std::span<const ColumnStatistics> targets() const {
    return std::span(columns).subspan(setup.plan.features);
  }
  /// Each target's mean squared error under `parameters`, on `data`, which is rows of the table.
  std::vector<double> compute_mse(std::span<const double> parameters, const Dataset& data) const;

  const TrainingOptions& options;
  Backends& backends;
  Backend& backend;
  ScalarType input_type;
  Index planned_epochs;                       ///< 0 runs until it has converged.
  NetworkModel blank;                         ///< The model to come, but for its layers and state.
  std::vector<ColumnStatistics> raw_columns;  ///< Statistics of [x y].
  std::vector<ColumnStatistics> columns;      ///< Statistics of the scaled [x y].
  Index rows_dropped = 0;
  TrainingTable table;
  RunSetup setup;
};

}  // namespace warpfit
