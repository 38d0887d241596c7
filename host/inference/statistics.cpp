#include "inference/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "inference/dependencies.hpp"
#include "inference/distributions.hpp"
#include "inference/uncertainty.hpp"
#include "runtime/checks.hpp"

namespace warpfit {
namespace {

// Relative to its classical value, a sandwich standard error is rounding error if it is under this
// fraction of the largest such ratio, which is the precision of the meat's Cholesky factor.
constexpr double kMeatRootPrecision = 0x1p-20;
// So is one within the coefficients' own error: this fraction of the target's norm, but within the
// two fractions of the residual standard deviation.
constexpr double kEffectPrecision = 0x1p-40;
constexpr double kMinEffectError = 0x1p-30;
constexpr double kMaxEffectError = 0x1p-14;

// A ratio to a variance of zero tests nothing.
double finite_or_undefined(double value) { return std::isfinite(value) ? value : kUndefined; }

// spread * scale / 2^exponent, with no overflow on the way.
double in_data_units(double spread, double scale, int exponent) {
  int scale_exponent = 0;
  const double fraction = std::frexp(scale, &scale_exponent);
  return std::ldexp(spread * fraction, scale_exponent - exponent);
}

// As statsmodels has them: the variance is not counted among the parameters.
void add_measures_of_fit(const LeastSquaresFit& fit, Index target, TargetInference& result) {
  const Moments& moments = *fit.moments;
  const auto rows = static_cast<double>(fit.rows_used);
  const auto rank = static_cast<double>(fit.rank);
  const double freedom = rows > rank ? rows - rank : kUndefined;
  const double constants = fit.model.has_intercept ? 1 : 0;
  result.r_squared = fit.r_squared[target];
  result.adjusted_r_squared = 1 - (1 - result.r_squared) * (rows - constants) / freedom;
  result.residual_sd = std::ldexp(fit.rmse[target] * std::sqrt(moments.weight().high / freedom),
                                  moments.weight_exponent / 2);
  const double log_variance = 2 * std::log(result.residual_sd) + std::log(freedom / rows);
  result.log_likelihood = finite_or_undefined(
      (moments.log_weights - rows * (log_variance + std::log(2 * std::numbers::pi) + 1)) / 2);
  result.aic = 2 * rank - 2 * result.log_likelihood;
  result.bic = std::log(rows) * rank - 2 * result.log_likelihood;
}

}  // namespace

Inference make_empty_inference(const LeastSquaresFit& fit, double level) {
  check_fit(fit);
  check_level(level);
  const LinearModel& model = fit.model;
  const Index first_term = model.has_intercept ? 1 : 0;
  const Index terms = model.terms();
  const std::vector<double> undefined(first_term + terms, kUndefined);
  Inference inference{.level = level,
                      .df_model = std::max<Index>(0, fit.rank - first_term),
                      .df_residual = fit.rows_used - fit.rank,
                      .df_tests = fit.rows_used - fit.rank,
                      .vif = undefined};
  for (Index target = 0; target < model.targets; ++target) {
    TargetInference result{undefined, undefined, undefined, undefined, undefined, undefined};
    result.f_statistic = result.f_p_value = kUndefined;
    if (model.has_intercept) result.coefficients[0] = model.intercepts[target];
    std::copy_n(model.coefficients.begin() + target * terms, terms,
                result.coefficients.begin() + first_term);
    if (!fit.minimum_norm) {
      for (const Index term : fit.aliased) result.coefficients[first_term + term] = kUndefined;
    }
    add_measures_of_fit(fit, target, result);
    inference.targets.push_back(std::move(result));
  }
  return inference;
}

Statistics::Statistics(const LeastSquaresFit& fit, const WhitenedFit& whitened,
                       Inference& inference)
    : fit_(fit),
      whitened_(whitened),
      inference_(inference),
      reach_(t_for_level(inference.level, inference.df_tests)),
      classical_spreads_(spreads(whitened.root())) {
  const Gram& gram = whitened.gram();
  const Index first_term = gram.coordinates().first_term;
  Dependencies dependencies = find_dependencies(fit, whitened);
  inference.dependencies = std::move(dependencies.relations);
  is_estimable_ = std::move(dependencies.is_estimable);
  Uncertainty uncertainty{
      .degrees_of_freedom = inference.df_tests,
      .mean_weight =
          std::ldexp(gram.weight() / static_cast<double>(fit.rows_used), gram.weight_exponent()),
      .constraints = std::move(dependencies.constraints)};
  for (Index j = first_term; j < fit.rank; ++j) {
    const Index column = whitened.kept()[j];
    inference.vif[column] =
        gram.mean_square(column) * gram.weight() * classical_spreads_[j] * classical_spreads_[j];
    uncertainty.kept.push_back(column - first_term);
  }
  if (inference.df_residual == 0 || !all_finite(fit.rmse)) return;
  std::copy_n(gram.column_exponents().begin(), fit.model.features,
              std::back_inserter(uncertainty.exponents));
  std::copy_n(gram.centres().begin(), fit.model.terms(), std::back_inserter(uncertainty.centres));
  // A feature of zeros has no unit, and any new value would overflow in the smallest one.
  for (const Index term : fit.aliased) {
    const MapTerm& column = gram.coordinates().columns[first_term + term];
    const bool is_zero = column.centre == 0 && gram(first_term + term, first_term + term).high == 0;
    if (is_zero && column.term.power == 1) uncertainty.exponents[column.term.column] = 0;
  }
  inference.uncertainty = std::move(uncertainty);
}

void Statistics::add_classical() {
  if (inference_.df_residual == 0) return;
  const Gram& gram = whitened_.gram();
  keep_root(whitened_.root());
  for (Index target = 0; target < fit_.model.targets; ++target) {
    const double scale =
        std::ldexp(inference_.targets[target].residual_sd, -gram.weight_exponent() / 2);
    const double noise = std::ldexp(scale, -gram.coordinates().exponent(gram.unknowns() + target));
    const std::vector<double> effects = whitened_.effects(target);
    const auto first = effects.begin() + gram.coordinates().first_term;
    add_tests(target, classical_spreads_, scale,
              std::inner_product(first, effects.end(), first, 0.0) / noise / noise);
  }
}

void Statistics::add_robust(Index target, std::span<const DoubleDouble> root, double wald,
                            std::span<const Index> undefined) {
  const Gram& gram = whitened_.gram();
  keep_root(root);
  std::vector<double> sizes = spreads(root);
  // The residuals of an exact fit are only rounding.
  const bool exact = fit_.rmse[target] == 0;
  if (inference_.covariance != Covariance::classical) {
    const double min_ratio = exact ? 0 : compute_min_spread_ratio(target, sizes);
    for (Index j = 0; j < fit_.rank; ++j) {
      if (sizes[j] >= min_ratio * classical_spreads_[j]) continue;
      sizes[j] = kUndefined;
      if (j >= gram.coordinates().first_term) wald = kUndefined;
    }
    if (inference_.uncertainty) {
      // At the terms' mean, the classical spread is about 1 / sqrt(weight).
      inference_.uncertainty->rounding_floors.push_back(min_ratio / std::sqrt(gram.weight()));
    }
  }
  for (const Index j : undefined) sizes[j] = kUndefined;
  const double unit = std::ldexp(1.0, gram.coordinates().exponent(gram.unknowns() + target));
  add_tests(target, sizes, exact ? 0 : unit, exact ? kUndefined : wald);
}

// The ratio of robust to classical spread below which the robust one is rounding error. The ratio
// is the residual standard deviation, in scaled units, where the two covariances agree.
double Statistics::compute_min_spread_ratio(Index target,
                                            std::span<const double> robust_spreads) const {
  const Gram& gram = whitened_.gram();
  const Index column = gram.unknowns() + target;
  const double residual_sd = std::ldexp(inference_.targets[target].residual_sd,
                                        -gram.weight_exponent() / 2 - gram.target_exponent(target));
  double min_ratio = std::clamp(kEffectPrecision * std::sqrt(std::abs(gram(column, column).high)),
                                kMinEffectError * residual_sd, kMaxEffectError * residual_sd);
  for (Index j = 0; j < fit_.rank; ++j) {
    min_ratio = std::max(min_ratio, kMeatRootPrecision * robust_spreads[j] / classical_spreads_[j]);
  }
  return min_ratio;
}

std::vector<double> Statistics::spreads(std::span<const DoubleDouble> root) const {
  const std::vector<double> loadings =
      coefficient_loadings(whitened_.gram().coordinates(), whitened_.kept(), root);
  std::vector<double> sizes;
  for (auto row = loadings.begin(); row != loadings.end(); row += fit_.rank) {
    sizes.push_back(std::sqrt(std::inner_product(row, row + fit_.rank, row, 0.0)));
  }
  return sizes;
}

void Statistics::add_tests(Index target, std::span<const double> spreads, double scale,
                           double wald) {
  TargetInference& result = inference_.targets[target];
  const Index freedom = inference_.df_tests;
  if (inference_.uncertainty) {
    inference_.uncertainty->scales.push_back(scale);
    inference_.uncertainty->residual_sd.push_back(result.residual_sd);
  }
  if (!std::isnan(result.r_squared)) {
    result.f_statistic = finite_or_undefined(wald / static_cast<double>(inference_.df_model));
    result.f_p_value = f_p_value(result.f_statistic, inference_.df_model, freedom);
  }
  for (Index j = 0; j < fit_.rank; ++j) {
    // How the minimum norm splits a dependency is a convention, of which the data says nothing.
    if (fit_.minimum_norm && !is_estimable_[j]) continue;
    const Index at = whitened_.kept()[j];
    const double error = result.std_errors[at] =
        in_data_units(spreads[j], scale, whitened_.gram().coordinates().exponent(at));
    const double estimate = result.coefficients[at];
    result.t_values[at] = finite_or_undefined(estimate / error);
    result.p_values[at] = t_p_value(result.t_values[at], freedom);
    result.conf_low[at] = estimate - reach_ * error;
    result.conf_high[at] = estimate + reach_ * error;
  }
}

void Statistics::keep_root(std::span<const DoubleDouble> root) {
  if (!inference_.uncertainty) return;
  for (const DoubleDouble entry : root) {
    inference_.uncertainty->roots.push_back(entry.high);
    if (whitened_.careful()) inference_.uncertainty->root_tails.push_back(entry.low);
  }
}

}  // namespace warpfit
