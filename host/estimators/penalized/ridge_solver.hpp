#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "least_squares/coordinates.hpp"
#include "warpfit/ridge.hpp"

namespace warpfit {

/// Ridge fits from moments alone. Each alpha has a Cholesky factorisation of its own, at a unit
/// diagonal. One eigendecomposition would serve them all, but only in the data's own units, where
/// a column of small values loses every digit.
class RidgeSolver {
 public:
  /// Throws InvalidArgument if no row counts.
  RidgeSolver(Backend& backend, std::shared_ptr<const Moments> moments);

  const Moments& moments() const { return *moments_; }
  const Gram& gram() const { return gram_; }

  /// With the moments' sizes and counts, and a model of zeros.
  RidgeFit blank() const;
  /// With one alpha for all the targets, or one for each. It leaves out R² and the RMSE.
  RidgeFit solve(std::span<const double> alphas) const;
  RidgeFit solve(double alpha) const { return solve({&alpha, 1}); }
  /// Calls use(solve(alpha)) for each alpha, in order and on the caller's thread.
  void solve_each(std::span<const double> alphas, const std::function<void(RidgeFit)>& use) const;
  /// Adds R² and the RMSE.
  void add_measures(RidgeFit& fit) const;

  /// Alphas in geometric steps, from one that hardly shrinks any term to one that flattens all.
  std::vector<double> default_alphas() const;

 private:
  RidgeFit solve_on(Backend& backend, std::span<const double> alphas) const;
  void solve_targets(Backend& backend, double alpha, Index first, Index count, RidgeFit& fit) const;

  Backend& backend_;
  std::shared_ptr<const Moments> moments_;
  Gram gram_;
};

}  // namespace warpfit
