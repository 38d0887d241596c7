#include "least_squares/term_tolerances.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

// Among one feature's powers, the feature's own rounding cancels. What is left is the rounding of
// the float64 sum that evaluates the model.
constexpr ColumnTolerance kPowerTolerance{.binary = 0x1p-52};

ColumnNorms compute_norms(const Moments& moments, Index column) {
  const DoubleDouble sum = moments.product(moments.ones(), column);
  const DoubleDouble squares = moments.product(column, column);
  const DoubleDouble shifted_mean = sum / moments.weight();
  const double centred = std::max((squares - sum * shifted_mean).high, 0.0);
  const double mean = moments.shifts[column] + shifted_mean.high;
  return {.uncentred = std::sqrt(centred + moments.weight().high * mean * mean),
          .centred = std::sqrt(centred),
          .shifted = std::sqrt(std::max(squares.high, 0.0))};
}

ColumnTolerance compute_feature_tolerance(const Moments& moments, Index feature, int exponent) {
  const ColumnFormat format = moments.formats.empty() ? ColumnFormat{} : moments.formats[feature];
  ColumnTolerance tolerance = compute_column_tolerance(format, moments.type);
  // Under one dominant weight, every column has a negligible weighted spread.
  if (has_varying_sample(format, tolerance)) tolerance.constant = 0;
  for (double* size :
       {&tolerance.decimal_absolute, &tolerance.min_spread, &tolerance.max_magnitude}) {
    *size = std::ldexp(*size, -exponent);
  }
  return tolerance;
}

// The relative error of x^power is `power` times that of x.
ColumnTolerance raise_tolerance(const ColumnTolerance& base, const ColumnNorms& base_norms,
                                double root_weight, int power) {
  const double relative_error =
      base_norms.uncentred > 0
          ? base.compute_error_norm(base_norms, root_weight) / base_norms.uncentred
          : 0;
  return {.binary = power * relative_error,
          .operations = power * base.operations,
          .constant = power * base.constant,
          .digits = base.digits,
          .max_term_digits = base.max_term_digits};
}

}  // namespace

TermTolerances::TermTolerances(const Moments& moments)
    : ones_(moments.ones()),
      root_weight_(std::sqrt(moments.weight().high)),
      terms_(list_terms(moments.features, moments.degrees)) {
  for (Index j = 0; j < moments.terms(); ++j) {
    const auto [feature, power] = terms_[j];
    const Index base = j + 1 - power;
    norms_.push_back(compute_norms(moments, j));
    tolerances_.push_back(
        power == 1 ? compute_feature_tolerance(moments, feature, moments.exponents[j])
                   : raise_tolerance(tolerances_[base], norms_[base], root_weight_, power));
  }
}

AliasingBound TermTolerances::compute_bound(Index term, std::span<const Index> columns,
                                            std::span<const double> coefficients,
                                            std::span<const double> inverse_diagonal) const {
  const auto [feature, power] = terms_[term];
  const bool extends_polynomial = power > 1 && std::ranges::count(columns, term + 1 - power) > 0;
  AliasingBound bound(extends_polynomial ? kPowerTolerance : tolerances_[term], norms_[term],
                      root_weight_);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const Index column = columns[k];
    if (column == ones_) {
      bound.add_intercept(coefficients[k]);
    } else if (extends_polynomial && terms_[column].column == feature) {
      bound.add_column(coefficients[k], kPowerTolerance, norms_[column], 0);
    } else {
      bound.add_column(coefficients[k], tolerances_[column], norms_[column],
                       inverse_diagonal.empty() ? HUGE_VAL : inverse_diagonal[k]);
    }
  }
  return bound;
}

double TermTolerances::compute_max_contribution(Index term) const {
  const ColumnTolerance& tolerance = tolerances_[term];
  const ColumnNorms& norms = norms_[term];
  return tolerance.compute_error_norm(norms, root_weight_) + tolerance.operations * norms.centred +
         (tolerance.constant + kPowerTolerance.binary) * norms.uncentred;
}

}  // namespace warpfit
