#pragma once

#include <span>
#include <vector>

#include "least_squares/forms.hpp"

namespace warpfit {

/// Of r = Z c, where Z is the moments' columns in their units, but before their shifts.
struct ResidualProducts {
  std::vector<DoubleDouble> products;  ///< With each column, shifted as in the moments.
  DoubleDouble squares;
};

/// Reads the data that the moments came from, in double-double. The combinations c lie one after
/// another.
std::vector<ResidualProducts> residual_products(const ReplayableData& source,
                                                const Moments& moments,
                                                std::span<const DoubleDouble> combinations,
                                                ResidualSums wanted);

/// Backend::residual_sums, for any number of combinations.
std::vector<DoubleDouble> residual_sums(const ReplayableData& source, const TermScaling& scaling,
                                        std::span<const DoubleDouble> combinations,
                                        ResidualSums wanted);

}  // namespace warpfit
