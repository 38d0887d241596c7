#pragma once

#include <cstdint>
#include <vector>

#include "warpfit/export.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// The most folds. Each holds a matrix of the terms' cross-products.
inline constexpr Index kMaxFolds = 1000;

/// How cross-validation deals out the rows. Folds differ in size by at most one row.
struct Folds {
  Index count = 5;
  bool shuffle = true;  ///< Otherwise each fold is a run of rows, as in scikit-learn's KFold.
  std::uint64_t seed = 0;
};

/// The best fit, and how each alpha did.
template <class Fit>
struct Validation {
  Fit fit;  ///< Of all the rows, at the best alpha.
  std::vector<double> alphas;
  /// One an alpha: the root of the held-out mean squared error, averaged over folds and targets.
  std::vector<double> rmse;
  std::vector<Fit> path;  ///< Of all the rows, at each alpha.
  Index best = 0;         ///< The first with the least error.
  /// Whether an alpha below the default grid has a lower error, and the grid was not extended.
  bool grid_too_short = false;
};

/// The fold of each row, from 0. It is the same on every machine.
WARPFIT_API std::vector<Index> assign_folds(Index rows, const Folds& folds);

}  // namespace warpfit
