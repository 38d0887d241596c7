#include "warpfit/least_squares.hpp"

#include <utility>

#include "least_squares/compute_moments.hpp"
#include "least_squares/newton/mixed_precision_fit.hpp"
#include "least_squares/solve.hpp"
#include "runtime/backends.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

LeastSquaresFit fit_from_moments(ReplayableData source, const LeastSquaresOptions& options) {
  MomentsResult measured = measure(source, options, {.whole = true});
  auto moments = std::make_shared<const Moments>(std::move(measured.moments));
  if (measured.fit && options.minimum_norm && !measured.fit->aliased.empty()) {
    // The moments are settled, and sharing out the coefficients leaves the residuals as they are.
    LeastSquaresFit fit = solve_moments(std::move(moments), true, source.backend.workers());
    if (fit.status != FitStatus::inaccurate) {
      fit.rmse = std::move(measured.fit->rmse);
      fit.r_squared = std::move(measured.fit->r_squared);
    }
    return fit;
  }
  if (measured.fit) {
    measured.fit->moments = std::move(moments);
    return std::move(*measured.fit);
  }
  source.data.drops_missing = moments->rows_dropped > 0;
  return solve_and_refine(source, std::move(moments), measured.own_error, options.minimum_norm);
}

}  // namespace

LeastSquaresFit fit_least_squares(Context& context, const InputView& x, const InputView& y,
                                  const LeastSquaresOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> LeastSquaresFit {
    const Dataset data = checked_dataset(x, y, options);
    if (x.rows == 0) throw InvalidArgument("x has no rows");
    Backend& backend = backend_for(context, data);
    if (options.coefficients_only && should_use_mixed_precision(backend, data, options)) {
      auto fit = try_mixed_precision_fit(backend, data, options.intercept, 0);
      if (fit) return std::move(*fit);
    }
    LeastSquaresFit fit = run_with_workspace_retry(
        backend, [&] { return fit_from_moments({backend, data}, options); });
    // What a caller can do with the fit must not depend on which path ran.
    if (options.coefficients_only) fit.moments = nullptr;
    return fit;
  });
}

}  // namespace warpfit
