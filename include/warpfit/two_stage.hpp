// Instrumental variables, by two-stage least squares: see docs/estimators.md.
#pragma once

#include <vector>

#include "warpfit/accumulator.hpp"
#include "warpfit/estimator_fit.hpp"
#include "warpfit/summary.hpp"

namespace warpfit {

/// Staiger and Stock's rule of thumb: instruments are weak below this first-stage F.
inline constexpr double kWeakInstrumentsF = 10;

/// x holds both the features and the instruments. Its other columns instrument themselves.
struct TwoStageOptions {
  std::vector<Index> endogenous{};   ///< Columns of x, from 0, that are confounded.
  std::vector<Index> instruments{};  ///< Columns of x that are not in the model.
  /// Any covariance but HC2 and HC3. Weights go in `data`, not in `errors.rows`.
  InferenceOptions errors{};
  LeastSquaresOptions data{};  ///< `minimum_norm` has no effect.
};

/// What the instruments explain of an endogenous term, beyond what the exogenous terms do.
struct FirstStage {
  Index term = 0;  ///< Of the model, from 0.
  /// Under the fit's covariance, and conditional on the other endogenous terms
  /// (Sanderson-Windmeijer).
  double f_statistic = 0;
  double f_p_value = 0;
  double partial_r_squared = 0;

  bool weak() const { return !(f_statistic >= kWeakInstrumentsF); }
};

/// The model's features are the columns of x without the instruments.
struct TwoStageFit : EstimatorFit {
  std::vector<Index> features;           ///< Those columns, in order.
  Index instruments = 0;                 ///< The instruments' terms that are not aliased.
  std::vector<FirstStage> first_stages;  ///< For each endogenous term that is not aliased.
};

/// One sweep, and another for errors that are not classical. Throws InvalidArgument if the
/// instruments cannot tell the endogenous terms apart.
WARPFIT_API TwoStageFit fit_two_stage(Context& context, const InputView& x, const InputView& y,
                                      const TwoStageOptions& options);
/// With classical errors. The accumulator's options stand in for `options.data`.
WARPFIT_API TwoStageFit fit_two_stage(Context& context, const Accumulator& rows,
                                      const TwoStageOptions& options);

/// Coefficients with their tests, and the first stages.
WARPFIT_API Summary summarize(const TwoStageFit& fit);

}  // namespace warpfit
