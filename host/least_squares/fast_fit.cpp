#include "least_squares/fast_fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "least_squares/accuracy_rules.hpp"
#include "least_squares/term_tolerances.hpp"

namespace warpfit {
namespace {

// Four probes fall short of |inverse(A)| by this factor with a chance of about 1e-8.
constexpr double kProbeMargin = 100;
// No column format has a larger tolerance, relative to the uncentred norm.
constexpr double kMaxColumnTolerance = 2 * kMaxDecimalError;

// One target's regression, and what rounding may do to it, in the moments' units.
class FastTarget {
 public:
  FastTarget(const NormalEquations& equations, const Regressions& solved, Index target)
      : equations_(equations),
        solved_(solved),
        column_(solved.terms + target),
        response_(std::ssize(solved.responses) - equations.moments().targets + target),
        norm_(equations.norm(column_)),
        spread_(norm_ / std::sqrt(equations.weight())),
        intercept_(equations.mean(column_)),
        row_size_(std::abs(intercept_) + spread_),
        length_(equations.cancellation(column_)) {
    double squares = 0;
    for (Index j = 0; j < solved.terms; ++j) {
      const double at_mean = coefficient(j) * equations.mean(j);
      intercept_ -= at_mean;
      row_size_ += std::abs(at_mean) + std::abs(scaled(j)) * spread_;
      squares += scaled(j) * scaled(j);
      length_ += equations.cancellation(j) * scaled(j) * scaled(j);
    }
    length_ = std::sqrt(length_);
    error_ = kUnitRoundoff * solved.amplification * length_ / std::max(std::sqrt(squares), 1.0);
  }

  Index column() const { return column_; }
  bool varies() const { return norm_ > 0; }
  double coefficient(Index j) const { return scaled(j) * norm_ * equations_.inverse_norm(j); }
  double intercept() const { return intercept_; }
  double explained() const { return solved_.explained[response_]; }
  double error() const { return error_; }
  /// `unexplained` is the residual sum of squares, as a share of the target's.
  double rmse(double unexplained) const { return spread_ * std::sqrt(unexplained); }

  bool residual_sum_cancels(const ErrorLimits& limits) const {
    return kUnitRoundoff * length_ * length_ > limits.residual_sum * (1 - explained());
  }

  bool measured_residuals_accurate(const ErrorLimits& limits, double unexplained) const {
    const double rounding = kUnitRoundoff * row_size_;
    const bool exact = is_exact_fit(rmse(unexplained), rounding, ordinary_size());
    return rounding <= limits.measured_residual * rmse(unexplained) ||
           (exact && limits.allows_exact_fits);
  }

  bool coefficients_accurate(const ErrorLimits& limits, double unexplained) const {
    const double noise = std::sqrt(unexplained / static_cast<double>(equations_.moments().rows));
    for (Index j = 0; j < solved_.terms; ++j) {
      const double size = std::abs(scaled(j));
      const double error = kUnitRoundoff * solved_.sensitivity[j] * length_;
      if (error > limits.coefficient * size &&
          is_clearly_nonzero(size, noise * std::sqrt(solved_.sensitivity[j]), error)) {
        return false;
      }
    }
    return error_ <= limits.coefficients &&
           (!equations_.moments().intercept || is_intercept_accurate(limits, unexplained, noise));
  }

 private:
  double scaled(Index j) const { return solved_.solution(response_)[j]; }
  double ordinary_size() const { return std::abs(equations_.moments().shifts[column_]); }

  // The intercept is mean(y) - b'mean(x). Besides the rounding of those terms, an error e in the
  // normal equations moves it by e' inverse(A) m.
  bool is_intercept_accurate(const ErrorLimits& limits, double unexplained, double noise) const {
    const double size = std::abs(intercept_);
    const double error = kUnitRoundoff * (row_size_ + norm_ * length_ * solved_.mean_response);
    if (error <= limits.intercept * size) return true;
    const double leverage = std::sqrt(1 + equations_.weight() * solved_.mean_leverage);
    if (is_clearly_nonzero(size, spread_ * noise * leverage, error)) return false;
    const double negligible = get_negligible_intercept(spread_, ordinary_size());
    return error <= limits.zero_intercept * rmse(unexplained) ||
           (error <= negligible && limits.allows_exact_fits);
  }

