#pragma once

#include <span>
#include <vector>

#include "least_squares/newton/newton.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit {

/// Half of (the weighted residual sum of squares + the sum of penalties * coefficients^2) for one
/// target, in the scaled units of Z. It has converged when its results meet kUsualLimits.
class GaussianObjective final : public NewtonObjective {
 public:
  /// The arguments must outlive the object.
  GaussianObjective(MixedPrecisionBackend& backend, const Dataset& data,
                    const DatasetScaling& scaling, std::span<const double> penalties,
                    const ApproximateHessian& hessian, Index target);

  std::vector<double> compute_negative_gradient(std::span<const double> point) override;
  bool is_converged(const NewtonIterate& iterate) const override;

  /// Writes the target's results, in the data's units, and lowers `fit.digits` to theirs.
  void write_results(const NewtonIterate& iterate, LeastSquaresFit& fit) const;

 private:
  struct Solution;

  Solution evaluate_solution(const NewtonIterate& iterate) const;
  bool are_coefficients_accurate(const Solution& solution) const;
  bool is_intercept_accurate(const Solution& solution) const;
  bool is_rmse_accurate(const Solution& solution) const;

  MixedPrecisionBackend& backend_;
  const Dataset& data_;
  const DatasetScaling& scaling_;
  std::span<const double> penalties_;
  const ApproximateHessian& hessian_;
  Index target_;
  SampledScaling target_scaling_;
  std::vector<double> shifts_;
  // The results of the last pass, in scaled units.
  std::vector<double> products_;  // Z'r, without the penalties.
  ResidualTotals totals_;
};

}  // namespace warpfit
