// Many small regressions in one call: one for each group of rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "warpfit/flat_array.hpp"
#include "warpfit/groups.hpp"

namespace warpfit {

/// How one of many fits ended. From `too_few_rows` on, its numbers are NaN.
enum class ManyStatus : std::int32_t {
  ok,
  rank_deficient,     ///< Some terms are aliased, and their coefficients are NaN.
  too_few_rows,       ///< Fewer rows count than `min_rows`.
  infinite_value,     ///< A row that counts holds an infinity.
  inaccurate,         ///< As FitStatus::inaccurate.
  incomplete_window,  ///< The window would start before its group does.
  dropped,            ///< The window's own row has no key or no time.
};

/// The enumerator's own name.
WARPFIT_API std::string_view name_of(ManyStatus status);

/// The arrays of ManyFits that are wanted. The others stay empty.
struct ManyOutputs {
  bool coefficients = true;
  bool std_errors = false;  ///< Classical ones. Ridge has neither these nor `residual_sd`.
  bool residual_sd = false;
  bool r_squared = false;
  bool rmse = false;
  bool fitted = false;
  bool residuals = false;
};

/// What every fit of a call has in common. A row with a NaN in x or in its weight does not
/// count. A NaN in a target leaves the row out for that target only.
struct ManyOptions {
  bool intercept = true;
  std::optional<InputView> weights{};  ///< As in LeastSquaresOptions.
  double alpha = 0;                    ///< The penalty of ridge; zero is least squares.
  std::optional<Index> min_rows{};     ///< By default the terms, the intercept included.
  ManyOutputs outputs{};
};

/// The results, in float64, in the memory of the input. What is undefined is NaN.
struct ManyFits {
  Index fits = 0;  ///< The groups or, for windows, the rows.
  Index targets = 0;
  Index terms = 0;  ///< The intercept, if there is one, and then the features.
  bool has_intercept = true;
  Device device;  ///< The device that ran.

  FlatArray<ManyStatus> status;    ///< One a fit: the last enumerator among its targets'.
  FlatArray<Index> rows_used;      ///< One a fit: the least among its targets'.
  FlatArray<double> coefficients;  ///< fits x targets x terms.
  FlatArray<double> std_errors;    ///< fits x targets x terms.
  FlatArray<double> residual_sd;   ///< fits x targets.
  FlatArray<double> r_squared;     ///< fits x targets.
  FlatArray<double> rmse;          ///< fits x targets.
  FlatArray<double> fitted;        ///< rows x targets: each row by its own group or window.
  FlatArray<double> residuals;     ///< rows x targets.

  Index careful_fits = 0;  ///< Those that float64 left in doubt, and double-double redid.
  Index single_fits = 0;   ///< Those that were fitted one at a time, as by `fit_least_squares`.

  /// fits x targets, if there are several targets and one has a NaN. Otherwise these two are empty,
  /// and `status` and `rows_used` hold for every target.
  FlatArray<ManyStatus> target_status;
  FlatArray<Index> target_rows_used;
};

/// A least squares or ridge fit of each group, in the order of `groups.keys()`. Arrays of
/// `recycled` that nothing else shares are used again, so a warm call allocates no device memory.
WARPFIT_API ManyFits fit_groups(Context& context, const InputView& x, const InputView& y,
                                const Groups& groups, const ManyOptions& options = {},
                                ManyFits recycled = {});

}  // namespace warpfit
