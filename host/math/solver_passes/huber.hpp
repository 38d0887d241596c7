// The passes of Huber regression, whose score is psi(r) = clamp(r, -threshold, threshold).
#pragma once

#include "math/solver_passes/workspace.hpp"

namespace warpfit::passes {

/// Writes the Gram weights w psi / r of iteratively reweighted least squares.
struct HuberWeights {
  static constexpr PassShape kShape{};

  double threshold = 0;

  WARPFIT_FORCE_INLINE void operator()(const WorkspaceRow& row) const {
    row[WorkspaceColumn::gram_weight] = row[WorkspaceColumn::w] * threshold /
                                        select_max(threshold, std::fabs(row[WorkspaceColumn::r]));
  }
};

/// Writes the Gram weights w^2 of the covariance, and returns the weighted sums of psi^2 and psi'.
struct HuberScores {
  static constexpr PassShape kShape{.sums = 2};
  struct Result {
    double squares;
    double derivatives;
  };

  double threshold = 0;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double w = row[WorkspaceColumn::w];
    const double r = row[WorkspaceColumn::r];
    const bool is_inside = std::fabs(r) <= threshold;
    row[WorkspaceColumn::gram_weight] = w * w;
    return {w * (is_inside ? r * r : threshold * threshold), is_inside ? w : 0};
  }
};

}  // namespace warpfit::passes
