// Frisch and Newton's interior-point method, with Mehrotra's corrector: see
// math/solver_passes/quantile.hpp.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "estimators/iterative/iterative_fit.hpp"
#include "estimators/penalized/regularization_path.hpp"
#include "estimators/summaries.hpp"
#include "inference/distributions.hpp"
#include "runtime/backends.hpp"
#include "warpfit/error.hpp"
#include "warpfit/robust.hpp"

namespace warpfit {
namespace {

// A fit stands if its gap is within this share of its objective, or is the residuals' rounding.
constexpr double kMaxRelativeGap = 1e-9;
// The share of the start's imbalance that the dual may keep.
constexpr double kMaxImbalance = 1e-12;
// Where ties leave many optima, a long step among them rounds the dual out of balance, which spoils
// the bound on the gap. Each further step is shorter, and takes the last one's imbalance back.
constexpr int kMaxRetries = 20;

class InteriorPointMethod {
 public:
  InteriorPointMethod(const WhitenedRows& rows, double quantile, std::vector<double> start)
      : rows_(rows), quantile_(quantile), g_(std::move(start)) {
    const double loss = rows.run_pass(passes::Losses{quantile}, g_).check_loss;
    const double mu = std::max(loss / static_cast<double>(rows.rows()), min_mu());
    // Every y is zero, and so is the fit.
    if (mu == 0) return;
    move(passes::Start{quantile, mu});
  }

  const std::vector<double>& coefficients() const { return g_; }

  // An outlier inflates the objective, so the end is set by the fitted values' rounding instead.
  bool finished() const {
    return gap_ == 0 || (mean_product() <= min_mu() && imbalance_ <= kMaxImbalance);
  }

  // False if the step could not be taken.
  bool advance() {
    const WeightedSolver solver = rows_.make_solver(sums_);
    const Index rank = rows_.rank();
    std::vector<double> vectors = solver.solve(sums_.right_side);
    vectors.insert(vectors.begin(), g_.begin(), g_.end());
    const double mu =
        corrector_mu(rows_.run_pass(passes::Predict{quantile_, rows_.rounding_of(g_)}, vectors));

    std::vector<double> sides = rows_.get_gradients<passes::Predict>();
    for (Index j = 0; j < rank; ++j) sides[j] += mu * sides[rank + j];
    const std::vector<double> dg = solver.solve(std::span(sides).first(rank));
    if (!std::isfinite(rows_.size_of(dg) + mu)) return false;
    rows_.start_pass(passes::Correct{mu}, dg);
    move(passes::Advance{quantile_, mu});

    const passes::StepLimits limits = rows_.get_result<passes::Correct>();
    imbalance_ *= 1 - passes::get_step_length(limits.primal);
    for (Index j = 0; j < rank; ++j) g_[j] += passes::get_step_length(limits.dual) * dg[j];
    return true;
  }

  // How far the sum of the losses, at the table's residuals, may be above the optimum. Taking z . e
  // from each row's dual removes an imbalance e, and shrinking the dual then restores its bounds.
  // Each of those moves its value by at most a share `excess` of the loss.
  double duality_gap(double loss) const {
    if (gap_ == 0) return 0;
    const passes::Certify pass{quantile_};
    const double gap = rows_.run_pass(pass, std::vector<double>(rows_.rank())).gap;
    const double excess =
        rows_.run_pass(pass, rows_.get_gradients<passes::Certify>()).max_predictor /
        std::min(quantile_, 1 - quantile_);
    // Zero is always a value of the dual.
    return std::min(gap + 2 * excess * loss, loss);
  }

 private:
  // The Gram pass follows at once, so that the host waits only once for both.
  template <class Pass>
  void move(const Pass& pass) {
    rows_.start_pass(pass);
    sums_ = rows_.compute_sums();
    gap_ = rows_.get_result<Pass>().gap;
  }

  double mean_product() const { return gap_ / static_cast<double>(2 * rows_.rows()); }

  // A row that the fit passes through is left off it by about mu / (w a s).
  double min_mu() const {
    return rows_.rounding_of(g_) * rows_.counts().geometric_mean_weight * 4 * quantile_ *
           (1 - quantile_);
  }

  // The further the predictor would get, the less the corrector needs to centre.
  double corrector_mu(const passes::Predict::Result& predicted) const {
    const double primal = passes::get_step_length(predicted.limits.primal);
    const double dual = passes::get_step_length(predicted.limits.dual);
    const double reached = gap_ + primal * predicted.primal_gap + dual * predicted.dual_gap +
                           primal * dual * predicted.cross_gap;
    return std::max(std::pow(std::min(reached / gap_, 1.0), 3) * mean_product(), min_mu() / 4);
  }

