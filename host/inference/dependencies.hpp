// How a fit's aliased terms depend on its kept ones, and so what the data can estimate.
#pragma once

#include <vector>

#include "inference/whitened_fit.hpp"
#include "warpfit/inference.hpp"

namespace warpfit {

struct Dependencies {
  std::vector<LinearDependency> relations;  ///< One for each aliased term.
  std::vector<double> constraints;          ///< As in Uncertainty.
  /// For each kept column, whether no relation involves it. Only then is its coefficient the same
  /// in every least-squares solution.
  std::vector<bool> is_estimable;
};

/// From the fit's moments alone.
Dependencies find_dependencies(const LeastSquaresFit& fit, const WhitenedFit& whitened);

}  // namespace warpfit
