// Two-stage least squares from the moments of [features, instruments, targets].
#pragma once

#include <memory>
#include <vector>

#include "base/workers.hpp"
#include "least_squares/moments.hpp"
#include "warpfit/two_stage.hpp"

namespace warpfit {

/// Throws InvalidArgument unless the two lists are distinct columns of an x this wide.
void check_roles(const TwoStageOptions& options, Index columns);

/// The first-stage residual of an endogenous term, less its two-stage fit on the other endogenous
/// terms.
struct ConditionalResidual {
  Index term = 0;            ///< Among the terms of all the columns of x.
  Index df_instruments = 0;  ///< The instruments, less those other terms.
  LinearModel model;         ///< Predicts the residual from all the columns of x.
};

struct Stages {
  /// y on the terms as the instruments predict them. Its RMSE and R² are of the terms themselves.
  LeastSquaresFit second;
  std::vector<Index> features;
  Index instruments = 0;
  std::vector<FirstStage> first_stages;                    ///< With classical tests.
  std::vector<ConditionalResidual> conditional_residuals;  ///< One for each first stage.
  /// The first stages' kept terms, among those of all the columns of x, with the instruments last.
  std::vector<Index> regressor_terms;
  /// These two models are of all the columns of x. The first is the fit. The second has a target
  /// for each of the fit's coefficients, which is that term's prediction.
  LinearModel structural;
  LinearModel predicted_terms;
};

/// Throws InvalidArgument if no row counts, or if the instruments are too few.
Stages solve_stages(const std::shared_ptr<const Moments>& moments, const TwoStageOptions& options,
                    Workers& workers);

}  // namespace warpfit
