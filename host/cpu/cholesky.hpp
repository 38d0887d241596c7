#pragma once

#include <span>

#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// See Backend::solve_cholesky.
bool solve_cholesky(CpuContext& cpu_context, const LowerTriangle& a, std::span<double> right_sides);

/// Solves for more right-hand sides, with the `factor` that `solve_cholesky` left in its matrix.
void solve_factored(CpuContext& cpu_context, const LowerTriangle& factor,
                    std::span<double> right_sides);

/// Replaces A = L L' by the inverse of L. False if a pivot was not positive.
bool invert_factor(CpuContext& cpu_context, const LowerTriangle& a);

}  // namespace warpfit::cpu
