#pragma once

#include <span>

#include "inference/sandwich.hpp"

namespace warpfit {

/// The Newey-West meat of the scores summed by period. `starts` has each period's first index in
/// `rows`, in order of time, and then the end.
Meat compute_driscoll_kraay_meat(Backend& backend, const RowTransform& map, RowList rows,
                                 std::span<const Index> starts, Index lags);

}  // namespace warpfit
