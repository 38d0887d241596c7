#include "least_squares/solve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "least_squares/compute_moments.hpp"
#include "least_squares/solution.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// A residual sum within this factor of its noise has under 14 digits.
constexpr double kMinResidualOverNoise = 0x1p49;
// What is under this share of an ordinary value of the target is far below its rounding.
constexpr double kRelativeZeroTolerance = 0x1p-70;

void check_rows(const Moments& moments) {
  if (moments.rows > 0) return;
  if (moments.rows_dropped == 0) {
    throw InvalidArgument("no row counts: all weights are zero, or there are no rows");
  }
  throw InvalidArgument(
      fmt::format("no row counts: {} have a missing value, and any others a weight of zero",
                  moments.rows_dropped));
}

Solution solve_target(const RankRevealingLdlt& terms, Index target) {
  const Moments& moments = terms.moments();
  const Index column = moments.terms() + target;
  RankRevealingLdlt::Regression regression = terms.regress(column);
  const double noise = kProductNoise * regression.magnitude;
  Solution solution{
      .column = column,
      .coefficients = std::move(regression.coefficients),
      .residual = regression.residual,
      .residual_error = noise * regression.magnitude,
      .residual_inaccurate =
          regression.residual.high < kMinResidualOverNoise * noise * regression.magnitude,
      .typical_norm = std::ldexp(moments.ordinary_sizes[target], -moments.exponents[column]) *
                      compute_typical_root_weight(moments)};
  for (Index k = 0; k < std::ssize(solution.coefficients); ++k) {
    solution.errors.push_back(noise * terms.sensitivity(k));
  }
  return solution;
}

// The largest error of a term, as a share of that term or, for one that is all but zero, of the
// noise in the data or of the target's spread, which counts as no more than an ordinary value.
double relative_error(const RankRevealingLdlt& terms, const Solution& solution) {
  const double noise =
      solution.residual_inaccurate
          ? 0
          : solution.residual_norm() / std::sqrt(static_cast<double>(terms.moments().rows));
  const double total = std::sqrt(std::max(terms.total_squares(solution.column).high, 0.0));
  const double least =
      std::max(noise, solution.typical_norm > 0 ? std::min(solution.typical_norm, total) : total);
  double worst = 0;
  for (std::size_t k = 0; k < solution.errors.size(); ++k) {
    const double size =
        std::max(std::abs(solution.coefficients[k].high), least / terms.norm(terms.columns()[k]));
    if (solution.errors[k] > 0) worst = std::max(worst, solution.errors[k] / size);
  }
  return worst;
}

// An exact fit then has residuals of zero, and a term that plays no part in it a coefficient of
// zero.
void drop_rounding(const RankRevealingLdlt& terms, Solution& solution) {
  const double nothing = kRelativeZeroTolerance * solution.typical_norm;
  if (solution.residual_norm() < nothing) solution.residual = {};
  for (std::size_t k = 0; k < solution.errors.size(); ++k) {
    const double size = std::abs(solution.coefficients[k].high);
    if (size <= solution.errors[k] && size * terms.norm(terms.columns()[k]) < nothing) {
      solution.coefficients[k] = {};
    }
  }
}

// Writes one target's results in the data's units. False if float64 cannot hold a coefficient.
bool write_target(const RankRevealingLdlt& terms, const Solution& solution, LeastSquaresFit& fit) {
  const Moments& moments = terms.moments();
  const Index target = solution.column - moments.terms();
  const int target_exponent = moments.exponents[solution.column];
  bool in_range = true;
  const auto write = [&](std::span<const DoubleDouble> scaled, std::span<const Index> columns) {
    for (std::size_t k = 0; k < scaled.size(); ++k) {
      const int exponent = target_exponent - moments.exponents[columns[k]];
      const double value = std::ldexp(scaled[k].high, exponent);
      in_range &= std::abs(std::ldexp(value, -exponent) - scaled[k].high) <= 0x1p-40;
      (columns[k] == moments.ones()
           ? fit.model.intercepts[target]
           : fit.model.coefficients[target * moments.terms() + columns[k]]) = value;
    }
  };
  write(solution.coefficients, terms.columns());
  write(solution.aliased_coefficients, terms.aliased());

  // The shift makes a constant target exactly zero.
  const DoubleDouble total = terms.total_squares(solution.column);
  const DoubleDouble unscale{std::ldexp(1.0, -solution.gain)};
  const double error = kProductNoise * std::pow(terms.norm(solution.column), 2) +
                       std::ldexp(solution.residual_error, -2 * solution.gain);
  fit.r_squared[target] = error < kMaxSumError * total.high
                              ? ((total - solution.residual * unscale * unscale) / total).high
                              : std::numeric_limits<double>::quiet_NaN();
  fit.rmse[target] = std::ldexp(std::sqrt((solution.residual / moments.weight()).high),
                                target_exponent - solution.gain);
  // With no row to spare, the residuals are zero whatever the rounding.
  if (solution.residual_is_lost()) {
    fit.rmse[target] = fit.rank < moments.rows ? std::numeric_limits<double>::quiet_NaN() : 0;
  }
  return in_range;
}

