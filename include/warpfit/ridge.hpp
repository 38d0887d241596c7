// Ridge regression, as scikit-learn defines it: the least sum of w * residual^2, plus alpha times
// the sum of the terms' squared coefficients, in the data's own units.
#pragma once

#include <span>
#include <vector>

#include "warpfit/accumulator.hpp"
#include "warpfit/folds.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit {

/// The penalty, and how the data is read.
struct RidgeOptions {
  double alpha = 1;                     ///< Zero gives least squares, with the minimum norm.
  std::vector<double> target_alphas{};  ///< Empty, or one a target, in place of `alpha`.
  LeastSquaresOptions data{};           ///< `minimum_norm` has no effect.
};

/// The model at one penalty.
struct RidgeFit {
  LinearModel model;
  /// `rank_deficient` if alpha is zero, or too small to tell collinear terms apart.
  FitStatus status = FitStatus::ok;
  std::vector<double> alphas;  ///< One a target.
  Index rows_used = 0;
  Index rows_dropped = 0;
  std::vector<double> r_squared;  ///< This and the rest are as in LeastSquaresFit.
  std::vector<double> rmse;
  Device device;
};

/// Takes the same data as `fit_least_squares`.
WARPFIT_API RidgeFit fit_ridge(Context& context, const InputView& x, const InputView& y,
                               const RidgeOptions& options = {});
/// The accumulator's options stand in for `options.data`.
WARPFIT_API RidgeFit fit_ridge(Context& context, const Accumulator& rows,
                               const RidgeOptions& options = {});

/// A fit for each alpha, from one sweep. No alphas means a grid of 50 that spans the data's scales.
WARPFIT_API std::vector<RidgeFit> ridge_path(Context& context, const InputView& x,
                                             const InputView& y, std::span<const double> alphas,
                                             const LeastSquaresOptions& options = {});
/// The same, of accumulated rows.
WARPFIT_API std::vector<RidgeFit> ridge_path(Context& context, const Accumulator& rows,
                                             std::span<const double> alphas);

/// The alphas to try, and the folds to try them on.
struct RidgeValidationOptions {
  std::vector<double> alphas{};  ///< As for `ridge_path`.
  Folds folds{};
  LeastSquaresOptions data{};
};

/// The best ridge fit, and how each alpha did.
using RidgeValidation = Validation<RidgeFit>;

/// Picks alpha by K-fold cross-validation, from one sweep.
WARPFIT_API RidgeValidation cross_validate_ridge(Context& context, const InputView& x,
                                                 const InputView& y,
                                                 const RidgeValidationOptions& options = {});
/// The same, with the rows of each fold in an accumulator.
WARPFIT_API RidgeValidation cross_validate_ridge(Context& context,
                                                 std::span<const Accumulator> folds,
                                                 std::span<const double> alphas = {});

}  // namespace warpfit
