#include "estimators/penalized/ridge_solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "base/thread_pool.hpp"
#include "cpu/cpu_backend.hpp"
#include "least_squares/solve.hpp"
#include "linalg/rank_factor.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// Rounding reaches a solution multiplied by |inverse(A)|, which random right-hand sides estimate.
// Up to the first bound float64 leaves 12 digits; up to the second, two refinements restore them.
constexpr Index kRidgeProbes = 3;
constexpr double kMaxPlainAmplification = 1e4;
constexpr double kMaxRefinedAmplification = 1e10;
constexpr int kRefinements = 2;
// A pivot below this has under six digits even in double-double.
constexpr double kMinRidgePivot = 0x1p-82;
// Below these orders a path is too quick to share; above them, a matrix for each thread is large.
constexpr Index kMinSharedOrder = 64;
constexpr Index kMaxSharedOrder = 1024;

using Solutions = std::vector<std::vector<DoubleDouble>>;

// (G + penalties) b = c for some targets, with column j divided by 2^exponent(j), which brings the
// diagonal near one. A penalty may be far outside the range of float64 until then.
class RidgeSystem {
 public:
  RidgeSystem(const Gram& gram, double alpha, Index first_target, Index targets)
      : gram_(gram), order_(gram.unknowns()), first_target_(first_target), targets_(targets) {
    for (Index j = 0; j < order_; ++j) {
      const bool penalised = j >= gram.coordinates().first_term;
      const int units = -gram.weight_exponent() - 2 * gram.coordinates().exponent(j);
      int size = std::ilogb(std::max(gram(j, j).high, std::numeric_limits<double>::min()));
      if (penalised && (gram(j, j).high <= 0 || std::ilogb(alpha) + units > size)) {
        size = std::ilogb(alpha) + units;
      }
      exponents_.push_back(size / 2);
      // A column of zeros may have any exponent; its scale multiplies only zeros.
      scales_.push_back(gram(j, j).high <= 0 ? 0 : std::ldexp(1.0, -size / 2));
      penalties_.push_back(penalised ? std::ldexp(alpha, units - size / 2 * 2) : 0);
    }
  }

  std::span<const int> exponents() const { return exponents_; }

  // In float64, refined if need be. Empty if that would not do. Moments are `exact` when float64
  // put digits at risk, such as those of an intercept beside an outlier, so those are always
  // refined.
  Solutions solve_fast(Backend& backend, bool exact) const {
    Solutions solutions(targets_, std::vector<DoubleDouble>(order_));
    // Only its lower triangle is ever touched.
    const auto matrix = std::make_unique_for_overwrite<double[]>(order_ * order_);
    std::vector<double> sides((targets_ + kRidgeProbes) * order_);
    const std::span<double> probes = std::span(sides).last(kRidgeProbes * order_);
    std::minstd_rand engine;
    for (double& probe : probes) probe = static_cast<double>(engine()) * 0x1p-29 - 2;

    for (int round = 0; round <= kRefinements; ++round) {
      for (Index i = 0; i < order_; ++i) {
        double* row = &matrix[i * order_];
        for (Index j = 0; j < i; ++j) row[j] = gram_(i, j).high * scales_[i] * scales_[j];
        row[i] = entry(i, i).high;
      }
      for (Index t = 0; t < targets_; ++t) {
        const auto rest = round == 0 ? right_side(t) : residual(solutions[t], t);
        for (Index j = 0; j < order_; ++j) sides[t * order_ + j] = rest[j].high;
      }
      const std::span<double> used =
          std::span(sides).first(round == 0 ? sides.size() : targets_ * order_);
      if (!backend.solve_cholesky({matrix.get(), order_, order_}, used)) return {};
      for (Index t = 0; t < targets_; ++t) {
        for (Index j = 0; j < order_; ++j) {
          solutions[t][j] = solutions[t][j] + DoubleDouble{sides[t * order_ + j]};
        }
      }
      const double amplification = std::sqrt(
          std::inner_product(probes.begin(), probes.end(), probes.begin(), 0.0) / kRidgeProbes);
      if (amplification <= kMaxPlainAmplification && !exact) break;
      if (!(amplification <= kMaxRefinedAmplification)) return {};
    }
    return solutions;
  }