// Returns the coefficients' relative error.
double solve_into(LeastSquaresFit& fit, const Moments& moments, bool minimum_norm, Workers& workers,
                  const ReplayableData* source) {
  const RankRevealingLdlt terms(moments, workers, minimum_norm);
  fit.rank = std::ssize(terms.columns());
  fit.aliased = terms.aliased();
  fit.condition = terms.condition();
  fit.minimum_norm = minimum_norm && !fit.aliased.empty();
  if (!fit.aliased.empty()) fit.status = FitStatus::rank_deficient;

  std::vector<Solution> solutions;
  solutions.reserve(moments.targets);
  for (Index target = 0; target < moments.targets; ++target) {
    solutions.push_back(solve_target(terms, target));
  }
  if (source != nullptr) refine(*source, terms, solutions);
  double error = 0;
  for (Solution& solution : solutions) {
    error = std::max(error, relative_error(terms, solution));
    drop_rounding(terms, solution);
  }
  if (fit.minimum_norm) error = std::max(error, solve_minimum_norm(terms, solutions));
  for (const Solution& solution : solutions) {
    if (!write_target(terms, solution, fit)) error = 1;
  }
  return error;
}

// Positive weights cannot change the rank. If the unweighted rows have a higher one, then dominant
// weights have hidden the rows that determine some term.
bool is_rank_hidden_by_weights(const ReplayableData& source, const Moments& moments, Index rank) {
  if (moments.rows < source.data.rows() || !has_dominant_weights(moments)) return false;
  Dataset data = source.data;
  data.weights = {};
  Moments unweighted =
      compute_mergeable_moments(source.backend, data, {.intercept = moments.intercept});
  if (!moments.intercept) unweighted = unshifted(unweighted);
  const RankRevealingLdlt terms(unweighted, source.backend.workers(), false);
  return std::ssize(terms.columns()) > rank;
}

LeastSquaresFit solve(std::shared_ptr<const Moments> moments, double error, bool minimum_norm,
                      Workers& workers, const ReplayableData* source) {
  check_rows(*moments);
  LeastSquaresFit fit = make_empty_fit(*moments);
  if (error < 1) {
    error =
        std::max(error, moments->intercept
                            ? solve_into(fit, *moments, minimum_norm, workers, source)
                            : solve_into(fit, unshifted(*moments), minimum_norm, workers, source));
  }
  if (source != nullptr && !fit.aliased.empty() &&
      is_rank_hidden_by_weights(*source, *moments, fit.rank)) {
    error = 1;
  }
  fit.digits = digits_left_by(error);
  if (fit.digits < 1) {
    fit.status = FitStatus::inaccurate;
    for (auto* numbers :
         {&fit.model.coefficients, &fit.model.intercepts, &fit.r_squared, &fit.rmse}) {
      std::ranges::fill(*numbers, std::numeric_limits<double>::quiet_NaN());
    }
  }
  fit.moments = std::move(moments);
  return fit;
}

}  // namespace

std::string_view name_of(FitStatus status) {
  static constexpr std::array<std::string_view, 4> kNames{"ok", "rank_deficient", "inaccurate",
                                                          "not_converged"};
  return kNames.at(static_cast<std::size_t>(status));
}

LeastSquaresFit make_empty_fit(const Moments& moments) {
  const Index targets = moments.targets;
  // Without the type's name, GCC 12 destroys the model twice if a later member throws.
  return {.model = LinearModel{.features = moments.features,
                               .targets = targets,
                               .has_intercept = moments.intercept,
                               .intercepts = std::vector<double>(targets),
                               .coefficients = std::vector<double>(moments.terms() * targets),
                               .degrees = moments.degrees},
          .rows_used = moments.rows,
          .rows_dropped = moments.rows_dropped,
          .r_squared = std::vector<double>(targets),
          .rmse = std::vector<double>(targets),
          .device = moments.device,
          .form = moments.form};
}

double digits_left_by(double error) { return std::clamp(-std::log10(error), 0.0, 15.0); }

LeastSquaresFit solve_moments(std::shared_ptr<const Moments> moments, bool minimum_norm,
                              Workers& workers) {
  const double error = moments->error;
  return solve(std::move(moments), error, minimum_norm, workers, nullptr);
}

LeastSquaresFit solve_and_refine(const ReplayableData& source,
                                 std::shared_ptr<const Moments> moments, double own_error,
                                 bool minimum_norm) {
  return solve(std::move(moments), own_error, minimum_norm, source.backend.workers(), &source);
}

}  // namespace warpfit
