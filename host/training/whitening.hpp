#pragma once

#include <span>
#include <vector>

#include "training/problem.hpp"

namespace warpfit {

/// The most columns, features and targets together, that are whitened.
inline constexpr Index kMaxWhitenedColumns = 2048;

/// Coordinates for a linear model in which the squared loss, with its penalty, curves alike in
/// every direction: the features there are centred, uncorrelated and of unit variance. A feature
/// that earlier ones explain to rounding is left out, as in least squares.
class Whitening {
 public:
  /// With `rewrite`, the features in the table become the white ones, and the problem's penalties
  /// follow. Otherwise this only measures.
  Whitening(Problem& problem, bool rewrite);

  /// Between parameters on the scaled features and on the white ones.
  std::vector<double> to_white(std::span<const double> parameters) const;
  std::vector<double> from_white(std::span<const double> parameters) const;

  /// How far parameters on the table are from the optimum of the squared loss, for the worst
  /// target: the root mean square of the difference in predictions, over what is allowed.
  /// That is `tolerance` times the optimum's own error, or what rounding lets a run resolve.
  double distance(std::span<const double> parameters, double tolerance) const;

  /// What rounding lets a run resolve, for the largest target.
  double resolution() const;

  /// The penalty's largest curvature, as a share of the total.
  double penalty_share() const { return penalty_share_; }

 private:
  Index targets_;
  bool rewritten_;
  // Parameters are a row-major matrix: a row for each feature, then the biases. These are square.
  std::vector<double> to_white_;
  std::vector<double> from_white_;
  std::vector<double> optimum_;      // White.
  std::vector<double> errors_;       // The optimum's, for each target.
  std::vector<double> resolutions_;  // For each target.
  double penalty_share_ = 0;
};

}  // namespace warpfit
