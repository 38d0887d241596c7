// Reading an Uncertainty.
#pragma once

#include <vector>

#include "least_squares/coordinates.hpp"

namespace warpfit {

/// Throws InvalidArgument unless it has the sizes that the model needs, and finite numbers.
void check_uncertainty(const Uncertainty& uncertainty, const LinearModel& model);

/// One target's covariance, as scale^2 root' root on the kept coordinates.
struct CovarianceRoot {
  CovarianceRoot(const Uncertainty& uncertainty, const LinearModel& model, Index target);

  Coordinates coordinates;
  std::vector<Index> kept;
  std::vector<DoubleDouble> root;
};

/// How each coefficient depends on the whitened ones. Row j of this matrix, times
/// 2^-exponent(kept[j]), belongs to the coefficient kept[j] in the data's units.
std::vector<double> coefficient_loadings(const Coordinates& coordinates,
                                         std::span<const Index> kept,
                                         std::span<const DoubleDouble> root);

}  // namespace warpfit
