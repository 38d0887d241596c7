#include "warpfit/two_stage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "estimators/iv/first_stage.hpp"
#include "estimators/iv/two_stage_solver.hpp"
#include "estimators/summaries.hpp"
#include "inference/distributions.hpp"
#include "inference/robust_errors.hpp"
#include "inference/statistics.hpp"
#include "least_squares/compute_moments.hpp"
#include "least_squares/solve.hpp"
#include "linalg/row_sums.hpp"
#include "runtime/backends.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

using Rows = std::vector<std::vector<DoubleDouble>>;

// The transpose of a fit's root times a matrix, which has a row for each of its kept columns.
Rows whiten_and_transpose(const WhitenedFit& fit, const Rows& rows) {
  Rows turned(rows.front().size());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    std::vector<DoubleDouble> runs(turned.size());
    for (Index j = 0; j <= i; ++j)
      axpy_double_double(runs, rows[j].data(), fit.root()[packed_index(i, j)]);
    for (std::size_t k = 0; k < runs.size(); ++k)
      turned[k].push_back(two_sum(runs[k].high, runs[k].low));
  }
  return turned;
}

// B: each vector of the second stage's orthonormal basis, in that of all the columns of x.
Rows second_basis(const Stages& stages, const WhitenedFit& second, const WhitenedFit& whole) {
  const Coordinates& coordinates = second.gram().coordinates();
  const Gram& gram = whole.gram();
  Rows products;
  for (const Index j : second.kept()) {
    const std::vector<DoubleDouble> b = gram.coordinates().scaled_coefficients(
        stages.predicted_terms, j, coordinates.exponent(j), coordinates.columns[j].centre);
    std::vector<DoubleDouble>& row = products.emplace_back(whole.kept().size());
    for (Index k = 0; k < gram.unknowns(); ++k) {
      if (b[k].high == 0) continue;
      for (std::size_t l = 0; l < row.size(); ++l)
        row[l] = row[l] + gram(k, whole.kept()[l]) * b[k];
    }
  }
  return whiten_and_transpose(whole, whiten_and_transpose(second, products));
}

// B M B', of packed triangles.
std::vector<double> change_basis(const Rows& basis, std::span<const double> meat) {
  const Index count = std::ssize(basis);
  const Index order = std::ssize(basis.front());
  std::vector<double> columns(order * count);
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; k < order; ++k) columns[k * count + i] = basis[i][k].high;
  }
  // Minus M B', so that a second subtraction gives the product.
  std::vector<double> image(order * count);
  for (Index k = 0; k < order; ++k) {
    for (Index l = 0; l < order; ++l) {
      subtract_multiple(std::span(image).subspan(k * count, count), &columns[l * count],
                        meat[packed_index(std::max(k, l), std::min(k, l))]);
    }
  }
  std::vector<double> changed(packed_index(count, 0));
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; k < order; ++k) {
      subtract_multiple(std::span(changed).subspan(packed_index(i, 0), i + 1), &image[k * count],
                        basis[i][k].high);
    }
  }
  return changed;
}

// A row's score is its predicted terms times its structural residual. Those terms are linear in the
// columns of x, so the meat is summed for these, and then brought to the second stage's basis.
Inference infer_stages_robustly(Stages& stages, const SecondPass& pass,
                                const LeastSquaresFit& of_all, const InferenceOptions& options) {
  const LeastSquaresFit& fit = stages.second;
  Inference inference = make_empty_inference(fit, options.level);
  inference.covariance = options.covariance;
  inference.lags = options.lags;
  if (fit.rank == 0 || fit.status == FitStatus::inaccurate ||
      of_all.status == FitStatus::inaccurate) {
    return inference;
  }
  const WhitenedFit whole(of_all);
  const WhitenedFit second(fit);
  const SandwichEstimator errors(pass, whole, options, inference);
  Statistics statistics(fit, second, inference);
  if (inference.df_residual == 0) return inference;

  test_first_stages_robustly(of_all, errors, stages);
  const Rows basis = second_basis(stages, second, whole);
  for (Index target = 0; target < fit.model.targets; ++target) {
    const RowTransform map = whole.residual_map(
        target, true, whole.gram().scaled_coefficients(stages.structural, target),
        fit.rmse[target]);
    std::vector<double> meat =
        change_basis(basis, errors.compute_meat(map, inference.df_residual).products);
    // The two fits may hold the target in different units.
    const int change = whole.gram().target_exponent(target) - second.gram().target_exponent(target);
    for (double& product : meat) product = std::ldexp(product, 2 * change);
    const MeatFactor root(std::move(meat), fit.rank);
    statistics.add_robust(target, root.times(second.root(), second.careful()),
                          wald_statistic(inference, root, second.effects(target)), {});
  }
  return inference;
}

