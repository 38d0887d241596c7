#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "warpfit/context.hpp"
#include "warpfit/export.hpp"
#include "warpfit/linear_model.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// The most columns, terms and targets together, that a fit takes.
inline constexpr Index kMaxColumns = 16384;

/// The arithmetic of a fit.
enum class Form {
  automatic,  ///< The first of the others that leaves about 13 digits.
  fast,       ///< Float64 sums and Cholesky. Forced, it is `inaccurate` under nine digits.
  careful,    ///< Double-double sums and Cholesky.
  refined,    ///< Float64 sums, corrected by residuals in double-double. Forced, it still gives
              ///< way to `careful` where that correction would not do.
};

/// What to do with a row that holds a NaN. An infinity is always an error.
enum class Missing { error, drop_row };

/// What to fit, and how.
struct LeastSquaresOptions {
  bool intercept = true;
  Missing missing = Missing::error;
  Form form = Form::automatic;
  /// One column, with x's rows, type and memory. The fit minimises the sum of w * residual^2, and
  /// a row of weight zero does not count.
  std::optional<InputView> weights{};
  /// Empty, or one a feature: the model's terms are x, x^2, ... up to that power.
  std::vector<Index> degrees{};
  /// Of the solutions to a rank-deficient problem, take the one whose coefficients, without the
  /// intercept, have the least norm. Otherwise aliased terms get zero.
  bool minimum_norm = false;
  /// Skip the exact Gram matrix where a cheaper route gives the same coefficients. The fit then has
  /// no `moments` for inference or an Accumulator.
  bool coefficients_only = false;
};

/// How a fit came out.
enum class FitStatus {
  ok,
  rank_deficient,  ///< Some terms are aliased.
  inaccurate,      ///< No trustworthy answer, and the coefficients are NaN: no digit is correct,
                   ///< Form::fast was in doubt, or the answer is beyond the range of float64.
  not_converged,   ///< An iterative fit stopped short. Its coefficients are the last that it had.
};

/// The name of the enumerator `status`.
WARPFIT_API std::string_view name_of(FitStatus status);

/// The cross-products of a fit's columns. Only the library can read them.
struct Moments;

/// The model, and how far it can be trusted.
struct LeastSquaresFit {
  LinearModel model;
  FitStatus status = FitStatus::ok;
  Index rows_used = 0;            ///< Those of weight zero are neither used nor dropped.
  Index rows_dropped = 0;         ///< For a missing value.
  Index rank = 0;                 ///< The terms that are not aliased, the intercept included.
  std::vector<Index> aliased;     ///< The model's terms, from 0, that earlier ones explain.
  std::vector<double> r_squared;  ///< One a target; uncentred without an intercept. NaN if the
                                  ///< target does not vary.
  std::vector<double> rmse;       ///< One a target: sqrt(sum of w * residual^2 / sum of w).
  Device device;                  ///< The device that ran.
  Form form = Form::fast;         ///< The form that gave the answer.
  /// An estimate of the condition number of the terms that are not aliased, each scaled to unit
  /// length, after centring if there is an intercept.
  double condition = 1;
  double digits = 0;          ///< An estimate of the coefficients' correct digits, up to 15.
  bool minimum_norm = false;  ///< Whether aliased terms have a share of the coefficients.
  std::shared_ptr<const Moments> moments;  ///< What inference starts from.
};

/// Minimises the squared error of each column of `y` on the terms of `x`. The two share a row
/// count, a type and a memory space.
WARPFIT_API LeastSquaresFit fit_least_squares(Context& context, const InputView& x,
                                              const InputView& y,
                                              const LeastSquaresOptions& options = {});

}  // namespace warpfit
