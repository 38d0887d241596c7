#include "linalg/rank_factor.hpp"

#include <algorithm>

#include "base/target_clones.hpp"
#include "math/small_solve.hpp"

namespace warpfit {
namespace {

// Returns the part of the column's sum of squares that is left.
WARPFIT_TARGET_CLONES DoubleDouble divide_by_pivots(const DoubleDoubleVector& solved,
                                                    const DoubleDouble* pivots,
                                                    DoubleDouble squares,
                                                    DoubleDouble* multipliers) {
  const Index count = solved.size();
  for (Index k = 0; k < count; ++k) multipliers[k] = solved[k] / pivots[k];
  TripleWordSum residual;
  residual.add(squares);
  for (Index k = 0; k < count; ++k) residual.add(-(solved[k] * multipliers[k]));
  return residual.value();
}

WARPFIT_TARGET_CLONES void substitute_exactly(std::span<DoubleDouble> values,
                                              const DoubleDoubleVector* rows) {
  back_substitute(values.data(), std::ssize(values),
                  [rows](Index i) -> const DoubleDoubleVector& { return rows[i]; });
}

WARPFIT_TARGET_CLONES void substitute_roughly(std::span<double> values,
                                              const DoubleDoubleVector* rows) {
  back_substitute(values.data(), std::ssize(values), [rows](Index i) { return rows[i].highs(); });
}

}  // namespace

IncrementalLdlt::Projection IncrementalLdlt::project(const std::vector<DoubleDouble>& products,
                                                     DoubleDouble squares) const {
  return project(Elimination{DoubleDoubleVector(products)}, squares);
}

void IncrementalLdlt::eliminate(std::span<Elimination> columns) const {
  const Index kept = std::ssize(rows_);
  for (Index k = 0; k < kept; ++k) {
    for (auto& [products, done] : columns) {
      if (k == done) products.set(done++, products[k] - rows_[k].dot(products));
    }
  }
}

IncrementalLdlt::Projection IncrementalLdlt::project(Elimination column,
                                                     DoubleDouble squares) const {
  eliminate({&column, 1});
  Projection projection{std::vector<DoubleDouble>(rows_.size())};
  projection.residual =
      divide_by_pivots(column.products, pivots_.data(), squares, projection.multipliers.data());
  return projection;
}

void IncrementalLdlt::keep(const Projection& column) {
  rows_.emplace_back(column.multipliers);
  pivots_.push_back(column.residual);
}

std::vector<DoubleDouble> IncrementalLdlt::coefficients(const Projection& column) const {
  std::vector<DoubleDouble> values = column.multipliers;
  substitute_exactly(values, rows_.data());
  return values;
}

std::vector<double> IncrementalLdlt::rough_coefficients(const Projection& column) const {
  std::vector<double> values(column.multipliers.size());
  std::ranges::transform(column.multipliers, values.begin(), &DoubleDouble::high);
  substitute_roughly(values, rows_.data());
  return values;
}

}  // namespace warpfit
