// The aliased terms are the kept ones times C. If b fits, so does b - C t beside t on the aliased
// terms. The least |b - C t|^2 + |t|^2 has t = inverse(I + C'C) C'b = C' inverse(I + C C') b, and
// the smaller of those two systems is solved.
#include <algorithm>
#include <cmath>

#include "least_squares/solution.hpp"

namespace warpfit {
namespace {

DoubleDouble with_exponent_added(DoubleDouble value, int exponent) {
  return {std::ldexp(value.high, exponent), std::ldexp(value.low, exponent)};
}

using Values = std::vector<DoubleDouble>;

Values products_with(std::span<const DoubleDoubleVector> vectors, const DoubleDoubleVector& other) {
  Values products;
  for (const DoubleDoubleVector& vector : vectors) products.push_back(vector.dot(other));
  return products;
}

// I + the products of some vectors with each other.
class IdentityPlusGram {
 public:
  explicit IdentityPlusGram(std::span<const DoubleDoubleVector> vectors) {
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      const DoubleDouble squares = vectors[i].dot(vectors[i]) + DoubleDouble{1};
      const IncrementalLdlt::Projection projection =
          factor_.project(products_with(vectors.first(i), vectors[i]), squares);
      // No pivot is under one, but for rounding.
      const double share = 0x1p-104 * squares.high / std::max(projection.residual.high, 0.0);
      error_ = share < 1 ? std::max(error_, share) : 1;
      factor_.keep(projection);
    }
  }

  double error() const { return error_; }
  Values solve(const Values& side) const { return factor_.coefficients(factor_.project(side, {})); }

 private:
  IncrementalLdlt factor_;
  double error_ = 0;
};

}  // namespace

double solve_minimum_norm(const RankRevealingLdlt& terms, std::span<Solution> solutions) {
  const std::vector<int>& exponents = terms.moments().exponents;
  const std::vector<Index>& aliased = terms.aliased();
  const std::size_t first = terms.moments().intercept ? 1 : 0;
  const std::span kept = std::span(terms.columns()).subspan(first);
  // Coefficients on the kept terms, in the data's units, for a column of that exponent.
  const auto in_data_units = [&](const Values& coefficients, int exponent) {
    Values values(kept.size());
    for (std::size_t k = first; k < coefficients.size(); ++k) {
      values[k - first] =
          with_exponent_added(coefficients[k], exponent - exponents[kept[k - first]]);
    }
    return values;
  };

  const bool few_aliased = aliased.size() <= kept.size();
  std::vector<DoubleDoubleVector> columns;
  std::vector<DoubleDoubleVector> rows(few_aliased ? 0 : kept.size());
  for (std::size_t a = 0; a < aliased.size(); ++a) {
    const Values column = in_data_units(terms.dependences()[a], exponents[aliased[a]]);
    columns.emplace_back(column);
    for (std::size_t k = 0; k < rows.size(); ++k) rows[k].push_back(column[k]);
  }
  const IdentityPlusGram system(few_aliased ? columns : rows);

  for (Solution& solution : solutions) {
    // Any unit will do for the target, and this one keeps b in range.
    const int exponent = kept.empty() ? 0 : exponents[kept.front()];
    const Values b = in_data_units(solution.coefficients, exponent);
    const Values t = few_aliased ? system.solve(products_with(columns, DoubleDoubleVector(b)))
                                 : products_with(columns, DoubleDoubleVector(system.solve(b)));
    for (std::size_t a = 0; a < aliased.size(); ++a) {
      const DoubleDouble share = with_exponent_added(t[a], exponents[aliased[a]] - exponent);
      solution.aliased_coefficients.push_back(share);
      const Values& dependence = terms.dependences()[a];
      for (std::size_t k = 0; k < dependence.size(); ++k) {
        solution.coefficients[k] = solution.coefficients[k] - dependence[k] * share;
      }
    }
  }
  return system.error();
}

}  // namespace warpfit
