// Every pass of the iterative fits. Both backends instantiate their loops from this one list.
#pragma once

#include <variant>

#include "math/solver_passes/huber.hpp"
#include "math/solver_passes/quantile.hpp"
#include "math/solver_passes/residuals.hpp"

namespace warpfit {

using SolverPass =
    std::variant<passes::Residuals, passes::Losses, passes::CountBelow, passes::HuberWeights,
                 passes::HuberScores, passes::Start, passes::Predict, passes::Correct,
                 passes::Advance, passes::Certify, passes::QuantileScores>;

inline constexpr Index kSolverPassCount = std::variant_size_v<SolverPass>;

template <class Pass>
inline constexpr auto kPassIndex = static_cast<Index>(SolverPass(Pass()).index());

/// A backend keeps the latest totals of each pass this many values apart.
constexpr Index get_totals_stride(Index rank) { return kMaxPassScalars + kMaxPassGradients * rank; }

}  // namespace warpfit