  const WhitenedRows& rows_;
  double quantile_;
  std::vector<double> g_;
  double gap_ = 0;        // The sum of w (a v + s u).
  double imbalance_ = 1;  // As a share of the start's.
  WeightedSums sums_;     // At the current point.
};

// As NumPy interpolates, with each row as a share of the weight.
double residual_quantile(const WhitenedRows& rows, double share, double guess) {
  const auto count = static_cast<double>(rows.counts().rows);
  const double each = rows.counts().weight / count;
  const double position = (count - 1) * share;
  const double weight = (std::floor(position) + 0.5) * each;
  const OrderStatistic found = rows.select_residual(weight, false, guess);
  const double next = found.weight >= weight + each ? found.value : found.next;
  return std::lerp(found.value, next, position - std::floor(position));
}

// Hall and Sheather's, in the residuals' units, as statsmodels has it. Where that would reach past
// the ends of the distribution it is halved, as R's quantreg does.
double bandwidth(const WhitenedRows& rows, double quantile, double guess) {
  const double z = normal_quantile(quantile);
  const double squared_density = std::exp(-z * z) / (2 * std::numbers::pi);
  double reach = std::cbrt(std::pow(normal_quantile(0.975), 2) * 1.5 * squared_density /
                           (2 * z * z + 1) / static_cast<double>(rows.counts().rows));
  while (reach >= std::min(quantile, 1 - quantile)) reach /= 2;
  const double quartiles =
      residual_quantile(rows, 0.75, guess) - residual_quantile(rows, 0.25, -guess);
  return std::min(rows.target_spread(), quartiles / 1.34) *
         (normal_quantile(quantile + reach) - normal_quantile(quantile - reach));
}

// Least squares, moved to the quantile of its residuals. The dual then starts nearly in balance.
std::vector<double> start_of(const WhitenedRows& rows, double quantile) {
  std::vector<double> g = rows.start();
  rows.start_pass(passes::Residuals(), g);
  g[0] += residual_quantile(rows, quantile, 0) * std::sqrt(rows.counts().weight);
  return g;
}

struct QuantileEstimate {
  Estimate estimate;
  double objective = 0;
  double gap = 0;
};

QuantileEstimate estimate_quantile(const WhitenedRows& rows, double quantile,
                                   const QuantileOptions& options) {
  InteriorPointMethod method(rows, quantile,
                             options.data.intercept ? start_of(rows, quantile) : rows.start());
  Estimate estimate;
  const auto advance = [&] {
    if (estimate.iterations == options.max_iterations || !method.advance()) return false;
    ++estimate.iterations;
    return true;
  };
  const double weight = rows.counts().weight;
  double objective = 0;
  double gap = 0;
  for (int retries = 0;; ++retries) {
    while (!method.finished() && advance()) {
    }
    estimate.coefficients = method.coefficients();
    const double loss = evaluate_estimate(rows, quantile, estimate);
    objective = loss / weight;
    gap = method.duality_gap(loss) / weight;
    estimate.converged = method.finished() && gap <= kMaxRelativeGap * objective + estimate.zero;
    if (estimate.converged || retries == kMaxRetries || !advance()) break;
  }
  // With half of the rows on the fit, the residuals have no density to estimate.
  const double width = options.alpha == 0 ? bandwidth(rows, quantile, objective) : 0;
  if (width > estimate.zero) {
    const double kernel = rows.run_pass(passes::QuantileScores{quantile, width}).kernel;
    compute_meat(rows, estimate);
    if (kernel > 0) estimate.spread = weight * width / kernel;
  }
  return {std::move(estimate), objective, gap};
}

}  // namespace

std::vector<QuantileFit> fit_quantiles(Context& context, const InputView& x, const InputView& y,
                                       std::span<const double> quantiles,
                                       const QuantileOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> std::vector<QuantileFit> {
    for (const double quantile : quantiles) {
      if (quantile > 0 && quantile < 1) continue;
      throw InvalidArgument(fmt::format("quantile is {}; it must be between 0 and 1", quantile));
    }
    check_alphas({&options.alpha, 1});
    check_level(options.level);
    check_iterations(options.max_iterations);
    const IterativeFit problem(context, x, y, options.data, options.alpha);

    const std::vector<double> undefined(y.cols, kUndefined);
    std::vector<QuantileFit> fits(quantiles.size(),
                                  {{}, 0, undefined, undefined, std::vector<Index>(y.cols)});
    std::vector<std::vector<Estimate>> estimates(quantiles.size());
    for (Index target = 0; target < problem.targets(); ++target) {
      const WhitenedRows rows = problem.load(target, WorkspaceColumn::end);
      for (std::size_t k = 0; k < quantiles.size(); ++k) {
        QuantileEstimate found;
        found.estimate =
            problem.solve_with_refinement(rows, target, [&](const WhitenedRows& stage) {
              found = estimate_quantile(stage, quantiles[k], options);
              return found.estimate;
            });
        fits[k].objectives[target] = problem.in_data_units(found.objective, target);
        fits[k].duality_gaps[target] = problem.in_data_units(found.gap, target);
        fits[k].iterations[target] = found.estimate.iterations;
        estimates[k].push_back(std::move(found.estimate));
      }
    }
    for (std::size_t k = 0; k < quantiles.size(); ++k) {
      static_cast<EstimatorFit&>(fits[k]) = problem.finish(estimates[k], options.level);
      fits[k].quantile = quantiles[k];
    }
    return fits;
  });
}

QuantileFit fit_quantile(Context& context, const InputView& x, const InputView& y,
                         const QuantileOptions& options) {
  return fit_quantiles(context, x, y, {&options.quantile, 1}, options).front();
}

}  // namespace warpfit
