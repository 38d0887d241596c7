#pragma once

#include <string>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit {

/// The covariance of a linear model's coefficients, as a triangular root, which neither units nor
/// collinearity can spoil. `infer` makes it, and only the library needs to read it.
///
/// Let u hold a one, if there is an intercept, and then for each kept term
/// (feature / 2^exponent)^power - centre. The standard error of a target's mean at u is
/// scales[target] * |root u|.
struct Uncertainty {
  Index degrees_of_freedom = 0;     ///< Of the t distribution.
  std::vector<Index> kept;          ///< The terms that are not aliased, in order.
  std::vector<Index> exponents;     ///< One a feature.
  std::vector<double> centres;      ///< One a term; zeros without an intercept.
  std::vector<double> roots;        ///< Lower triangles by rows: one for all targets, or one each.
  std::vector<double> root_tails;   ///< Empty, or the low words where float64 would lose digits.
  std::vector<double> scales;       ///< One a target.
  std::vector<double> residual_sd;  ///< One a target.
  double mean_weight = 1;           ///< The mean weight of the training rows.
  /// Empty, or for each aliased term, its coefficients b on u and then a tolerance. The mean is
  /// estimable where the term, scaled and centred as in u, is within the tolerance of b . u.
  std::vector<double> constraints;
  /// Empty, or length `targets`: a smaller |root u| is only rounding error.
  std::vector<double> rounding_floors;
  std::string weight_name;  ///< Empty, or the name of the weights' column. The caller sets it.

  bool operator==(const Uncertainty&) const = default;
};

}  // namespace warpfit