TwoStageFit to_two_stage_fit(Stages stages, Inference inference) {
  return {to_estimator_fit(std::move(stages.second), std::move(inference)),
          std::move(stages.features), stages.instruments, std::move(stages.first_stages)};
}

// The columns that give these features, which ascend. None, if a text column gives others too.
std::vector<SourceColumn> columns_of_features(std::span<const SourceColumn> columns,
                                              std::span<const Index> features) {
  std::vector<SourceColumn> kept;
  Index first = 0;
  for (const SourceColumn& column : columns) {
    const Index width = column.feature_count();
    const Index used = std::ranges::lower_bound(features, first + width) -
                       std::ranges::lower_bound(features, first);
    if (used == width) {
      kept.push_back(column);
    } else if (used > 0) {
      return {};
    }
    first += width;
  }
  return kept;
}

}  // namespace

TwoStageFit fit_two_stage(Context& context, const InputView& x, const InputView& y,
                          const TwoStageOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> TwoStageFit {
    const Dataset data = checked_dataset(x, y, options.data);
    const InferenceOptions& errors = options.errors;
    check_roles(options, x.cols);
    check_level(errors.level);
    if (errors.rows.weights && !options.data.weights) {
      throw InvalidArgument("errors.rows.weights is set, but a two-stage fit takes data.weights");
    }
    if (errors.covariance == Covariance::hc2 || errors.covariance == Covariance::hc3) {
      throw InvalidArgument(
          fmt::format("the covariance is {}; two stages take classical, hc0, hc1, cluster or hac",
                      covariance_name(errors.covariance)));
    }
    Backend& backend = backend_for(context, data);
    const auto moments =
        std::make_shared<const Moments>(compute_mergeable_moments(backend, data, options.data));
    Stages stages = solve_stages(moments, options, backend.workers());
    check_covariance_options(errors, moments->rows, x.rows);
    if (errors.covariance == Covariance::classical) {
      Inference inference = infer(stages.second, errors.level);
      return to_two_stage_fit(std::move(stages), std::move(inference));
    }
    const LeastSquaresFit of_all = solve_moments(moments, false, backend.workers());
    const SecondPass pass(context, of_all, x, y, {options.data.weights, errors.rows.order});
    Inference inference = infer_stages_robustly(stages, pass, of_all, errors);
    return to_two_stage_fit(std::move(stages), std::move(inference));
  });
}

TwoStageFit fit_two_stage(Context& context, const Accumulator& rows,
                          const TwoStageOptions& options) {
  if (rows.moments() == nullptr) throw InvalidArgument("the accumulator has no rows");
  if (options.errors.covariance != Covariance::classical) {
    throw InvalidArgument(
        fmt::format("the {} covariance needs the rows, and an accumulator has only their sums",
                    covariance_name(options.errors.covariance)));
  }
  check_roles(options, rows.moments()->features);
  Stages stages = solve_stages(rows.moments(), options, Backends::of(context).workers());
  LinearModel& model = stages.second.model;
  model.target_names = rows.options().target_names;
  if (const std::vector<std::string>& names = rows.options().feature_names; !names.empty()) {
    for (const Index feature : stages.features) model.feature_names.push_back(names[feature]);
  }
  model.source_columns = columns_of_features(rows.options().source_columns, stages.features);
  Inference inference = infer(stages.second, options.errors.level);
  return to_two_stage_fit(std::move(stages), std::move(inference));
}

}  // namespace warpfit
