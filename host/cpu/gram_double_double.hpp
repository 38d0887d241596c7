#pragma once

#include <span>
#include <vector>

#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// See Backend::compute_gram_double_double.
std::vector<DoubleDouble> compute_gram_double_double(CpuContext& cpu_context, const Dataset& data,
                                                     const TermScaling& scaling);

/// See Backend::residual_sums.
std::vector<DoubleDouble> residual_sums(CpuContext& cpu_context, const Dataset& data,
                                        const TermScaling& scaling,
                                        std::span<const DoubleDouble> combinations,
                                        ResidualSums wanted);

}  // namespace warpfit::cpu