  // In double-double. A column that the penalty is too small to tell from earlier ones gets zero.
  Solutions solve_double_double(FitStatus& status) const {
    IncrementalLdlt factor;
    std::vector<Index> kept;
    const auto project = [&](auto product, DoubleDouble squares) {
      std::vector<DoubleDouble> products(kept.size());
      std::ranges::transform(kept, products.begin(), product);
      return factor.project(products, squares);
    };
    for (Index i = 0; i < order_; ++i) {
      const auto projection = project([&](Index j) { return entry(i, j); }, entry(i, i));
      if (projection.residual.high < kMinRidgePivot) {
        status = FitStatus::rank_deficient;
        continue;
      }
      factor.keep(projection);
      kept.push_back(i);
    }
    Solutions solutions(targets_, std::vector<DoubleDouble>(order_));
    for (Index t = 0; t < targets_; ++t) {
      const std::vector<DoubleDouble> side = right_side(t);
      const auto b = factor.coefficients(project([&](Index j) { return side[j]; }, {}));
      for (std::size_t k = 0; k < kept.size(); ++k) solutions[t][kept[k]] = b[k];
    }
    return solutions;
  }

 private:
  DoubleDouble scaled(DoubleDouble value, Index j) const {
    return {value.high * scales_[j], value.low * scales_[j]};
  }

  DoubleDouble entry(Index i, Index j) const {
    const DoubleDouble product = scaled(scaled(gram_(i, j), i), j);
    return i == j ? product + DoubleDouble{penalties_[i]} : product;
  }

  std::vector<DoubleDouble> right_side(Index t) const {
    std::vector<DoubleDouble> side(order_);
    for (Index j = 0; j < order_; ++j) side[j] = scaled(gram_(order_ + first_target_ + t, j), j);
    return side;
  }

  std::vector<DoubleDouble> residual(const std::vector<DoubleDouble>& solution, Index t) const {
    std::vector<DoubleDouble> b(order_);
    for (Index j = 0; j < order_; ++j) b[j] = scaled(solution[j], j);
    std::vector<DoubleDouble> rest = gram_.residual_products(b, first_target_ + t);
    for (Index j = 0; j < order_; ++j) {
      rest[j] = scaled(rest[j], j) - DoubleDouble{penalties_[j]} * solution[j];
    }
    return rest;
  }

  const Gram& gram_;
  Index order_;
  Index first_target_;
  Index targets_;
  std::vector<int> exponents_;
  std::vector<double> scales_;
  std::vector<double> penalties_;
};

const Moments& with_rows(const std::shared_ptr<const Moments>& moments) {
  if (moments == nullptr || moments->rows == 0) {
    throw InvalidArgument("there is no row to fit: each has a missing value or a weight of zero");
  }
  return *moments;
}

}  // namespace

RidgeSolver::RidgeSolver(Backend& backend, std::shared_ptr<const Moments> moments)
    : backend_(backend), moments_(std::move(moments)), gram_(with_rows(moments_)) {}

RidgeFit RidgeSolver::blank() const {
  return {.model = make_empty_fit(*moments_).model,
          .rows_used = moments_->rows,
          .rows_dropped = moments_->rows_dropped,
          .device = moments_->device};
}

RidgeFit RidgeSolver::solve(std::span<const double> alphas) const {
  return solve_on(backend_, alphas);
}

