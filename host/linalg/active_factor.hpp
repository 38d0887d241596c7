#pragma once

#include <span>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit {

/// The Cholesky factor of C + diag(l2), for some of C's terms. A term joins or leaves at the cost
/// of a solve, so one factor serves a whole lasso path.
class ActiveFactor {
 public:
  /// Empties it, unless it is of this l2 already.
  void use_penalties(const std::vector<double>& l2);

  /// In the order of the factor's rows.
  const std::vector<Index>& terms() const { return terms_; }

  /// `correlations` is the term's row of C. Returns the share of it that the others leave.
  double add(Index term, const double* correlations);
  void remove(Index position);
  /// The least such share among the terms.
  double min_pivot() const;

  /// Replaces a right side, in the order of `terms`, with the solution.
  void solve(std::span<double> values) const;

 private:
  void solve_lower(std::span<double> values) const;

  std::vector<double> l2_;
  std::vector<Index> terms_;
  std::vector<std::vector<double>> rows_;
};

}  // namespace warpfit
