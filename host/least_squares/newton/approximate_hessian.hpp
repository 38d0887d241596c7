#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/mixed_precision.hpp"

namespace warpfit {

/// The factored Hessian H = Z'Z + diag(penalties) of a linear model, from an approximate Gram
/// matrix. The unknowns are the coefficients of the scaled features, and then any intercept.
///
/// A is H with the intercept eliminated, scaled to a unit diagonal. Random right-hand sides
/// estimate its inverse, by which an error in H or in a gradient reaches the coefficients.
class ApproximateHessian {
 public:
  /// Factors `gram` in place. `penalties` has one value for each feature. Returns nothing if `gram`
  /// is not finite, or if H is too ill-conditioned for its precision, as a singular one always is.
  static std::optional<ApproximateHessian> factor(MixedPrecisionBackend& backend,
                                                  const ApproximateGram& gram,
                                                  const DatasetScaling& scaling,
                                                  std::span<const double> penalties,
                                                  bool intercept);

  /// Replaces `vector` by inverse(H) * vector.
  void solve(std::span<double> vector) const { backend_->solve_factored(vector); }

  /// sqrt(v' diag(H) v), with the features centred.
  double compute_norm(std::span<const double> vector) const;

  Index feature_count() const { return std::ssize(norms); }
  bool has_intercept() const { return order > feature_count(); }

  Index order = 0;
  double weight_sum = 0;
  std::vector<double> means;       ///< Of each column of Z; zeros without an intercept.
  std::vector<double> data_norms;  ///< The centred norm of each feature of Z, then of each target.
  std::vector<double> norms;       ///< A feature's centred norm with its penalty, which scales A.
  /// For each target y, inverse(H) Z'y: the approximate least-squares solution.
  std::vector<std::vector<double>> initial_solutions;

  std::vector<double> sensitivities;  ///< The norm of each row of inverse(A).
  double inverse_norm = 0;            ///< The largest eigenvalue of inverse(A).
  double inverse_frobenius_norm = 0;
  double mean_response = 0;  ///< |inverse(A) m|, with m the features' unshifted means over `norms`.
  double mean_leverage = 0;  ///< m' inverse(A) m.
  double condition = 1;      ///< Of the centred features at unit length. Only without a penalty.
  /// The error reduction for each Newton step that the rounding of Z allows.
  double expected_contraction = 0;

 private:
  explicit ApproximateHessian(MixedPrecisionBackend& backend) : backend_(&backend) {}

  bool measure_columns(const ApproximateGram& gram, std::span<const double> penalties);
  bool factor_and_probe(const LowerTriangle& gram, const DatasetScaling& scaling);

  MixedPrecisionBackend* backend_;
  double max_cancellation_ = 1;
};

}  // namespace warpfit
