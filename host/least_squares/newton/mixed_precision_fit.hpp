// Least squares and ridge by the mixed-precision Newton solver.
#pragma once

#include <optional>

#include "backend/mixed_precision.hpp"
#include "warpfit/error.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit {

/// Whether the solver supports `data` and `options`, and should be faster than the exact path.
bool should_use_mixed_precision(Backend& backend, const Dataset& data,
                                const LeastSquaresOptions& options);

/// Minimises the weighted squared residuals plus `alpha` times the squared coefficients. The fit
/// has no `moments`. Returns nothing if it cannot certify a full-rank answer with the exact path's
/// digits, for whatever reason: the exact path then gives the answer, or names the bad input.
std::optional<LeastSquaresFit> try_mixed_precision_fit(Backend& backend, const Dataset& data,
                                                       bool intercept, double alpha);

/// Returns `run_exact_fit()`. If the device fails while it holds the solver's workspace, which may
/// have left too little memory, it frees that workspace and tries once more.
template <class RunExactFit>
auto run_with_workspace_retry(Backend& backend, RunExactFit run_exact_fit) {
  try {
    return run_exact_fit();
  } catch (const DeviceError& error) {
    if (!error.recoverable() || !backend.mixed_precision().release_workspace()) throw;
  }
  return run_exact_fit();
}

}  // namespace warpfit
