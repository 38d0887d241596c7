#include <algorithm>
#include <cmath>
#include <utility>

#include "least_squares/fast_fit.hpp"
#include "least_squares/forms.hpp"

namespace warpfit {
namespace {

// On so few rows the careful form takes microseconds, so every result is held to 13 digits.
constexpr Index kSmallRowCount = 128;
constexpr ErrorLimits kSmallFitLimits{0x1p-45, 0x1p-42, 0x1p-43, 0x1p-43, 0x1p-43, 0x1p-43, false};
constexpr ErrorLimits kForcedLimits{1e-10, 1, 1e-10, 1e-10, 0x1p-29, 1e-6, true};

// Up to here, a double-double solve takes a few milliseconds.
constexpr Index kSmallTermCount = 128;
// A Cholesky factorisation costs as much as a row of the careful form for each so many columns.
constexpr Index kColumnsPerDoubleDoubleRow = 16;
// A chunk's rounding goes by its shifted norms, which a poor shift may put above the total's.
constexpr double kMaxChunkOverTotal = 2;

// Within these powers of two, no product that matters overflows or underflows.
constexpr int kMaxFastExponent = 400;
constexpr int kMaxFastWeightExponent = 100;

// Squares underflow long before other products do, and make a column of tiny values look like
// zeros.
bool is_all_zeros(const LowerTriangle& products, Index j) {
  for (Index i = 0; i < products.order; ++i) {
    if (products(std::max(i, j), std::min(i, j)) != 0) return false;
  }
  return true;
}

// Writes the sums to the moments, scaled by powers of two. False if they are out of range.
bool store_sums(const ShiftedGram& sums, const Dataset& data, Moments& moments) {
  const LowerTriangle& products = sums.products;
  const double weight = products(moments.ones(), moments.ones());
  if (std::abs(moments.weight_exponent) > kMaxFastWeightExponent) return false;
  const std::vector<Term> terms = list_terms(data.columns(), data.degrees);
  std::vector<double> scale(moments.order(), std::ldexp(1.0, -moments.weight_exponent / 2));
  for (Index j = 0; j < moments.ones(); ++j) {
    const auto [column, power] = terms[j];
    const Index first = j + 1 - power;
    const double size =
        std::max(std::abs(sums.shift[column]), std::sqrt(products(first, first) / weight));
    const int exponent = moments.exponents[j] =
        power * (size > 0 ? std::ilogb(size) : kMinExponent);
    if (size == 0 && is_all_zeros(products, j)) continue;
    if (std::abs(exponent) > kMaxFastExponent) return false;
    const double factor = std::ldexp(1.0, -exponent);
    moments.shifts[j] = raise_to(sums.shift[column], power).high * factor;
    scale[j] *= factor;
  }
  for (Index t = 0; t < moments.targets; ++t) {
    moments.ordinary_sizes[t] = std::abs(sums.shift[moments.features + t]);
  }
  moments.high.resize(packed_index(moments.order(), 0));
  for (Index i = 0; i < moments.order(); ++i) {
    double* row = &moments.high[packed_index(i, 0)];
    for (Index j = 0; j <= i; ++j) row[j] = products(i, j) * scale[i] * scale[j];
  }
  return true;
}

// A residual costs as much as four of the careful form's columns.
bool repays_correcting(Index residuals, const Moments& moments) {
  return residuals <= std::max<Index>(moments.order() / 4, 2);
}

bool has_few_rows(const Moments& moments, Form form) {
  return form == Form::automatic && moments.rows <= kSmallRowCount;
}

const ErrorLimits& limits_for(const Moments& moments, Form form) {
  if (form == Form::fast) return kForcedLimits;
  return has_few_rows(moments, form) ? kSmallFitLimits : kUsualLimits;
}

std::optional<Regressions> regress_without_suspects(Backend& backend,
                                                    const NormalEquations& equations, Form form,
                                                    const LowerTriangle& scratch) {
  const Moments& moments = equations.moments();
  std::optional<Regressions> solved = regress(backend, equations, {}, scratch);
  if (solved || has_few_rows(moments, form) || form == Form::fast ||
      !repays_correcting(equations.varying_terms() - moments.rows, moments)) {
    return solved;
  }
  const std::vector<Index> suspects = equations.find_near_collinear_columns();
  if (suspects.empty() || !repays_correcting(std::ssize(suspects), moments)) return std::nullopt;
  return regress(backend, equations, suspects, scratch);
}

// A minimum norm is in the data's units, so each part of an aliased term needs digits of its own.
bool dependences_are_even(const Regressions& solved, Index targets) {
  constexpr double kMinPart = 0x1p-5;
  const Index suspects = std::ssize(solved.responses) - targets;
  return std::ranges::none_of(
      std::span(solved.solutions).first(suspects * solved.terms), [](double part) {
        return std::abs(part) > kMinCollinearCoefficient && std::abs(part) < kMinPart;
      });
}

// The shift of a target that is mostly zeros says nothing of its other values.
void find_ordinary_sizes(const ReplayableData& source, Moments& moments) {
  if (std::ranges::min(moments.ordinary_sizes) > 0) return;
  store_min_magnitudes(source.backend.scan_columns(source.data), moments);
}

// False if the suspects, and the terms that explain them, have float64's precision, which is what
// the rank rule assumes without a sample. A column's shift is one of its values.
bool may_depend_on_formats(const Moments& moments, const Regressions& solved) {
  constexpr double kMinExplainingPart = 0x1p-20;
  const auto may_be_rounded = [&](Index term) {
    return !moments.degrees.empty() ||
           !has_float64_precision(std::ldexp(moments.shifts[term], moments.exponents[term]));
  };
  for (Index r = 0; r < std::ssize(solved.responses) - moments.targets; ++r) {
    if (may_be_rounded(solved.responses[r])) return true;
    for (Index j = 0; j < solved.terms; ++j) {
      if (std::abs(solved.solution(r)[j]) > kMinExplainingPart && may_be_rounded(j)) return true;
    }
  }
  return false;
}

// Judges the moments by a fit of their own rows, and corrects them where it is in doubt. False if
// that would not do.
bool verify_or_refine_moments(const ReplayableData& source, const LowerTriangle& scratch,
                              const LeastSquaresOptions& options, bool whole,
                              MomentsResult& result) {
  const Form form = options.form;
  Moments& moments = result.moments;
  const std::optional<NormalEquations> equations = NormalEquations::of(moments);
  if (!equations) return false;
  const std::optional<Regressions> solved =
      regress_without_suspects(source.backend, *equations, form, scratch);
  if (!solved) return false;

  const auto is_certified = [&] { return is_full_rank_certified(*equations, *solved); };
  const bool keeps_sound_terms =
      is_certified() || (sample_missing_formats(source, moments) && is_certified());
  const bool has_suspects = std::ssize(solved->responses) > moments.targets;
  const bool gives_fit = whole && keeps_sound_terms && form != Form::refined &&
                         !(has_suspects && has_dominant_weights(moments)) &&
                         (!options.minimum_norm || dependences_are_even(*solved, moments.targets));
  const bool measures = gives_fit && !source.data.weighted() && !source.data.drops_missing;
  FastFit judged = check_fast_fit_accuracy(*equations, *solved, limits_for(moments, form),
                                           measures ? &source : nullptr);
  if (form == Form::fast && !judged.coefficients_accurate) return false;
  const bool stands = judged.stands() && form != Form::refined;
  if (has_few_rows(moments, form) && !(stands && judged.fit.aliased.empty() && keeps_sound_terms)) {
    return false;
  }
  result.own_error = moments.error = judged.error;

  // A suspect that is more than rounding may explain what the sound terms left of a target.
  const ResidualSums wanted = gives_fit ? ResidualSums::squares : ResidualSums::all;
  if (stands && confirm_aliased(source, *equations, *solved, wanted, moments)) {
    for (const auto& [target, unexplained] : judged.measured) {
      record_unexplained(*equations, *solved, target, unexplained, moments);
    }
    judged.fit.form = moments.form;
    if (gives_fit) result.fit = std::move(judged.fit);
    return true;
  }
  if (form == Form::automatic && !repays_correcting(std::ssize(solved->responses), moments)) {
    return false;
  }
  if (may_depend_on_formats(moments, *solved)) sample_missing_formats(source, moments);
  find_ordinary_sizes(source, moments);
  correct_responses(source, *equations, *solved, moments);
  result.own_error *= result.own_error;
  return true;
}

// Rounding that a fit of the rows so far can bear, any fit of more rows can too. So a chunk that is
// singular alone, as when it has fewer rows than columns, may still stand as it is.
bool verify_against_accumulated(Backend& backend, const LowerTriangle& scratch, Form form,
                                const Moments& earlier, MomentsResult& result) {
  Moments& moments = result.moments;
  if (form == Form::refined || moments.rows * kColumnsPerDoubleDoubleRow < moments.order())
    return false;
  const Moments total = merge(earlier, moments);
  const std::optional<NormalEquations> equations = NormalEquations::of(total);
  if (!equations) return false;
  for (Index j = 0; j < total.ones(); ++j) {
    const int exponent = moments.exponents[j] - total.exponents[j] +
                         (moments.weight_exponent - total.weight_exponent) / 2;
    const double norm = std::ldexp(std::sqrt(moments.product(j, j).high), exponent);
    if (norm > kMaxChunkOverTotal * equations->norm(j)) return false;
  }
  const std::optional<Regressions> solved = regress(backend, *equations, {}, scratch);
  if (!solved) return false;
  const FastFit judged =
      check_fast_fit_accuracy(*equations, *solved, limits_for(total, form), nullptr);
  moments.error = judged.error;
  return judged.stands();
}

}  // namespace

std::optional<MomentsResult> compute_fast_moments(const ReplayableData& source,
                                                  const ShiftedGram& sums, const Moments& counted,
                                                  const LeastSquaresOptions& options,
                                                  const ChunkContext& extent) {
  MomentsResult result{counted};
  if (!store_sums(sums, source.data, result.moments)) return std::nullopt;
  const auto alone = [&] {
    return verify_or_refine_moments(source, sums.products, options, extent.whole, result);
  };
  const auto with_earlier = [&] {
    return extent.earlier != nullptr &&
           verify_against_accumulated(source.backend, sums.products, options.form, *extent.earlier,
                                      result);
  };
  // A chunk with hardly more rows than columns seldom stands alone, and is slow to correct.
  const bool is_short = counted.rows < 2 * counted.order();
  if (is_short ? with_earlier() || alone() : alone() || with_earlier()) return result;
  return std::nullopt;
}

std::optional<LeastSquaresFit> solve_fast(Backend& backend, const Moments& moments,
                                          bool minimum_norm) {
  const Index terms = moments.terms();
  if (terms <= kSmallTermCount || moments.rows <= terms || moments.error >= 1) return std::nullopt;
  for (Index j = 0; j < moments.ones(); ++j) {
    const bool zeros = moments.product(j, j).high == 0 && moments.shifts[j] == 0;
    if (!zeros && std::abs(moments.exponents[j]) > kMaxFastExponent) return std::nullopt;
  }
  const std::optional<NormalEquations> equations = NormalEquations::of(moments);
  if (!equations) return std::nullopt;
  std::vector<double> scratch(terms * terms);
  const std::optional<Regressions> solved =
      regress(backend, *equations, {}, {scratch.data(), terms, terms});
  if (!solved || !is_full_rank_certified(*equations, *solved)) return std::nullopt;
  FastFit judged = check_fast_fit_accuracy(*equations, *solved, kUsualLimits, nullptr);
  if (!judged.stands() || (minimum_norm && !judged.fit.aliased.empty())) return std::nullopt;
  judged.fit.digits = digits_left_by(std::max(judged.error, moments.error));
  return std::move(judged.fit);
}

}  // namespace warpfit
