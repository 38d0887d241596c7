#include "warpfit/ridge.hpp"

#include <fmt/core.h>

#include "estimators/penalized/regularization_path.hpp"
#include "estimators/penalized/ridge_solver.hpp"
#include "least_squares/name_model.hpp"
#include "least_squares/newton/mixed_precision_fit.hpp"
#include "runtime/backends.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

std::span<const double> checked_alphas(const RidgeOptions& options, Index targets) {
  std::span<const double> alphas = options.target_alphas;
  if (alphas.empty()) {
    alphas = {&options.alpha, 1};
  } else if (std::ssize(alphas) != targets) {
    throw InvalidArgument(
        fmt::format("target_alphas has {} values for {} targets", alphas.size(), targets));
  }
  check_alphas(alphas);
  return alphas;
}

RidgeSolver make_ridge_solver(Backend& backend, std::shared_ptr<const Moments> moments) {
  return {backend, std::move(moments)};
}

RidgeFit solve_with_measures(const RidgeSolver& solver, std::span<const double> alphas) {
  RidgeFit fit = solver.solve(alphas);
  solver.add_measures(fit);
  return fit;
}

// The Newton solver factors one Hessian, so all targets must have the same alpha.
std::optional<RidgeFit> try_mixed_precision_ridge(Backend& backend, const Dataset& data,
                                                  const LeastSquaresOptions& options,
                                                  std::span<const double> alphas) {
  if (std::ranges::min(alphas) != std::ranges::max(alphas) ||
      !should_use_mixed_precision(backend, data, options)) {
    return std::nullopt;
  }
  auto fit = try_mixed_precision_fit(backend, data, options.intercept, alphas.front());
  if (!fit) return std::nullopt;
  return RidgeFit{.model = std::move(fit->model),
                  .alphas = std::vector(data.y.cols, alphas.front()),
                  .rows_used = fit->rows_used,
                  .r_squared = std::move(fit->r_squared),
                  .rmse = std::move(fit->rmse),
                  .device = fit->device};
}

}  // namespace

void check_alphas(std::span<const double> alphas) {
  for (const double alpha : alphas) {
    if (alpha >= 0 && std::isfinite(alpha)) continue;
    throw InvalidArgument(fmt::format("alpha is {}; it must be finite, and 0 or more", alpha));
  }
}

RidgeFit fit_ridge(Context& context, const InputView& x, const InputView& y,
                   const RidgeOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> RidgeFit {
    const std::span<const double> alphas = checked_alphas(options, y.cols);
    const Dataset data = checked_dataset(x, y, options.data);
    Backend& backend = backend_for(context, data);
    auto fit = try_mixed_precision_ridge(backend, data, options.data, alphas);
    if (fit) return std::move(*fit);
    return run_with_workspace_retry(backend, [&] {
      auto moments =
          std::make_shared<const Moments>(compute_mergeable_moments(backend, data, options.data));
      return solve_with_measures({backend, std::move(moments)}, alphas);
    });
  });
}

RidgeFit fit_ridge(Context& context, const Accumulator& rows, const RidgeOptions& options) {
  const RidgeSolver solver(Backends::of(context).home(), rows.moments());
  RidgeFit fit = solve_with_measures(solver, checked_alphas(options, rows.moments()->targets));
  name_model(fit.model, rows.options());
  return fit;
}

std::vector<RidgeFit> ridge_path(Context& context, const InputView& x, const InputView& y,
                                 std::span<const double> alphas,
                                 const LeastSquaresOptions& options) {
  check_alphas(alphas);
  return fit_path(solver_of_views(context, x, y, options, make_ridge_solver), alphas);
}

std::vector<RidgeFit> ridge_path(Context& context, const Accumulator& rows,
                                 std::span<const double> alphas) {
  check_alphas(alphas);
  return fit_path(RidgeSolver(Backends::of(context).home(), rows.moments()), alphas,
                  rows.options());
}

RidgeValidation cross_validate_ridge(Context& context, const InputView& x, const InputView& y,
                                     const RidgeValidationOptions& options) {
  check_alphas(options.alphas);
  return validate_views(context, x, y, options.data, options.folds, options.alphas,
                        make_ridge_solver);
}

RidgeValidation cross_validate_ridge(Context& context, std::span<const Accumulator> folds,
                                     std::span<const double> alphas) {
  check_alphas(alphas);
  return validate_accumulators(context, folds, alphas, make_ridge_solver);
}

}  // namespace warpfit
