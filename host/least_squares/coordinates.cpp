#include "least_squares/coordinates.hpp"

#include <algorithm>
#include <cmath>

#include "base/ivdep.hpp"
#include "base/target_clones.hpp"
#include "linalg/row_sums.hpp"
#include "runtime/checks.hpp"

namespace warpfit {
namespace {

std::vector<Term> terms_of(const Moments& moments) {
  return list_terms(moments.features + moments.targets, moments.degrees);
}

// For each column of [x y], that of its root mean square.
std::vector<Index> choose_exponents(const Moments& moments) {
  constexpr int kLargest = 1022;
  std::vector<Index> exponents;
  const std::vector<Term> terms = terms_of(moments);
  for (Index j = 0; j < std::ssize(terms); ++j) {
    if (terms[j].power > 1) continue;
    const double size = std::abs(moments.shifts[j]) +
                        std::sqrt(std::abs(moments.product(j, j).high) / moments.weight().high);
    const int more = std::isnormal(size) ? std::ilogb(size) : 0;
    exponents.push_back(std::clamp(moments.exponents[j] + more, -kLargest, kLargest));
  }
  return exponents;
}

// The power of two that takes column j from the moments' units to ours.
int change_of_units(const Moments& moments, Index j, Term term, std::span<const Index> exponents) {
  return moments.exponents[j] - term.power * static_cast<int>(exponents[term.column]);
}

std::vector<double> choose_centres(const Moments& moments, std::span<const Index> exponents) {
  const std::vector<Term> terms = terms_of(moments);
  std::vector<double> centres(terms.size());
  for (Index j = 0; j < std::ssize(terms) && moments.intercept; ++j) {
    const DoubleDouble mean =
        DoubleDouble{moments.shifts[j]} + moments.product(moments.ones(), j) / moments.weight();
    centres[j] = std::ldexp(mean.high, change_of_units(moments, j, terms[j], exponents));
  }
  return centres;
}

// A column of the moments, and what brings it to a coordinate: times `scale`, less `move`.
struct Recentring {
  Index source;
  double scale;
  DoubleDouble move;
  DoubleDouble sum_before;
  DoubleDouble sum_after;
};

WARPFIT_TARGET_CLONES void recentre(const Moments& moments, std::span<const Recentring> columns,
                                    DoubleDouble* products) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Recentring& a = columns[i];
    for (const Recentring& b : columns.first(i + 1)) {
      const DoubleDouble given = moments.product(a.source, b.source);
      const DoubleDouble scaled{given.high * a.scale * b.scale, given.low * a.scale * b.scale};
      *products++ = scaled - a.move * b.sum_before - b.move * a.sum_after;
    }
  }
}

// values -= the packed symmetric matrix times b. A row's own sum is split among lanes, so that both
// of its uses become vector code.
WARPFIT_TARGET_CLONES void subtract_product(const DoubleDouble* matrix,
                                            std::span<const DoubleDouble> b, DoubleDouble* values) {
  constexpr std::size_t kLanes = 32;
  for (std::size_t i = 0; i < b.size(); matrix += ++i) {
    const DoubleDouble factor = b[i];
    DoubleDouble lanes[kLanes];
    for (std::size_t first = 0; first < i; first += kLanes) {
      const std::size_t count = std::min(kLanes, i - first);
      WARPFIT_IVDEP
      for (std::size_t k = 0; k < count; ++k) {
        const std::size_t j = first + k;
        const DoubleDouble entry{matrix[j].high, matrix[j].low};
        const DoubleDouble lane = lanes[k] + entry * b[j];
        const DoubleDouble value = values[j] - entry * factor;
        lanes[k].high = lane.high;
        lanes[k].low = lane.low;
        values[j].high = value.high;
        values[j].low = value.low;
      }
    }
    TripleWordSum sum;
    sum.add(matrix[i] * factor);
    for (std::size_t k = 0; k < std::min(kLanes, i); ++k) sum.add(lanes[k]);
    values[i] = values[i] - sum.value();
  }
}

}  // namespace

Coordinates::Coordinates(bool has_intercept, std::span<const Index> degrees, Index features,
                         std::span<const Index> column_exponents, std::span<const double> centres)
    : first_term(has_intercept ? 1 : 0), first_target(first_term) {
  if (has_intercept) {
    columns.push_back({.term = {.column = 0, .power = 0}});
    exponents.push_back(0);
  }
  const double* centre = centres.data();
  for (const Term term : list_terms(std::ssize(column_exponents), degrees)) {
    const auto column_exponent = static_cast<int>(column_exponents[term.column]);
    columns.push_back({term, std::ldexp(1.0, -column_exponent), *centre++});
    exponents.push_back(column_exponent * term.power);
    if (term.column < features) ++first_target;
  }
}

