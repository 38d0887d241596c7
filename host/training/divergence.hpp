#pragma once

#include <span>

#include "training/problem.hpp"

namespace warpfit {

/// True if a run that ended with finite parameters has diverged. `fit` has its status and loss
/// history, and `mse` each scaled target's mean squared error on the training rows.
bool has_diverged(const Problem& problem, const TrainingSummary& fit, std::span<const double> mse,
                  std::span<const double> initial_parameters);

/// Sets the status and the advice of `fit`, and empties its model.
void mark_diverged(const Problem& problem, NetworkFit& fit);

}  // namespace warpfit
