// The passes that every iterative fit uses.
#pragma once

#include "math/solver_passes/workspace.hpp"

namespace warpfit::passes {

/// Writes r for the coefficients g.
struct Residuals {
  static constexpr PassShape kShape{.predictors = 1};

  WARPFIT_FORCE_INLINE void operator()(const WorkspaceRow& row) const {
    row[WorkspaceColumn::r] = row[WorkspaceColumn::y] - row.predictors[0];
  }
};

/// Writes r for the coefficients g, and returns weighted sums over it.
struct Losses {
  static constexpr PassShape kShape{.predictors = 1, .sums = 3};
  struct Result {
    double check_loss;
    double sum;
    double squares;
  };

  double quantile = 0.5;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double w = row[WorkspaceColumn::w];
    Residuals()(row);
    const double r = row[WorkspaceColumn::r];
    return {w * select_max(quantile * r, (quantile - 1) * r), w * r, w * r * r};
  }
};

/// Splits the rows by whether r, or |r| if `absolute`, is at most `threshold`.
struct CountBelow {
  static constexpr PassShape kShape{.sums = 1, .maxima = 2};
  struct Result {
    double weight;
    double max_below;
    double negated_min_above;
  };

  double threshold = 0;
  bool absolute = false;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double w = row[WorkspaceColumn::w];
    const double r = row[WorkspaceColumn::r];
    const double value = select_max(r, absolute ? -r : r);
    const bool is_below = value <= threshold;
    return {is_below ? w : 0, is_below ? value : -HUGE_VAL, is_below ? -HUGE_VAL : -value};
  }
};

}  // namespace warpfit::passes
