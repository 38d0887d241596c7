#pragma once

#include <span>

#include "base/views.hpp"
#include "warpfit/training.hpp"

namespace warpfit {

/// Throws InvalidArgument unless the data and each option make sense.
void check_training(const Dataset& data, const TrainingOptions& options);

void check_learning_rate(const std::optional<double>& rate);

/// Throws InvalidArgument unless `name`, with these sizes, fits the data's columns.
void check_columns_match(const Dataset& data, Index features, Index targets, const char* name);

/// Throws InvalidArgument unless each width is positive and the models fit in the host's memory.
void check_widths(std::span<const Index> widths, Index models);

}  // namespace warpfit
