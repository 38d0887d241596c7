// Fits that outliers in y cannot throw: see docs/estimators.md. Each holds a float64 copy of the
// rows on the device that runs it. A weight of k gives the coefficients of k copies of its row.
#pragma once

#include <span>
#include <vector>

#include "warpfit/estimator_fit.hpp"
#include "warpfit/summary.hpp"

namespace warpfit {

/// The objective is the weighted mean of the check loss, r * (quantile - [r < 0]) for a residual r,
/// plus alpha times the sum of the terms' absolute coefficients.
struct QuantileOptions {
  double quantile = 0.5;  ///< Between 0 and 1. A half gives least absolute deviations.
  double alpha = 0;       ///< Above zero, no term is aliased and there are no standard errors.
  double level = 0.95;    ///< Of the intervals.
  Index max_iterations = 1000;
  LeastSquaresOptions data{};  ///< `minimum_norm` has no effect.
};

/// The model of one quantile. Its errors are those of statsmodels' QuantReg.
struct QuantileFit : EstimatorFit {
  double quantile = 0.5;
  std::vector<double> objectives;    ///< These three have one value a target.
  std::vector<double> duality_gaps;  ///< How far the objective may be above the optimum.
  std::vector<Index> iterations;
};

/// Solves the linear program by an interior-point method, on the same data as `fit_least_squares`.
WARPFIT_API QuantileFit fit_quantile(Context& context, const InputView& x, const InputView& y,
                                     const QuantileOptions& options = {});
/// A fit for each of `quantiles`, which stand in for `options.quantile`, from one copy of the rows.
WARPFIT_API std::vector<QuantileFit> fit_quantiles(Context& context, const InputView& x,
                                                   const InputView& y,
                                                   std::span<const double> quantiles,
                                                   const QuantileOptions& options = {});

/// The loss is squared within `threshold` scales of the fit, and linear beyond. The scale is the
/// residuals' median absolute value over 0.6745, as in statsmodels' default RLM.
struct HuberOptions {
  double threshold = 1.345;  ///< The default keeps 95% of the efficiency on normal errors.
  double level = 0.95;       ///< Of the intervals.
  Index max_iterations = 1000;
  LeastSquaresOptions data{};  ///< `minimum_norm` has no effect.
};

/// Its errors are those of statsmodels' RLM.
struct HuberFit : EstimatorFit {
  double threshold = 1.345;
  std::vector<double> scales;     ///< One a target. Zero if most rows are fitted exactly.
  std::vector<Index> iterations;  ///< One a target.
};

/// Reweighted least squares, on the same data as `fit_least_squares`.
WARPFIT_API HuberFit fit_huber(Context& context, const InputView& x, const InputView& y,
                               const HuberOptions& options = {});

/// Coefficients with their tests, the objective and its gap.
WARPFIT_API Summary summarize(const QuantileFit& fit);
/// Coefficients with their tests, and the scale.
WARPFIT_API Summary summarize(const HuberFit& fit);

}  // namespace warpfit
