// The lasso and the elastic net, as scikit-learn defines them: the least of half the weighted mean
// squared error, plus alpha * (l1_ratio * |b|_1 + (1 - l1_ratio) * |b|^2 / 2), where b holds the
// terms' coefficients in the data's own units. Each target is fitted alone.
#pragma once

#include <span>
#include <vector>

#include "warpfit/ridge.hpp"
#include "warpfit/summary.hpp"

namespace warpfit {

/// The penalty, when to stop, and how the data is read.
struct ElasticNetOptions {
  double alpha = 1;              ///< For a single fit. Zero gives least squares.
  double l1_ratio = 0.5;         ///< From 0, which is ridge, to 1, which is the lasso.
  double tolerance = 1e-10;      ///< Of the duality gap, as a share of the objective.
  Index max_iterations = 10000;  ///< Cycles through the terms, for each alpha and target.
  /// For a path or a validation. Empty means 100, from the least that zeroes every term down to a
  /// thousandth of it.
  std::vector<double> alphas{};
  Folds folds{};               ///< For a validation.
  LeastSquaresOptions data{};  ///< `minimum_norm` has no effect. An accumulator has its own.
  /// Whether a validation continues its default alphas downwards where that lowers the error.
  /// False keeps scikit-learn's grid.
  bool extend_alphas = true;
};

/// The model at one penalty.
struct ElasticNetFit : RidgeFit {
  double l1_ratio = 0.5;
  /// One a target: how far the objective may be above the optimum.
  std::vector<double> duality_gaps;
  std::vector<Index> iterations;  ///< One a target.
};

/// The best elastic net, and how each alpha did. The status of `fit` is `not_converged` if that of
/// any fold's fit was.
using ElasticNetValidation = Validation<ElasticNetFit>;

/// One sweep of the same data as `fit_least_squares`, then coordinate descent on its moments.
WARPFIT_API ElasticNetFit fit_elastic_net(Context& context, const InputView& x, const InputView& y,
                                          const ElasticNetOptions& options = {});
/// The same, of accumulated rows.
WARPFIT_API ElasticNetFit fit_elastic_net(Context& context, const Accumulator& rows,
                                          const ElasticNetOptions& options = {});

/// A fit for each of the alphas, from one sweep. Each starts from the last, so falling alphas are
/// the fastest.
WARPFIT_API std::vector<ElasticNetFit> elastic_net_path(Context& context, const InputView& x,
                                                        const InputView& y,
                                                        const ElasticNetOptions& options = {});
/// The same, of accumulated rows.
WARPFIT_API std::vector<ElasticNetFit> elastic_net_path(Context& context, const Accumulator& rows,
                                                        const ElasticNetOptions& options = {});

/// Picks one of the alphas by K-fold cross-validation, from one sweep.
WARPFIT_API ElasticNetValidation cross_validate_elastic_net(Context& context, const InputView& x,
                                                            const InputView& y,
                                                            const ElasticNetOptions& options = {});
/// The same, with the rows of each fold in an accumulator.
WARPFIT_API ElasticNetValidation cross_validate_elastic_net(Context& context,
                                                            std::span<const Accumulator> folds,
                                                            const ElasticNetOptions& options = {});

/// Coefficients, the penalty, the terms that it keeps, R² and the rows.
WARPFIT_API Summary summarize(const ElasticNetFit& fit);

}  // namespace warpfit
