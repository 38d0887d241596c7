// The rank rule's inputs for the terms of some moments.
#pragma once

#include <span>
#include <vector>

#include "least_squares/moments.hpp"
#include "math/rank_rule.hpp"
#include "math/terms.hpp"

namespace warpfit {

/// Norms and tolerances, in the moments' units.
class TermTolerances {
 public:
  explicit TermTolerances(const Moments& moments);

  /// The bound for `term`, whose regression on the moments' `columns`, as they were summed, has
  /// `coefficients`. `inverse_diagonal` is of the Gram matrix of `columns`, or is empty if unknown.
  AliasingBound compute_bound(Index term, std::span<const Index> columns,
                              std::span<const double> coefficients,
                              std::span<const double> inverse_diagonal) const;

  /// The most that `term`, with a coefficient of one, adds to any bound's norm.
  double compute_max_contribution(Index term) const;

 private:
  Index ones_;
  double root_weight_;
  std::vector<Term> terms_;
  std::vector<ColumnNorms> norms_;
  std::vector<ColumnTolerance> tolerances_;
};

}  // namespace warpfit
