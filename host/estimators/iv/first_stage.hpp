#pragma once

#include "estimators/iv/two_stage_solver.hpp"
#include "inference/robust_errors.hpp"

namespace warpfit {

/// Replaces the classical F tests of `stages.first_stages` by Wald tests under the covariance of
/// `sandwich`, in one pass for each. `of_all` is the least-squares fit on every column of x.
void test_first_stages_robustly(const LeastSquaresFit& of_all, const SandwichEstimator& sandwich,
                                Stages& stages);

}  // namespace warpfit
