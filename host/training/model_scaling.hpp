// The scaling of a new or resumed model, and its parameters under that scaling.
#pragma once

#include <span>
#include <vector>

#include "training/problem.hpp"

namespace warpfit {

/// A model without layers, whose scaling is learned from `columns`, the statistics of [x y] over
/// `rows`. With `options.resume`, they are merged with the statistics that the model has.
NetworkModel make_scaled_model(Backend& backend, const RowSet& rows,
                               std::span<const ColumnStatistics> columns,
                               const TrainingOptions& options, const ModelSpec& spec);

/// The parameters of `previous`, converted to the scaling of `current`.
std::vector<double> convert_parameters(const NetworkModel& previous, const NetworkModel& current);

}  // namespace warpfit
