// The covariances that read the rows again, for any estimator's scores.
#pragma once

#include <vector>

#include "inference/sandwich.hpp"
#include "inference/second_pass.hpp"

namespace warpfit {

/// Throws InvalidArgument unless the clusters, lags and times suit the covariance and the data.
void check_covariance_options(const InferenceOptions& options, Index rows_used, Index rows);

/// The rows of a fit, ordered or grouped as a covariance needs them.
class SandwichEstimator {
 public:
  /// `whitened` is of the pass's fit. This sets the inference's `clusters`, `periods` and
  /// `df_tests`.
  SandwichEstimator(const SecondPass& pass, const WhitenedFit& whitened,
                    const InferenceOptions& options, Inference& inference);

  RowList rows() const { return {pass_.backend().row_passes(), pass_.data(), groups_.rows}; }

  /// The meat of the map's scores, with the small-sample correction for `df_residual`.
  Meat compute_meat(const RowTransform& map, Index df_residual) const;

  /// The degrees of freedom of t and F, for a regression with `df_residual`.
  Index get_test_df(Index df_residual) const;
  /// Whether the meat can have the rank to test this many coefficients jointly.
  bool can_test(Index coefficient_count) const;

 private:
  const SecondPass& pass_;
  const InferenceOptions& options_;
  const Inference& inference_;
  RowGroups groups_;
};

/// Tests that every term is zero, given the coefficients in the meat's basis.
double wald_statistic(const Inference& inference, const MeatFactor& root,
                      std::vector<double> effects);

}  // namespace warpfit