// One factorisation of middling order cannot keep the threads busy, so they take an alpha each.
void RidgeSolver::solve_each(std::span<const double> alphas,
                             const std::function<void(RidgeFit)>& use) const {
  Workers& workers = backend_.workers();
  if (backend_.device() != Device::cpu() || gram_.unknowns() < kMinSharedOrder ||
      gram_.unknowns() > kMaxSharedOrder) {
    for (const double alpha : alphas) use(solve(alpha));
    return;
  }
  while (!alphas.empty()) {
    workers.poll();
    std::vector<RidgeFit> fits(std::min<Index>(std::ssize(alphas), Index{5} * workers.count()));
    workers.run(std::ssize(fits), [&](Index i) {
      const std::unique_ptr<Workers> alone = cpu::make_thread_pool(1);
      fits[i] = solve_on(*cpu::make_backend(*alone), alphas.subspan(i, 1));
    });
    for (RidgeFit& fit : fits) use(std::move(fit));
    alphas = alphas.subspan(fits.size());
  }
}

RidgeFit RidgeSolver::solve_on(Backend& backend, std::span<const double> alphas) const {
  RidgeFit fit = blank();
  const Index each = moments_->targets / std::ssize(alphas);
  for (const double alpha : alphas) {
    solve_targets(backend, alpha, std::ssize(fit.alphas), each, fit);
    fit.alphas.resize(fit.alphas.size() + each, alpha);
  }
  invalidate_if_inaccurate(*moments_, fit.model, fit.status);
  return fit;
}

void RidgeSolver::add_measures(RidgeFit& fit) const {
  for (Index target = 0; target < fit.model.targets; ++target) {
    const auto [rmse, r_squared] = gram_.measure(fit.model, target);
    fit.rmse.push_back(rmse);
    fit.r_squared.push_back(r_squared);
  }
}

void RidgeSolver::solve_targets(Backend& backend, double alpha, Index first, Index count,
                                RidgeFit& fit) const {
  backend.workers().poll();
  if (alpha == 0) {
    const LeastSquaresFit plain = solve_moments(moments_, true, backend.workers());
    const Index terms = moments_->terms();
    std::copy_n(&plain.model.intercepts[first], count, &fit.model.intercepts[first]);
    std::copy_n(&plain.model.coefficients[first * terms], count * terms,
                &fit.model.coefficients[first * terms]);
    if (plain.status != FitStatus::ok) fit.status = plain.status;
    return;
  }
  const RidgeSystem system(gram_, alpha, first, count);
  Solutions solutions = system.solve_fast(backend, moments_->error == 0);
  if (solutions.empty()) solutions = system.solve_double_double(fit.status);
  for (Index t = 0; t < count; ++t) {
    gram_.store_coefficients(solutions[t], gram_.target_centre(first + t), first + t, fit.model,
                             system.exponents());
  }
}

std::vector<double> RidgeSolver::default_alphas() const {
  // Alpha halves a lone term's coefficient when it equals that term's sum of squares.
  constexpr int kAlphas = 50;
  constexpr double kDecadesBelow = 6;
  constexpr double kDecadesAbove = 3;
  constexpr double kMaxDecades = 300;
  const Coordinates& coordinates = gram_.coordinates();
  std::vector<double> decades;
  for (Index j = coordinates.first_term; j < gram_.unknowns(); ++j) {
    const double squares = gram_.mean_square(j) * gram_.weight();
    const int units = gram_.weight_exponent() + 2 * coordinates.exponent(j);
    if (squares > 0) decades.push_back(std::log10(squares) + units * std::log10(2.0));
  }
  if (decades.empty()) decades.push_back(0);
  const auto [least, most] = std::ranges::minmax(decades);
  // Whole decades at the ends, so that rounding in the moments does not move the grid.
  const double low = std::clamp(std::round(least) - kDecadesBelow, -kMaxDecades, kMaxDecades);
  const double high = std::clamp(std::round(most) + kDecadesAbove, -kMaxDecades, kMaxDecades);
  std::vector<double> alphas(kAlphas);
  for (int i = 0; i < kAlphas; ++i)
    alphas[i] = std::pow(10.0, low + (high - low) * i / (kAlphas - 1));
  return alphas;
}

}  // namespace warpfit
