// What the estimators have in common.
#pragma once

#include "warpfit/estimator_fit.hpp"

namespace warpfit {

/// Throws InvalidArgument unless it is 1 or more.
void check_iterations(Index max_iterations);

/// Inference works on a LeastSquaresFit, so an estimator puts its own numbers in one, and ends
/// here.
EstimatorFit to_estimator_fit(LeastSquaresFit fit, Inference inference);

}  // namespace warpfit
