// Let r = Z c be a response's residual on the sound terms, and g = Z'r, both from the data in
// double-double. The response's products are rewritten so that M c = g. The float64 errors that
// remain in M are then all among the sound terms, and reach a regression only through its distance
// from c. So the residual's size, and with it the rank, is as good as the careful form's.
#include <algorithm>
#include <cmath>

#include "base/target_clones.hpp"
#include "least_squares/forms.hpp"
#include "least_squares/residual_products.hpp"
#include "least_squares/term_tolerances.hpp"

namespace warpfit {
namespace {

// Where the moments leave more than this share of a suspect's squares, it is seldom aliased.
double get_max_rounding_unexplained(ScalarType type) {
  return type == ScalarType::float32 ? 0x1p-30 : 0x1p-40;
}

// Aliased columns are mostly sums of others, with coefficients that have few bits but for rounding.
double shortened(double coefficient, double tolerance) {
  const double rounded = static_cast<float>(coefficient);
  return std::abs(rounded - coefficient) <= tolerance * std::abs(coefficient) ? rounded
                                                                              : coefficient;
}

DoubleDouble shift_of(const Moments& moments, std::span<const DoubleDouble> combination) {
  TripleWordSum sum;
  for (Index j = 0; j < moments.ones(); ++j) {
    sum.add(combination[j] * DoubleDouble{moments.shifts[j]});
  }
  return sum.value();
}

void write_combination(const NormalEquations& equations, const Regressions& solved, Index response,
                       std::span<DoubleDouble> combination) {
  const Moments& moments = equations.moments();
  const Index column = solved.responses[response];
  const double least = column < solved.terms ? kMinCollinearCoefficient : 0;
  double shifted_mean = equations.shifted_mean(column);
  for (Index j = 0; j < solved.terms; ++j) {
    const double scaled = solved.solution(response)[j];
    if (std::abs(scaled) <= least) continue;
    const double coefficient = -scaled * equations.norm(column) * equations.inverse_norm(j);
    combination[j] = {shortened(coefficient, least)};
    shifted_mean += combination[j].high * equations.shifted_mean(j);
  }
  combination[column] = {1};
  if (moments.intercept) {
    combination.back() = -(shift_of(moments, combination) + DoubleDouble{shifted_mean});
  }
}

// `shifted` is c on the shifted columns. Only the response's own square depends on its other
// products, so it comes last.
WARPFIT_TARGET_CLONES void rewrite_products(Moments& moments, Index response,
                                            std::span<const DoubleDouble> shifted,
                                            std::span<const DoubleDouble> products,
                                            std::span<const Index> sound) {
  for (Index step = 1; step <= moments.order(); ++step) {
    const Index j = (response + step) % moments.order();
    TripleWordSum sum;
    sum.add(products[j]);
    for (const Index k : sound) sum.add(-first_product(moments.product(j, k), shifted[k]));
    const Index at = packed_index(std::max(j, response), std::min(j, response));
    const DoubleDouble value = sum.value();
    moments.high[at] = value.high;
    moments.low[at] = value.low;
  }
}

// Of the first `count` responses, one after another.
std::vector<DoubleDouble> combinations_of(const NormalEquations& equations,
                                          const Regressions& solved, Index count) {
  const Index order = equations.moments().order();
  std::vector<DoubleDouble> combinations(count * order);
  for (Index r = 0; r < count; ++r) {
    write_combination(equations, solved, r, std::span(combinations).subspan(r * order, order));
  }
  return combinations;
}

void rewrite_response(Index column, std::span<DoubleDouble> combination,
                      std::span<const DoubleDouble> products, Moments& moments) {
  moments.low.resize(moments.high.size());
  combination.back() = combination.back() + shift_of(moments, combination);
  std::vector<Index> sound;
  for (Index k = 0; k < moments.order(); ++k) {
    if (k != column && combination[k].high != 0) sound.push_back(k);
  }
  rewrite_products(moments, column, combination, products, sound);
}

void rewrite_responses(const Regressions& solved, std::span<DoubleDouble> combinations,
                       std::span<const ResidualProducts> residuals, Moments& moments) {
  moments.form = Form::refined;
  for (std::size_t r = 0; r < residuals.size(); ++r) {
    rewrite_response(solved.responses[r],
                     combinations.subspan(r * moments.order(), moments.order()),
                     residuals[r].products, moments);
  }
}

// As if a column's residual were orthogonal to every other column.
std::vector<DoubleDouble> squares_alone(const Moments& moments, Index column,
                                        DoubleDouble squares) {
  std::vector<DoubleDouble> products(moments.order());
  products[column] = squares;
  return products;
}

// The rank rule, on a residual that is no smaller than the least one if it uses no later term.
bool proves_aliased(const Moments& moments, const TermTolerances& tolerances, Index column,
                    std::span<const DoubleDouble> combination, double squares) {
  std::vector<Index> columns;
  std::vector<double> coefficients;
  for (Index j = 0; j < moments.terms(); ++j) {
    if (j == column || combination[j].high == 0) continue;
    if (j > column) return false;
    columns.push_back(j);
    coefficients.push_back(combination[j].high);
  }
  return tolerances.compute_bound(column, columns, coefficients, {}).is_aliased(squares);
}

}  // namespace

void correct_responses(const ReplayableData& source, const NormalEquations& equations,
                       const Regressions& solved, Moments& moments) {
  std::vector<DoubleDouble> combinations =
      combinations_of(equations, solved, std::ssize(solved.responses));
  rewrite_responses(solved, combinations,
                    residual_products(source, moments, combinations, ResidualSums::all), moments);
}

void record_unexplained(const NormalEquations& equations, const Regressions& solved, Index target,
                        double unexplained, Moments& moments) {
  const Index column = solved.terms + target;
  const double squares = unexplained * equations.norm(column) * equations.norm(column);
  std::vector<DoubleDouble> combination(moments.order());
  write_combination(equations, solved, std::ssize(solved.responses) - moments.targets + target,
                    combination);
  rewrite_response(column, combination, squares_alone(moments, column, {squares}), moments);
}

bool confirm_aliased(const ReplayableData& source, const NormalEquations& equations,
                     const Regressions& solved, ResidualSums wanted, Moments& moments) {
  const Index count = std::ssize(solved.responses) - moments.targets;
  if (count == 0) return true;
  if (std::ranges::min(std::span(solved.explained).first(count)) <
      1 - get_max_rounding_unexplained(moments.type)) {
    return false;
  }
  std::vector<DoubleDouble> combinations = combinations_of(equations, solved, count);
  std::vector<ResidualProducts> residuals =
      residual_products(source, moments, combinations, wanted);
  const auto are_all_aliased = [&] {
    const TermTolerances tolerances(moments);
    for (Index r = 0; r < count; ++r) {
      const std::span c = std::span(combinations).subspan(r * moments.order(), moments.order());
      if (!proves_aliased(moments, tolerances, solved.responses[r], c, residuals[r].squares.high))
        return false;
    }
    return true;
  };
  // A dependency that holds to float64's precision needs no sample.
  if (moments.type == ScalarType::float32) sample_missing_formats(source, moments);
  if (!are_all_aliased() && !(sample_missing_formats(source, moments) && are_all_aliased()))
    return false;
  for (Index r = 0; r < count && wanted != ResidualSums::all; ++r) {
    residuals[r].products = squares_alone(moments, solved.responses[r], residuals[r].squares);
  }
  rewrite_responses(solved, combinations, residuals, moments);
  return true;
}

}  // namespace warpfit
