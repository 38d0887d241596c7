// From the root of a covariance to the statistics that people read.
#pragma once

#include <span>
#include <vector>

#include "inference/whitened_fit.hpp"
#include "warpfit/inference.hpp"

namespace warpfit {

/// All that does not depend on the covariance, but the VIFs. The rest is NaN.
Inference make_empty_inference(const LeastSquaresFit& fit, double level);

/// Fills in an inference, whose `df_tests` is final, target by target.
class Statistics {
 public:
  Statistics(const LeastSquaresFit& fit, const WhitenedFit& whitened, Inference& inference);

  /// The classical covariance of every target.
  void add_classical();

  /// The next target's covariance is root' root, in the fit's scaled units. `wald` tests that every
  /// term is zero. The `undefined` entries of the kept columns get no standard errors, and nor do
  /// those whose sandwich variance is only rounding error.
  void add_robust(Index target, std::span<const DoubleDouble> root, double wald,
                  std::span<const Index> undefined);

  /// The root of each kept coefficient's variance, under root' root, before its units.
  std::vector<double> spreads(std::span<const DoubleDouble> root) const;

 private:
  void add_tests(Index target, std::span<const double> spreads, double scale, double wald);
  void keep_root(std::span<const DoubleDouble> root);
  double compute_min_spread_ratio(Index target, std::span<const double> robust_spreads) const;

  const LeastSquaresFit& fit_;
  const WhitenedFit& whitened_;
  Inference& inference_;
  double reach_;  // Of an interval, in standard errors.
  std::vector<double> classical_spreads_;
  std::vector<bool> is_estimable_;  // Of each kept column.
};

}  // namespace warpfit
