// The fit that float64 regressions give, and whether it has digits enough.
#pragma once

#include <utility>
#include <vector>

#include "least_squares/forms.hpp"
#include "math/error_limits.hpp"

namespace warpfit {

struct FastFit {
  LeastSquaresFit fit;
  double error = 0;  ///< Of the coefficients together.
  /// The targets whose residual sums a pass has measured, each with that as a share of its own.
  std::vector<std::pair<Index, double>> measured;
  bool coefficients_accurate = true;
  bool residual_sums_accurate = true;

  bool stands() const { return coefficients_accurate && residual_sums_accurate; }
};

/// Judges the targets' regressions, and takes the terms that they leave out as aliased. With a
/// `source`, a residual sum that has cancelled in the moments is measured by a float64 pass.
FastFit check_fast_fit_accuracy(const NormalEquations& equations, const Regressions& solved,
                                const ErrorLimits& limits, const ReplayableData* source);

/// Whether the regressions prove that the rank rule would alias none of the terms that they use:
/// under the moments' `formats` or, if those are empty, under any.
bool is_full_rank_certified(const NormalEquations& equations, const Regressions& solved);

}  // namespace warpfit
