#pragma once

#include <span>
#include <vector>

#include "base/workers.hpp"
#include "least_squares/moments.hpp"
#include "least_squares/term_tolerances.hpp"
#include "linalg/rank_factor.hpp"

namespace warpfit {

/// The terms that the rank rule keeps, and their factorisation. Sizes are in the moments' units.
class RankRevealingLdlt {
 public:
  /// Of some column on the kept ones.
  struct Regression {
    std::vector<DoubleDouble> coefficients;  ///< Of the columns as they were before their shifts.
    DoubleDouble residual;                   ///< The sum of squares.
    double magnitude = 0;                    ///< |z_j| + sum of |b_k| |z_k|, after the shifts.
  };

  /// The moments have no shifts unless they have an intercept. With `explains_aliased`, it keeps
  /// `dependences`.
  RankRevealingLdlt(const Moments& moments, Workers& workers, bool explains_aliased);

  const Moments& moments() const { return moments_; }
  /// Columns of the moments. An intercept comes first.
  const std::vector<Index>& columns() const { return columns_; }
  const std::vector<Index>& aliased() const { return aliased_; }
  /// Each aliased term's coefficients on the terms kept before it, with zeros for mere rounding.
  const std::vector<std::vector<DoubleDouble>>& dependences() const { return dependences_; }

  /// After its shift.
  double norm(Index column) const { return norms_[column]; }
  /// The sum of squares about the mean or, without an intercept, about zero.
  DoubleDouble total_squares(Index column) const;

  Regression regress(Index column) const;
  /// Of a vector that has these products with the moments' columns.
  Regression regress(std::span<const DoubleDouble> products, DoubleDouble squares) const;

  /// What an error in the products, relative to their magnitude, may do to kept coefficient k.
  double sensitivity(Index k) const;
  double condition() const;

 private:
  void take(Index first, Index end, Workers& workers, bool explains_aliased);
  void decide(Index column, const IncrementalLdlt::Projection& projection, bool explains_aliased);
  void keep(Index column, const IncrementalLdlt::Projection& projection,
            std::span<const double> rough);
  Regression finish(const IncrementalLdlt::Projection& projection, double shift, double norm) const;
  /// The intercept takes up shift - sum of b_k shift(k).
  template <class Number>
  std::vector<Number> before_shifts(std::vector<Number> coefficients, double shift) const;

  const Moments& moments_;
  TermTolerances tolerances_;
  std::vector<double> norms_;
  std::vector<double> total_norms_;
  IncrementalLdlt factor_;
  std::vector<Index> columns_;
  std::vector<Index> aliased_;
  std::vector<std::vector<DoubleDouble>> dependences_;
  std::vector<double> inverse_diagonal_;  // Of the kept columns' products, before their shifts.
  double inverse_trace_ = 0;              // After their shifts, at a unit diagonal.
  double inverse_norm_ = 1;               // From below; centred, at a unit diagonal.
};

}  // namespace warpfit
