#pragma once

#include <span>

#include "batched/resident_data.hpp"

namespace warpfit::many {

/// Fits the listed ones as `fit_least_squares` or `fit_ridge` does, one at a time, into `results`.
/// `plan` is their job, with its offsets on the host and no order. `listed` is in ascending order.
void fit_singly(Context& context, const ResidentData& rows, const Job& plan,
                std::span<const Index> listed, const ManyFits& results);

}  // namespace warpfit::many
