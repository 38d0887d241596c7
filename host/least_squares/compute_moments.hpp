// From a caller's views to moments.
#pragma once

#include "backend/backend.hpp"
#include "least_squares/forms.hpp"
#include "least_squares/moments.hpp"

namespace warpfit {

/// The views, with the options' weights and degrees, which must outlive the result. Throws
/// InvalidArgument unless they fit together.
Dataset checked_dataset(const InputView& x, const InputView& y, const LeastSquaresOptions& options);

/// The backend that sweeps the data.
Backend& backend_for(Context& context, const Dataset& data);

/// The moments of the data, in the options' form; by default, the cheapest that loses no digit that
/// a fit of these rows, alone or merged with others, could need. No row has to count. Throws for a
/// bad weight, an infinity, or a NaN that is not to be dropped.
Moments compute_mergeable_moments(Backend& backend, const Dataset& data,
                                  const LeastSquaresOptions& options);

/// The same, with what a fit of these rows can use.
MomentsResult measure(const ReplayableData& source, const LeastSquaresOptions& options,
                      const ChunkContext& extent);

}  // namespace warpfit
