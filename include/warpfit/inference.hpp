// Standard errors, tests, intervals and diagnostics of a least-squares fit: see docs/inference.md.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/least_squares.hpp"
#include "warpfit/uncertainty.hpp"

namespace warpfit {

/// How the coefficients' covariance is estimated, as statsmodels defines each.
enum class Covariance { classical, hc0, hc1, hc2, hc3, cluster, hac };

/// The enumerator's name.
WARPFIT_API std::string_view covariance_name(Covariance covariance);
/// Its inverse; throws InvalidArgument for any other text.
WARPFIT_API Covariance parse_covariance(std::string_view name);

/// What the data of a fit has besides x and y.
struct RowOptions {
  std::optional<InputView> weights{};  ///< The weights of the fit.
  /// Empty, or every row's number, from 0, in order of time. Newey-West and Durbin-Watson use it.
  std::span<const Index> order{};
};

/// Which errors to compute.
struct InferenceOptions {
  Covariance covariance = Covariance::classical;
  double level = 0.95;                       ///< Of the intervals.
  std::span<const std::int64_t> clusters{};  ///< For `cluster`: any id for each row, on the host.
  Index lags = 0;                            ///< For `hac`: Newey-West, with Bartlett's weights.
  RowOptions rows{};
  /// For `hac`: empty, or each row's time, on the host, in place of `rows.order`. Rows with equal
  /// times form one period, and `lags` counts periods (Driscoll-Kraay).
  std::span<const std::int64_t> times{};
};

/// An aliased term, and the terms of which it is a linear combination. Terms count from 0.
struct LinearDependency {
  Index term = 0;
  bool involves_intercept = false;
  std::vector<Index> explaining_terms{};  ///< Ascending. None of them is aliased.

  bool operator==(const LinearDependency&) const = default;
};

/// The dependency in words, with the term names of `model`: "a linear combination of 'a' and 'b'".
WARPFIT_API std::string format_dependency(const LinearModel& model,
                                          const LinearDependency& dependency);

/// Each vector has a value for the intercept, if there is one, and then for each term. What is
/// aliased or undefined is NaN.
struct TargetInference {
  std::vector<double> coefficients;
  std::vector<double> std_errors;
  std::vector<double> t_values;
  std::vector<double> p_values;  ///< Two-sided.
  std::vector<double> conf_low;
  std::vector<double> conf_high;
  double residual_sd = 0;  ///< Of a row of weight one.
  double r_squared = 0;    ///< Without an intercept, R² and F are uncentred.
  double adjusted_r_squared = 0;
  double f_statistic = 0;  ///< That every term is zero, under the chosen covariance.
  double f_p_value = 0;
  double log_likelihood = 0;
  double aic = 0;
  double bic = 0;
};

/// The statistics of a fit.
struct Inference {
  Covariance covariance = Covariance::classical;
  double level = 0.95;
  Index clusters = 0;  ///< Those that hold a row of the fit.
  Index lags = 0;
  Index df_model = 0;     ///< The rank, without the intercept.
  Index df_residual = 0;  ///< The rows used, less the rank.
  Index df_tests = 0;     ///< Of t and F: `df_residual`, or `clusters` or `periods` less one.
  /// Variance inflation factors, laid out as the coefficients. NaN for the intercept.
  std::vector<double> vif;
  std::vector<TargetInference> targets;
  /// Copy it to the model, for `predict_interval`. Absent if no interval is defined.
  std::optional<Uncertainty> uncertainty;
  Index periods = 0;  ///< The number of distinct `times` if any time repeats, and otherwise 0.
  std::vector<LinearDependency> dependencies;  ///< One for each aliased term, in order.
};

/// Classical inference from a whole or accumulated fit. It reads no data.
WARPFIT_API Inference infer(const LeastSquaresFit& fit, double level = 0.95);

/// Inference with any covariance. All but the classical one read the fit's data again.
WARPFIT_API Inference infer(Context& context, const LeastSquaresFit& fit, const InputView& x,
                            const InputView& y, const InferenceOptions& options);

/// The covariance of one target's coefficients: a square, in their order.
WARPFIT_API std::vector<double> covariance_matrix(const LinearModel& model,
                                                  const Inference& inference, Index target = 0);

/// Values for the rows of a fit, in host memory. They are NaN for a dropped row.
struct Diagnostics {
  std::vector<double> residuals;      ///< y - prediction, unweighted; target by target.
  std::vector<double> leverage;       ///< The diagonal of the hat matrix; zero at zero weight.
  std::vector<double> durbin_watson;  ///< One a target, of the weighted residuals that count.
};

/// Reads the fit's data again.
WARPFIT_API Diagnostics diagnose(Context& context, const LeastSquaresFit& fit, const InputView& x,
                                 const InputView& y, const RowOptions& options = {});

/// What an interval around a prediction is meant to hold.
enum class Interval {
  confidence,  ///< For the mean.
  prediction,  ///< For the target of a new row.
};

/// The kind of interval, and its probability.
struct IntervalOptions {
  Interval interval = Interval::confidence;
  double level = 0.95;
  /// For a prediction interval: one column, with the rows, type and memory of `x`. By default every
  /// row has the mean training weight.
  std::optional<InputView> weights{};
};

/// As `predict`, but `out` has three columns for each target: the prediction, the lower end and
/// the upper end. The model needs its `uncertainty`. Both ends are NaN for a row that violates a
/// linear dependency of the training terms. This returns when `out` is written.
WARPFIT_API void predict_interval(Context& context, const LinearModel& model, const InputView& x,
                                  const OutputView& out, const IntervalOptions& options = {});

}  // namespace warpfit
