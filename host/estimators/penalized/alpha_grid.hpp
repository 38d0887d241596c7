#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit {

/// The held-out errors of some alphas.
struct GridErrors {
  std::vector<double> alphas;
  std::vector<double> rmse;
  bool converged = true;

  /// The first index with the least error. A NaN is the worst.
  Index find_best() const {
    const auto worst_if_nan = [](double error) { return std::isnan(error) ? HUGE_VAL : error; };
    return std::ranges::min_element(rmse, {}, worst_if_nan) - rmse.begin();
  }
};

/// Continues a geometric grid past its least alpha, three decades at a time, while the error there
/// still falls or that alpha is above `weak_penalty_alpha`. `evaluate` gives the errors of further
/// alphas. The result ends with the last extension that lowered the least error materially; with
/// `stop_at_first`, with the first.
GridErrors extend_grid(GridErrors grid, double weak_penalty_alpha, bool stop_at_first,
                       const std::function<GridErrors(std::vector<double>)>& evaluate);

}  // namespace warpfit
