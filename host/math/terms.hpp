// Polynomial terms: x, x^2, ... of one feature, then those of the next.
#pragma once

#include <span>
#include <vector>

#include "math/double_double.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// A column of [x y], raised to a power.
struct Term {
  int column = 0;
  int power = 1;
};

/// The terms of that many columns. Those past the end of `degrees` have a degree of one.
inline std::vector<Term> list_terms(Index columns, std::span<const Index> degrees) {
  std::vector<Term> terms;
  terms.reserve(columns);
  for (int column = 0; column < columns; ++column) {
    const Index degree = column < std::ssize(degrees) ? degrees[column] : 1;
    for (int power = 1; power <= degree; ++power) terms.push_back({column, power});
  }
  return terms;
}

/// x^(k + 1) from x^k.
WARPFIT_HOST_DEVICE inline DoubleDouble next_power(DoubleDouble power, double x) {
  const DoubleDouble product = first_product(power, x);
  return ordered_two_sum(product.high, product.low);
}

WARPFIT_HOST_DEVICE inline DoubleDouble raise_to(double x, int power) {
  DoubleDouble result{x};
  for (int k = 1; k < power; ++k) result = next_power(result, x);
  return result;
}

}  // namespace warpfit
