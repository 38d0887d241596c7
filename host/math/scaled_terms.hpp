// The matrix that a fit's sums are over: sqrt(w) * [terms - shift, y - shift, 1].
#pragma once

#include <cmath>
#include <vector>

#include "base/views.hpp"
#include "math/terms.hpp"

namespace warpfit {

/// Brings the columns of [x y] and the weights near one. Every scale is a power of two.
struct TermScaling {
  std::vector<double> shift;  ///< Empty, or one a column, in the data's units.
  std::vector<double> scale;  ///< Empty, or one a column.
  double weight_scale = 1;
};

/// (value * scale)^power - shift.
struct ScaledTerm {
  Term term;
  double scale = 1;
  double shift = 0;
};

/// The matrix's columns.
inline Index count_columns(const Dataset& data) {
  Index order = data.columns() + 1;
  for (const Index degree : data.degrees) order += degree - 1;
  return order;
}

/// The terms, the targets, and last the ones, whose column is the one past [x y].
inline std::vector<ScaledTerm> scaled_terms(const Dataset& data, const TermScaling& scaling) {
  std::vector<ScaledTerm> terms;
  terms.reserve(data.columns() + 1);
  for (const Term term : list_terms(data.columns(), data.degrees)) {
    const double scale = scaling.scale.empty() ? 1 : scaling.scale[term.column];
    const double shift = scaling.shift.empty() ? 0 : scaling.shift[term.column];
    terms.push_back({term, scale, raise_to(shift * scale, term.power).high});
  }
  terms.push_back({{static_cast<int>(data.columns())}});
  return terms;
}

/// Zero for a weight that is zero or NaN.
WARPFIT_HOST_DEVICE inline DoubleDouble weight_root(double weight) {
  const double root = std::sqrt(weight);
  const double rest = std::fma(-root, root, weight) / (2 * root);
  return {weight > 0 ? root : 0, weight > 0 ? rest : 0};
}

/// An entry of the matrix, in float64.
WARPFIT_HOST_DEVICE inline double compute_entry_f64(DoubleDouble power, double shift, double root) {
  return ((power.high - shift) + power.low) * root;
}

WARPFIT_HOST_DEVICE inline DoubleDouble compute_entry_double_double(DoubleDouble power,
                                                                    double shift,
                                                                    DoubleDouble root) {
  const DoubleDouble shifted = two_sum(power.high, -shift);
  return two_sum(shifted.high, shifted.low + power.low) * root;
}

/// The entry of a row that does not count: zero, or NaN for a value that is an error even there.
WARPFIT_HOST_DEVICE inline double get_unused_row_entry(double value, bool drops_missing) {
  return drops_missing && std::isnan(value) ? 0 : value * 0;
}

}  // namespace warpfit
