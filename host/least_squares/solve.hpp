// Least squares from moments, in double-double, with the rank rule. Each throws InvalidArgument if
// no row counts.
#pragma once

#include <memory>

#include "base/workers.hpp"
#include "least_squares/forms.hpp"
#include "least_squares/moments.hpp"

namespace warpfit {

LeastSquaresFit solve_moments(std::shared_ptr<const Moments> moments, bool minimum_norm,
                              Workers& workers);

/// Goes back to the data for any digits that the moments lack. See MomentsResult::own_error.
LeastSquaresFit solve_and_refine(const ReplayableData& source,
                                 std::shared_ptr<const Moments> moments, double own_error,
                                 bool minimum_norm);

}  // namespace warpfit
