#include <algorithm>
#include <cmath>

#include "least_squares/forms.hpp"

namespace warpfit {
namespace {

// The middle of a column whose values are within a factor of two, where every subtraction is exact
// (Sterbenz). Any other column has no offset to speak of.
double exact_shift(const ColumnScan& column) {
  const double range = column.highest - column.lowest;
  const bool narrow =
      range >= 0 && range < std::min(std::abs(column.lowest), std::abs(column.highest));
  return narrow ? column.lowest + range / 2 : 0;
}

// The power of two that brings a column's largest magnitude near one.
int exponent_of(const ColumnScan& column) {
  const double largest = std::max(-column.lowest, column.highest);
  return largest > 0 ? std::clamp(std::ilogb(largest), kMinExponent, -kMinExponent) : kMinExponent;
}

void store_products(const ReplayableData& source, const TermScaling& scaling, Moments& moments) {
  const std::vector<ScaledTerm> terms = scaled_terms(source.data, scaling);
  for (Index j = 0; j < moments.ones(); ++j) moments.shifts[j] = terms[j].shift;
  const std::vector<DoubleDouble> sums =
      source.backend.compute_gram_double_double(source.data, scaling);
  moments.high.resize(sums.size());
  moments.low.resize(sums.size());
  std::ranges::transform(sums, moments.high.begin(), &DoubleDouble::high);
  std::ranges::transform(sums, moments.low.begin(), &DoubleDouble::low);
}

// A row of dominant weight acts as an offset: centring cancels the other rows' products. Any shift
// will do for weighted rows, which subtract it in double-double. Returns whether a shift moved.
bool move_shifts_to_means(const Moments& moments, std::span<const Term> terms,
                          TermScaling& scaling) {
  constexpr double kMinCentredFraction = 0x1p-32;
  bool moved = false;
  for (Index j = 0; j < moments.ones(); ++j) {
    const DoubleDouble sum = moments.product(moments.ones(), j);
    const DoubleDouble squares = moments.product(j, j);
    const DoubleDouble mean = sum / moments.weight();
    if (terms[j].power > 1 || (squares - sum * mean).high >= kMinCentredFraction * squares.high)
      continue;
    scaling.shift[terms[j].column] =
        std::ldexp((mean + DoubleDouble{moments.shifts[j]}).high, moments.exponents[j]);
    moved = true;
  }
  return moved;
}

}  // namespace

bool sample_missing_formats(const ReplayableData& source, Moments& moments) {
  if (!moments.formats.empty()) return false;
  moments.formats = sample_column_formats(source.backend, source.data);
  return true;
}

void store_min_magnitudes(std::span<const ColumnScan> columns, Moments& moments) {
  for (Index t = 0; t < moments.targets; ++t) {
    const double least = columns[moments.features + t].least;
    moments.ordinary_sizes[t] = std::isfinite(least) ? least : 0;
  }
}

void compute_moments_double_double(const ReplayableData& source,
                                   std::span<const ColumnScan> columns, Moments& counted) {
  TermScaling scaling{.weight_scale = std::ldexp(1.0, -counted.weight_exponent)};
  for (const ColumnScan& column : columns) {
    scaling.scale.push_back(std::ldexp(1.0, -exponent_of(column)));
    // Only an intercept can take up a shift.
    scaling.shift.push_back(counted.intercept ? exact_shift(column) : 0);
  }
  const std::vector<Term> terms = list_terms(source.data.columns(), source.data.degrees);
  for (Index j = 0; j < counted.ones(); ++j) {
    counted.exponents[j] = terms[j].power * exponent_of(columns[terms[j].column]);
  }
  store_min_magnitudes(columns, counted);
  sample_missing_formats(source, counted);
  store_products(source, scaling, counted);
  if (counted.intercept && has_dominant_weights(counted) &&
      move_shifts_to_means(counted, terms, scaling)) {
    store_products(source, scaling, counted);
  }
  counted.form = Form::careful;
}

}  // namespace warpfit
