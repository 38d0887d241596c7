// Batched fits whose targets have different missing rows.
#pragma once

#include <functional>
#include <optional>

#include "warpfit/grouped.hpp"

namespace warpfit::many {

/// Returns nothing unless `y` has several columns and a NaN. Otherwise it calls `fit` for each
/// column with a NaN and for each run of complete columns, and returns the interleaved results.
std::optional<ManyFits> try_fit_target_runs(Context& context, const InputView& y,
                                            const std::function<ManyFits(const InputView&)>& fit);

}  // namespace warpfit::many
