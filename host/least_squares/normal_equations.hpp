// Float64 moments at a unit diagonal, and regressions on them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "least_squares/moments.hpp"

namespace warpfit {

/// The columns of some moments as a fit sees them: centred if there is an intercept, then scaled to
/// unit length. A is the terms' cross-products. Sizes are in the moments' units.
class NormalEquations {
 public:
  /// Nothing if centring would cancel most of a column's digits.
  static std::optional<NormalEquations> of(const Moments& moments);

  const Moments& moments() const { return *moments_; }
  double weight() const { return weight_; }
  double shifted_mean(Index j) const { return sums_[j] / weight_; }
  double mean(Index j) const { return means_[j]; }
  /// Zero for a column that does not vary.
  double norm(Index j) const { return norms_[j]; }
  double inverse_norm(Index j) const { return inverse_norms_[j]; }
  double uncentred_norm(Index j) const { return uncentred_norms_[j]; }
  /// By how much centring has magnified the rounding of the column's sum of squares.
  double cancellation(Index j) const { return cancellations_[j]; }

  Index varying_terms() const;

  /// The products of column i with columns [first, end), which are none of them past it.
  void products(Index i, Index first, Index end, double* out) const;

  /// In column order, the terms that vary, but that earlier ones all but explain.
  std::vector<Index> find_near_collinear_columns() const;

 private:
  explicit NormalEquations(const Moments& moments);

  const Moments* moments_;
  double weight_;
  std::vector<double> sums_;
  std::vector<double> means_;
  std::vector<double> norms_;
  std::vector<double> inverse_norms_;
  std::vector<double> uncentred_norms_;
  std::vector<double> cancellations_;
};

/// Some columns regressed on the terms that vary and are not suspects, at the unit diagonal.
struct Regressions {
  Index terms = 0;
  std::vector<Index> responses;     ///< The suspects, then the targets.
  std::vector<Index> left_out;      ///< The suspects and the terms that do not vary, in order.
  std::vector<double> solutions;    ///< Response by response; zero on a term that is left out.
  std::vector<double> explained;    ///< The share of each response's sum of squares.
  std::vector<double> sensitivity;  ///< What rounding in the moments is multiplied by, by term.
  double amplification = 0;         ///< The same for all of them together.
  double mean_response = 0;         ///< |inverse(A) m|, with m the terms' scaled means.
  double mean_leverage = 0;         ///< m' inverse(A) m.
  double condition = 1;

  std::span<const double> solution(Index response) const {
    return std::span(solutions).subspan(response * terms, terms);
  }
};

/// Solves by the backend's Cholesky, in `scratch`. Nothing unless nine digits or more are left.
std::optional<Regressions> regress(Backend& backend, const NormalEquations& equations,
                                   std::span<const Index> suspects, const LowerTriangle& scratch);

/// Writes fixed pseudo-random values, uniform with unit variance. Signs alone would be orthogonal
/// to the difference of two like columns half of the time.
void fill_probes(std::span<double> probes);

/// From below, for a matrix A with a unit diagonal; entry(i, j <= i) reads it. That eigenvalue is
/// at least |A e_j|^2, and so at least any part of that sum.
template <class Entry>
double estimate_largest_eigenvalue(Index order, Entry entry) {
  std::vector<double> squares(order);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double value = entry(i, j);
      squares[j] += value * value;
    }
  }
  return order == 0 ? 1 : std::ranges::max(squares);
}

}  // namespace warpfit
