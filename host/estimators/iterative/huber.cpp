// Reweighted least squares, with the scale estimated anew at each step.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimators/iterative/iterative_fit.hpp"
#include "estimators/summaries.hpp"
#include "inference/distributions.hpp"
#include "runtime/backends.hpp"
#include "warpfit/error.hpp"
#include "warpfit/robust.hpp"

namespace warpfit {
namespace {

// The median of |r| for a standard normal r.
constexpr double kNormalMedianSize = 0.6744897501960817;
// A step that moves the fitted values by under this share of the scale is the last.
constexpr double kMinHuberStep = 1e-10;
// Weights that add up to half within this share do so exactly.
constexpr double kHalfWeightRounding = 0x1p-44;

double huber_scale(const WhitenedRows& rows, double guess) {
  const double half = rows.counts().weight / 2;
  const OrderStatistic found =
      rows.select_residual(half * (1 - kHalfWeightRounding), true, guess * kNormalMedianSize);
  const bool between = found.weight <= half * (1 + kHalfWeightRounding);
  return (between ? (found.value + found.next) / 2 : found.value) / kNormalMedianSize;
}

// Huber's H1: K^2 mean(psi^2) n / (n - p) / mean(psi')^2 times the inverse of X'X. Weights are
// taken as those of a sample, so that inverse becomes a sandwich of their squares.
double huber_spread(const WhitenedRows& rows, double threshold, Estimate& estimate) {
  const passes::HuberScores::Result scores = rows.run_pass(passes::HuberScores{threshold});
  compute_meat(rows, estimate);
  const double weight = rows.counts().weight;
  const auto count = static_cast<double>(rows.counts().rows);
  const auto rank = static_cast<double>(rows.rank());
  const double inside = scores.derivatives / weight;
  if (inside == 0) return kUndefined;
  const double correction = 1 + rank / count * (1 - inside) / inside;
  return correction * std::sqrt(scores.squares / weight * count / (count - rank)) / inside;
}

// While no row crosses the threshold or the median, each step is a fixed multiple of the last. Near
// the share of outliers that breaks the fit, that multiple is nearly one. Aitken's sum of the
// series then saves hundreds of steps.
class Extrapolation {
 public:
  // The move to make in place of this step, whose size has a rounding error of about `noise`.
  std::vector<double> move(const WhitenedRows& rows, std::vector<double> step, double noise) {
    const double size = rows.size_of(step);
    const double ratio = size / rows.size_of(last_);
    const double last_length = std::exchange(length_, 1);
    if (last_length > 1) {
      // A jump that left a longer step went past a crossing, and is taken back.
      const bool undone = ratio >= 1;
      max_length_ = undone ? last_length / 4 : 2 * max_length_;
      last_ratio_ = 0;
      if (undone) return times(1 - last_length, std::exchange(last_, {}));
    } else if (noise * series_length_ > kSteady * size && !last_.empty() &&
               measure_deviation(rows, step, 1) < noise + 2 * size / series_length_) {
      // Rounding error now hides the ratio, so the last one that could be measured serves.
      length_ = std::clamp(max_length_, 1.0, series_length_);
    } else if (ratio < 1) {
      const double deviation = measure_deviation(rows, step, std::exchange(last_ratio_, ratio));
      if (deviation < kSteady * (1 - ratio) * size) {
        series_length_ = 1 / (1 - ratio);
        length_ = std::clamp(max_length_, 1.0, series_length_);
      }
    }
    last_ = step;
    return times(length_, std::move(step));
  }

 private:
  static constexpr double kSteady = 0.05;

  // The size of step - ratio * (the last step).
  double measure_deviation(const WhitenedRows& rows, std::vector<double> step, double ratio) const {
    for (std::size_t j = 0; j < step.size(); ++j) step[j] -= ratio * last_[j];
    return rows.size_of(step);
  }

  static std::vector<double> times(double factor, std::vector<double> values) {
    for (double& value : values) value *= factor;
    return values;
  }

  std::vector<double> last_;
  double last_ratio_ = 0;
  double length_ = 1;         // Of the last move, in steps.
  double series_length_ = 1;  // 1 / (1 - ratio), for the last steady ratio.
  double max_length_ = HUGE_VAL;
};

// Returns the scale.
double estimate_huber(const WhitenedRows& rows, const HuberOptions& options, Estimate& estimate) {
  std::vector<double>& g = estimate.coefficients = rows.start();
  double scale = 0;
  Extrapolation extrapolation;
  evaluate_estimate(rows, 0.5, estimate);
  for (double moved = HUGE_VAL;; ++estimate.iterations) {
    scale = huber_scale(rows, scale > 0 ? scale : std::sqrt(estimate.mean_square));
    const double rounding = rows.rounding_of(g);
    estimate.converged = scale <= 4 * rounding || moved <= kMinHuberStep * scale + rounding / 2;
    if (estimate.converged || estimate.iterations == options.max_iterations) break;

    rows.start_pass(passes::HuberWeights{options.threshold * scale});
    const WeightedSums sums = rows.compute_sums();
    const std::vector<double> move =
        extrapolation.move(rows, rows.make_solver(sums).solve(sums.right_side), rounding / 16);
    for (std::size_t j = 0; j < g.size(); ++j) g[j] += move[j];
    moved = rows.size_of(move);
    rows.start_pass(passes::Residuals(), g);
  }
  evaluate_estimate(rows, 0.5, estimate);
  if (scale <= estimate.zero) return 0;
  estimate.spread = huber_spread(rows, options.threshold * scale, estimate);
  return scale;
}

}  // namespace

HuberFit fit_huber(Context& context, const InputView& x, const InputView& y,
                   const HuberOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> HuberFit {
    if (!(options.threshold > 0 && std::isfinite(options.threshold))) {
      throw InvalidArgument(
          fmt::format("threshold is {}; it must be finite, and above 0", options.threshold));
    }
    check_level(options.level);
    check_iterations(options.max_iterations);
    const IterativeFit problem(context, x, y, options.data);

    std::vector<Estimate> estimates(problem.targets());
    std::vector<double> scales(y.cols, kUndefined);
    std::vector<Index> iterations(y.cols);
    for (Index target = 0; target < problem.targets(); ++target) {
      double scale = 0;
      estimates[target] = problem.solve_with_refinement(
          problem.load(target, WorkspaceColumn::a), target, [&](const WhitenedRows& rows) {
            Estimate estimate;
            scale = estimate_huber(rows, options, estimate);
            return estimate;
          });
      scales[target] = problem.in_data_units(scale, target);
      iterations[target] = estimates[target].iterations;
    }
    return {problem.finish(estimates, options.level), options.threshold, std::move(scales),
            std::move(iterations)};
  });
}

}  // namespace warpfit