  const NormalEquations& equations_;
  const Regressions& solved_;
  Index column_;
  Index response_;
  double norm_;
  double spread_;
  double intercept_;
  double row_size_;  // The magnitudes that add up to a residual.
  double length_;    // Of (1, scaled coefficients), each weighted by its cancellation.
  double error_ = 0;
};

void write_model(const FastTarget& target, const Moments& moments, LinearModel& model) {
  const Index terms = moments.terms();
  const Index t = target.column() - terms;
  const int exponent = moments.exponents[target.column()];
  for (Index j = 0; j < terms; ++j) {
    // Adding zero takes the sign off a zero.
    model.coefficients[t * terms + j] =
        std::ldexp(target.coefficient(j), exponent - moments.exponents[j]) + 0.0;
  }
  if (moments.intercept) model.intercepts[t] = std::ldexp(target.intercept(), exponent);
}

// Each target's residual sum of squares, as a share of its own.
std::vector<double> compute_unexplained(const ReplayableData& source,
                                        const NormalEquations& equations,
                                        const LinearModel& model) {
  const Moments& moments = equations.moments();
  std::vector<double> scale;
  for (Index j = moments.terms(); j < moments.ones(); ++j) {
    scale.push_back(std::ldexp(equations.inverse_norm(j), -moments.exponents[j]));
  }
  return source.backend.squared_errors(model, source.data, scale);
}

}  // namespace

FastFit check_fast_fit_accuracy(const NormalEquations& equations, const Regressions& solved,
                                const ErrorLimits& limits, const ReplayableData* source) {
  const Moments& moments = equations.moments();
  FastFit judged{make_empty_fit(moments)};
  LeastSquaresFit& fit = judged.fit;
  std::vector<FastTarget> targets;
  targets.reserve(moments.targets);
  for (Index t = 0; t < moments.targets; ++t) {
    write_model(targets.emplace_back(equations, solved, t), moments, fit.model);
    judged.error = std::max(judged.error, targets[t].error());
  }

  std::vector<double> measured;
  for (Index t = 0; t < moments.targets; ++t) {
    const FastTarget& target = targets[t];
    fit.r_squared[t] =
        target.varies() ? target.explained() : std::numeric_limits<double>::quiet_NaN();
    if (!target.varies()) continue;
    double unexplained = std::max(1 - target.explained(), 0.0);
    if (target.residual_sum_cancels(limits)) {
      if (source != nullptr && judged.error <= limits.coefficients) {
        if (measured.empty()) measured = compute_unexplained(*source, equations, fit.model);
        unexplained = measured[t];
        judged.measured.emplace_back(t, unexplained);
        fit.r_squared[t] = 1 - unexplained;
      }
      judged.residual_sums_accurate &=
          !measured.empty() && target.measured_residuals_accurate(limits, unexplained);
    }
    fit.rmse[t] = std::ldexp(target.rmse(unexplained), moments.exponents[target.column()]);
    judged.coefficients_accurate &= target.coefficients_accurate(limits, unexplained);
  }
  fit.aliased = solved.left_out;
  if (!fit.aliased.empty()) fit.status = FitStatus::rank_deficient;
  fit.rank = moments.terms() - std::ssize(fit.aliased) + (moments.intercept ? 1 : 0);
  fit.condition = solved.condition;
  fit.digits = digits_left_by(judged.error);
  return judged;
}

bool is_full_rank_certified(const NormalEquations& equations, const Regressions& solved) {
  const Moments& moments = equations.moments();
  const std::vector<Term> terms = list_terms(moments.features, moments.degrees);
  std::optional<TermTolerances> tolerances;
  if (!moments.formats.empty()) tolerances.emplace(moments);
  double squares = 0;
  for (Index j = 0; j < solved.terms; ++j) {
    const double contribution =
        tolerances ? tolerances->compute_max_contribution(j)
                   : terms[j].power * kMaxColumnTolerance * equations.uncentred_norm(j);
    squares += std::pow(contribution * equations.inverse_norm(j), 2);
  }
  // Any residual is X w with |X w|^2 >= |norm * w|^2 / |inverse(A)|, while the square of the rank
  // rule's bound is at most |norm * w|^2 * squares.
  return kProbeMargin * solved.amplification * squares < 1;
}

}  // namespace warpfit