std::vector<DoubleDouble> Coordinates::scaled_coefficients(const LinearModel& model, Index target,
                                                           int target_exponent,
                                                           double target_centre) const {
  std::vector<DoubleDouble> b(first_target);
  DoubleDouble constant =
      two_sum(std::ldexp(model.intercepts[target], -target_exponent), -target_centre);
  for (Index j = first_term; j < first_target; ++j) {
    b[j].high =
        std::ldexp(model.coefficient(target, j - first_term), exponent(j) - target_exponent);
    constant = constant + two_product(b[j].high, columns[j].centre);
  }
  if (first_term > 0) b[0] = constant;
  return b;
}

Gram::Gram(const Moments& moments)
    : weight_(moments.weight().high),
      weight_exponent_(moments.weight_exponent),
      column_exponents_(choose_exponents(moments)),
      centres_(choose_centres(moments, column_exponents_)),
      coordinates_(moments.intercept, moments.degrees, moments.features, column_exponents_,
                   centres_) {
  std::vector<Recentring> columns;
  if (moments.intercept) {
    columns.push_back({moments.ones(), 1, {}, moments.weight(), moments.weight()});
  }
  for (Index j = 0; j < moments.ones(); ++j) {
    const MapTerm& column = coordinates_.columns[coordinates_.first_term + j];
    const int change = change_of_units(moments, j, column.term, column_exponents_);
    const DoubleDouble move = two_sum(column.centre, -std::ldexp(moments.shifts[j], change));
    const DoubleDouble sum = ldexp(moments.product(moments.ones(), j), change);
    columns.push_back({j, std::ldexp(1.0, change), move, sum, sum - move * moments.weight()});
  }
  products_.resize(packed_index(std::ssize(columns), 0));
  recentre(moments, columns, products_.data());
}

std::vector<DoubleDouble> Gram::scaled_coefficients(const LinearModel& model, Index target) const {
  return coordinates_.scaled_coefficients(model, target, target_exponent(target),
                                          target_centre(target));
}

// The intercept takes up the centres.
void Gram::store_coefficients(std::span<const DoubleDouble> b, double centre, Index target,
                              LinearModel& model, std::span<const int> exponents) const {
  const Index first_term = coordinates_.first_term;
  DoubleDouble intercept{centre};
  for (Index j = 0; j < unknowns(); ++j) {
    const int exponent = exponents.empty() ? 0 : exponents[j];
    intercept = intercept + ldexp(b[j], -exponent) *
                                DoubleDouble{j < first_term ? 1 : -coordinates_.columns[j].centre};
    if (j < first_term) continue;
    model.coefficients[target * (unknowns() - first_term) + j - first_term] =
        std::ldexp(b[j].high, target_exponent(target) - coordinates_.exponent(j) - exponent);
  }
  if (first_term > 0)
    model.intercepts[target] = std::ldexp(intercept.high, target_exponent(target));
}

std::vector<DoubleDouble> Gram::residual_products(std::span<const DoubleDouble> b,
                                                  Index target) const {
  const auto first = products_.begin() + packed_index(unknowns() + target, 0);
  std::vector<DoubleDouble> products(first, first + unknowns());
  subtract_product(products_.data(), b, products.data());
  return products;
}

double Gram::mean_square(Index column) const {
  const double mean = coordinates_.first_term > 0 ? (*this)(column, 0).high / weight_ : 0;
  return (*this)(column, column).high / weight_ - mean * mean;
}

// With c the columns' products with y, the residual sum of squares is y'y - 2 b'c + b'G b. A path
// measures hundreds of models, so this reads one triangle, and only the rows whose b is not zero.
Gram::Measures Gram::measure(const LinearModel& model, Index target) const {
  const Index column = unknowns() + target;
  const std::vector<DoubleDouble> b = scaled_coefficients(model, target);
  std::vector<DoubleDouble> below(b.size());
  for (Index i = 0; i < unknowns(); ++i) {
    if (b[i].high != 0)
      axpy_double_double(std::span(below).first(i), &products_[packed_index(i, 0)], b[i]);
  }
  DoubleDouble sum = (*this)(column, column);
  for (Index j = 0; j < unknowns(); ++j) {
    if (b[j].high == 0) continue;
    const DoubleDouble half = two_sum(below[j].high, below[j].low) - (*this)(column, j);
    sum = sum + b[j] * (half + half + b[j] * (*this)(j, j));
  }
  const double error = std::max(sum.high, 0.0) / weight_;
  const double total = mean_square(column);
  return {std::ldexp(std::sqrt(error), coordinates_.exponent(column)),
          total > 0 ? 1 - error / total : kUndefined};
}

void invalidate_if_inaccurate(const Moments& moments, LinearModel& model, FitStatus& status) {
  if (moments.error < 1 && all_finite(model.coefficients) && all_finite(model.intercepts)) return;
  status = FitStatus::inaccurate;
  std::ranges::fill(model.coefficients, kUndefined);
  std::ranges::fill(model.intercepts, kUndefined);
}

}  // namespace warpfit
