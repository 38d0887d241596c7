// Adding a multiple of one row to another, at the processor's vector width. Rows do not overlap.
#pragma once

#include <span>

#include "math/double_double.hpp"

namespace warpfit {

/// to -= factor * from.
void subtract_multiple(std::span<double> to, const double* from, double factor);

/// runs += factor * from, by `add_product`. So `two_sum` must join a run's words before other use.
void axpy_double_double(std::span<DoubleDouble> runs, const DoubleDouble* from,
                        DoubleDouble factor);

}  // namespace warpfit
