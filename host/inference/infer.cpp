#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "inference/robust_errors.hpp"
#include "inference/statistics.hpp"
#include "inference/uncertainty.hpp"
#include "runtime/backends.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

constexpr std::array<std::string_view, 7> kCovarianceNames{"classical", "hc0",     "hc1", "hc2",
                                                           "hc3",       "cluster", "hac"};
// A coefficient depends on the pinned rows if they have this share of its classical error.
constexpr double kMinUnitLeverageFraction = 1e-6;

// The kept columns whose coefficients depend on a row of leverage one. HC2 and HC3 would divide
// that row's residual, which is zero, by zero. A row that a huge weight pins may be as far off as
// one of ordinary weight, so it is judged as that.
std::vector<Index> find_unidentified_columns(const Moments& moments, Backend& backend,
                                             RowTransform map, const RowList& rows,
                                             const WhitenedFit& whitened,
                                             const Statistics& statistics) {
  map.recipe.output = RowOutput::unit_leverage_rows;
  const double geometric_mean_weight =
      std::exp(moments.log_weights / static_cast<double>(moments.rows));
  map.recipe.line_scale = 1 / std::sqrt(geometric_mean_weight * map.recipe.weight_scale);
  const MeatFactor pinned(meat_of_rows(backend, map, rows).products, map.recipe.rank);
  const std::vector<double> part = statistics.spreads(pinned.times(whitened.root(), true));
  const std::vector<double> whole = statistics.spreads(whitened.root());
  std::vector<Index> columns;
  for (Index j = 0; j < map.recipe.rank; ++j) {
    if (part[j] > kMinUnitLeverageFraction * whole[j]) columns.push_back(j);
  }
  return columns;
}

void infer_robustly(const SecondPass& pass, const LeastSquaresFit& fit,
                    const InferenceOptions& options, Inference& inference) {
  const Covariance kind = options.covariance;
  const WhitenedFit whitened(fit);
  const SandwichEstimator errors(pass, whitened, options, inference);
  Statistics statistics(fit, whitened, inference);
  if (inference.df_residual == 0) return;
  if (fit.rank == 0) return statistics.add_classical();

  for (Index target = 0; target < fit.model.targets; ++target) {
    RowTransform map = whitened.residual_map(target, true);
    map.recipe.leverage_power = kind == Covariance::hc2 ? 1 : kind == Covariance::hc3 ? 2 : 0;
    Meat meat = errors.compute_meat(map, inference.df_residual);
    const MeatFactor root(std::move(meat.products), fit.rank);
    const bool pinned = meat.unit_leverage_rows > 0;
    const double wald =
        pinned ? kUndefined : wald_statistic(inference, root, whitened.effects(target));
    statistics.add_robust(target, root.times(whitened.root(), whitened.careful()), wald,
                          pinned ? find_unidentified_columns(*fit.moments, pass.backend(), map,
                                                             errors.rows(), whitened, statistics)
                                 : std::vector<Index>());
  }
}

}  // namespace

std::string_view covariance_name(Covariance covariance) {
  return kCovarianceNames.at(static_cast<std::size_t>(covariance));
}

Covariance parse_covariance(std::string_view name) {
  const auto* found = std::ranges::find(kCovarianceNames, name);
  if (found == kCovarianceNames.end()) {
    throw InvalidArgument(fmt::format(
        "the covariance is '{}'; it must be classical, hc0, hc1, hc2, hc3, cluster or hac", name));
  }
  return static_cast<Covariance>(found - kCovarianceNames.begin());
}

Inference infer(const LeastSquaresFit& fit, double level) {
  Inference inference = make_empty_inference(fit, level);
  if (fit.status == FitStatus::inaccurate) return inference;
  const WhitenedFit whitened(fit);
  Statistics(fit, whitened, inference).add_classical();
  return inference;
}

Inference infer(Context& context, const LeastSquaresFit& fit, const InputView& x,
                const InputView& y, const InferenceOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> Inference {
    check_fit(fit);
    check_covariance_options(options, fit.rows_used, x.rows);
    if (options.covariance == Covariance::classical) return infer(fit, options.level);
    const SecondPass pass(context, fit, x, y, options.rows);
    Inference inference = make_empty_inference(fit, options.level);
    inference.covariance = options.covariance;
    inference.lags = options.lags;
    if (fit.status != FitStatus::inaccurate) infer_robustly(pass, fit, options, inference);
    return inference;
  });
}

std::vector<double> covariance_matrix(const LinearModel& model, const Inference& inference,
                                      Index target) {
  if (target < 0 || target >= std::ssize(inference.targets)) {
    throw InvalidArgument(
        fmt::format("target is {}, but there are {}", target, inference.targets.size()));
  }
  const std::vector<double>& errors = inference.targets[target].std_errors;
  const Index order = std::ssize(errors);
  std::vector<double> matrix(order * order, kUndefined);
  if (!inference.uncertainty) return matrix;
  check_uncertainty(*inference.uncertainty, model);

  // Correlations times standard errors, which keeps the units out of the sums.
  const auto [coordinates, kept, root] = CovarianceRoot(*inference.uncertainty, model, target);
  const std::vector<double> loadings = coefficient_loadings(coordinates, kept, root);
  const Index rank = std::ssize(kept);
  const auto dot = [&](Index i, Index j) {
    const double* row = &loadings[i * rank];
    return std::inner_product(row + i, row + rank, &loadings[j * rank + i], 0.0);
  };
  std::vector<double> norms;
  for (Index i = 0; i < rank; ++i) {
    norms.push_back(std::sqrt(dot(i, i)));
    for (Index j = 0; j <= i; ++j) {
      const double product = dot(i, j);
      const double correlation = product == 0 ? 0 : product / norms[i] / norms[j];
      matrix[kept[i] * order + kept[j]] = matrix[kept[j] * order + kept[i]] =
          correlation * errors[kept[i]] * errors[kept[j]];
    }
  }
  return matrix;
}

}  // namespace warpfit
