// An L D L' solve, in float64 or double-double. Nothing here allocates, so a
// thread of a GPU can run it.
#pragma once

#include "base/host_device.hpp"
#include "base/packed_index.hpp"

namespace warpfit {

/// Replaces a packed triangle of cross-products by L, with D on its diagonal. In column order,
/// keep(j, residual sum of squares) says whether later columns are regressed on column j; row j of
/// L is complete by then, and `keep` may change that pivot. `column` is scratch for `order` values.
template <class Number, class Keep>
WARPFIT_HOST_DEVICE inline void factor_in_order(Number* products, Index order, Number* column,
                                                Keep keep) {
  for (Index j = 0; j < order; ++j) {
    Number pivot = products[packed_index(j, j)];
    const bool kept = keep(j, pivot);
    for (Index i = j + 1; i < order; ++i) {
      Number* row = products + packed_index(i, 0);
      column[i] = row[j];
      const Number multiplier = row[j] = kept ? row[j] / pivot : Number{};
      for (Index k = j + 1; kept && k <= i; ++k) row[k] = row[k] - multiplier * column[k];
    }
  }
}

/// Turns a column's row of L into its coefficients on the `count` columns before it, by solving
/// L' b = values. `row_of(i)[k]` is L(i, k).
template <class Number, class RowOf>
WARPFIT_HOST_DEVICE inline void back_substitute(Number* values, Index count, RowOf row_of) {
  for (Index i = count - 1; i > 0; --i) {
    const auto& row = row_of(i);
    const Number value = values[i];
    for (Index k = 0; k < i; ++k) values[k] = values[k] - row[k] * value;
  }
}

}  // namespace warpfit
