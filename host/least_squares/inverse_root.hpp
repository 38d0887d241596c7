#pragma once

#include <span>
#include <vector>

#include "least_squares/coordinates.hpp"

namespace warpfit {

/// The packed lower triangle T that makes the given columns orthonormal: T G T' = I, so that
/// inverse(G) = T'T. Only a wide matrix that is `well_conditioned` is factored in float64.
std::vector<DoubleDouble> compute_inverse_cholesky(const Gram& gram, std::span<const Index> columns,
                                                   bool well_conditioned);

}  // namespace warpfit
