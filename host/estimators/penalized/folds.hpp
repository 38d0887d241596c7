// K-fold cross-validation from moments, for any estimator that one sweep serves.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "least_squares/moments.hpp"
#include "warpfit/folds.hpp"

namespace warpfit {

/// The moments of each fold. Every row is swept once.
std::vector<Moments> compute_fold_moments(Backend& backend, const Dataset& data,
                                          const LeastSquaresOptions& options, const Folds& folds);

/// The moments of the rows of all the folds.
Moments merge_folds(std::span<const Moments> folds);

/// Calls score(model) for each candidate's fit of these moments, in the same order each time.
using FitCandidates =
    std::function<void(Moments training, const std::function<void(const LinearModel&)>& score)>;

/// For each candidate, the root of its held-out mean squared error, averaged over the folds and
/// the targets. A fold in which no row counts is left out. NaN if a model is not finite.
std::vector<double> held_out_rmse(std::span<const Moments> folds, const FitCandidates& fit);

}  // namespace warpfit
