// Paths and cross-validation, for any penalised estimator that one sweep serves.
//
// A Solver has default_alphas(), solve(alpha) and add_measures(fit), as RidgeSolver does. It may
// have compute_weak_penalty_alpha(), as the elastic net's does. A MakeSolver makes one from a
// backend and a shared pointer to moments.
#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <vector>

#include "estimators/penalized/alpha_grid.hpp"
#include "estimators/penalized/folds.hpp"
#include "least_squares/compute_moments.hpp"
#include "least_squares/name_model.hpp"
#include "runtime/backends.hpp"
#include "warpfit/accumulator.hpp"

namespace warpfit {

/// Throws InvalidArgument unless each is finite, and 0 or more.
void check_alphas(std::span<const double> alphas);

/// Sweeps the views.
template <class MakeSolver>
auto solver_of_views(Context& context, const InputView& x, const InputView& y,
                     const LeastSquaresOptions& options, MakeSolver make_solver) {
  const Dataset data = checked_dataset(x, y, options);
  return Backends::of(context).run_with_cpu_fallback([&] {
    Backend& backend = backend_for(context, data);
    return make_solver(backend, std::make_shared<const Moments>(
                                    compute_mergeable_moments(backend, data, options)));
  });
}

/// Calls use(fit) for each alpha, in order. A solver whose fits are independent has its own way.
template <class Solver, class Use>
void for_each_alpha(Solver& solver, std::span<const double> alphas, Use use) {
  if constexpr (requires { solver.solve_each(alphas, use); }) {
    solver.solve_each(alphas, use);
  } else {
    for (const double alpha : alphas) use(solver.solve(alpha));
  }
}

/// A fit for each alpha, or for the solver's own if there are none, with these names.
template <class Solver>
auto fit_path(Solver&& solver, std::span<const double> alphas,
              const AccumulatorOptions& names = {}) {
  std::vector<decltype(solver.solve(1.0))> path;
  const std::vector<double> used =
      alphas.empty() ? solver.default_alphas() : std::vector(alphas.begin(), alphas.end());
  for_each_alpha(solver, used, [&](auto fit) {
    solver.add_measures(fit);
    name_model(fit.model, names);
    path.push_back(std::move(fit));
  });
  return path;
}

/// `whole` holds the rows of all the folds. `extend_alphas` applies if `alphas` is empty.
template <class MakeSolver>
auto validate_moments(Backend& backend, std::span<const Moments> folds,
                      std::shared_ptr<const Moments> whole, std::span<const double> alphas,
                      const AccumulatorOptions& names, MakeSolver make_solver, bool extend_alphas) {
  const auto evaluate = [&](std::vector<double> candidates) {
    GridErrors errors{std::move(candidates)};
    errors.rmse = held_out_rmse(folds, [&](Moments training, const auto& score) {
      auto solver = make_solver(backend, std::make_shared<const Moments>(std::move(training)));
      for_each_alpha(solver, errors.alphas, [&](const auto& fit) {
        errors.converged &= fit.status != FitStatus::not_converged;
        score(fit.model);
      });
    });
    return errors;
  };
  auto solver = make_solver(backend, std::move(whole));
  GridErrors grid = evaluate(alphas.empty() ? solver.default_alphas()
                                            : std::vector(alphas.begin(), alphas.end()));
  Validation<decltype(solver.solve(1.0))> result;
  if (alphas.empty()) {
    double weak_penalty_alpha = HUGE_VAL;
    if constexpr (requires { solver.compute_weak_penalty_alpha(); }) {
      weak_penalty_alpha = solver.compute_weak_penalty_alpha();
    }
    GridErrors extended = extend_grid(grid, weak_penalty_alpha, !extend_alphas, evaluate);
    result.grid_too_short = !extend_alphas && extended.alphas.size() > grid.alphas.size();
    if (extend_alphas) grid = std::move(extended);
  }
  result.path = fit_path(solver, grid.alphas, names);
  result.best = grid.find_best();
  result.fit = result.path[result.best];
  if (!grid.converged && result.fit.status != FitStatus::inaccurate) {
    result.fit.status = FitStatus::not_converged;
  }
  result.alphas = std::move(grid.alphas);
  result.rmse = std::move(grid.rmse);
  return result;
}

template <class MakeSolver>
auto validate_views(Context& context, const InputView& x, const InputView& y,
                    const LeastSquaresOptions& options, const Folds& folds,
                    std::span<const double> alphas, MakeSolver make_solver,
                    bool extend_alphas = true) {
  const Dataset data = checked_dataset(x, y, options);
  return Backends::of(context).run_with_cpu_fallback([&] {
    Backend& backend = backend_for(context, data);
    const std::vector<Moments> moments = compute_fold_moments(backend, data, options, folds);
    return validate_moments(backend, moments, std::make_shared<const Moments>(merge_folds(moments)),
                            alphas, {}, make_solver, extend_alphas);
  });
}

template <class MakeSolver>
auto validate_accumulators(Context& context, std::span<const Accumulator> folds,
                           std::span<const double> alphas, MakeSolver make_solver,
                           bool extend_alphas = true) {
  Accumulator whole = folds.empty() ? Accumulator() : Accumulator(folds.front().options());
  std::vector<Moments> moments;
  for (const Accumulator& fold : folds) {
    whole.merge(fold);
    if (fold.moments() != nullptr) moments.push_back(*fold.moments());
  }
  return validate_moments(Backends::of(context).home(), moments, whole.moments(), alphas,
                          whole.options(), make_solver, extend_alphas);
}

}  // namespace warpfit
