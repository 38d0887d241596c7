// Coordinate descent finds which terms count, and their signs, in a few cycles, but on correlated
// terms it then crawls. With the signs fixed the objective is a quadratic, so Newton's step
// finishes the work.
#include "estimators/penalized/coordinate_descent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimators/penalized/active_set.hpp"
#include "linalg/row_sums.hpp"

namespace warpfit {
namespace {

// A term is nearly collinear with others if they leave less than this share of it.
constexpr double kSmallPivot = 1e-8;
// Below this pivot, the rounding of C may reach the coefficients' sixth digit. They are then
// refined, until they move by under this share of their size.
constexpr double kRefinedPivot = 1e-5;
constexpr double kMinRefinement = 1e-9;
constexpr int kMaxRefinements = 10;
// A gradient is known to this share of the terms that form it.
constexpr double kGradientRounding = 0x1p-50;
// Above this fraction of the objective, a gap that float64 cannot resolve is closed in
// double-double. Rounding those coefficients to float64 may then leave the second fraction.
constexpr double kMaxFloat64Gap = 1e-8;
constexpr double kMaxCoefficientRoundingGap = 1e-6;
// A gap under this fraction of the target's variance is rounding, even in an exact fit.
constexpr double kMaxAbsoluteRoundingGap = 1e-13;
// Newton's steps may take this many times the multiplications of the cycles, which wait on memory,
// and this many more for each cycle.
constexpr double kNewtonShare = 8;
constexpr double kNewtonAllowance = 2e7;
// A cold start is at up to this many times the L1 penalty, which then falls by this with each
// cycle.
constexpr double kMaxApproach = 1e3;
constexpr double kPenaltyFall = 0.9;

class CoordinateDescentState {
 public:
  CoordinateDescentState(const StandardizedProblem& net, std::span<double> b)
      : net_(net), b_(b), terms_(std::ssize(b)) {
    refresh();
  }

  // Forms c - C b anew, so that no rounding builds up.
  void refresh() {
    rest_.assign(net_.with_target.begin(), net_.with_target.end());
    for (Index j = 0; j < terms_; ++j) {
      if (b_[j] != 0) subtract_multiple(rest_, row(j), b_[j]);
    }
  }

  // From a cold start, many terms would enter only to leave again. So the penalty is lowered to its
  // value in steps, as on a path.
  void approach() {
    double most = 0;
    for (Index j = 0; j < terms_; ++j) {
      if (b_[j] != 0) return;
      most = std::max(most, std::abs(rest_[j]) / net_.l1[j]);
    }
    double times = std::min(most, kMaxApproach);
    while ((times *= kPenaltyFall) > 1) cycle(times);
  }

  // With the L1 penalty this many times its value.
  void cycle(double times = 1) {
    for (Index j = 0; j < terms_; ++j) {
      const double free = rest_[j] + b_[j];
      const double excess = std::abs(free) - times * net_.l1[j];
      move(j, excess > 0 ? std::copysign(excess, free) / (1 + net_.l2[j]) : 0);
    }
  }

  // Steps to the optimum for the present signs, once the cycles have cost as much as that would.
  void run_newton_steps(ActiveFactor& factor, Workers& workers) {
    std::vector<bool> held(terms_);
    for (const Index j : factor.terms()) held[j] = true;
    std::vector<Index> joining;
    Index active = 0;
    for (Index j = 0; j < terms_; ++j) {
      if (b_[j] == 0) continue;
      ++active;
      if (!held[j]) joining.push_back(j);
    }
    credit_ += kNewtonAllowance + kNewtonShare * static_cast<double>(active * terms_);
    const double cost = (std::pow(active, 3) - std::pow(active - std::ssize(joining), 3)) / 6;
    if (cost > credit_) return;
    credit_ -= cost;

    for (Index i = std::ssize(factor.terms()) - 1; i >= 0; --i) {
      if (b_[factor.terms()[i]] == 0) factor.remove(i);
    }
    // The largest first, since a term is the cheaper to remove the later it joined.
    std::ranges::sort(joining, {}, [&](Index j) { return std::pair(-std::abs(b_[j]), j); });
    for (const Index j : joining) {
      workers.poll();
      // A collinear term is dealt with at once, so that its pivot spoils no later row.
      if (factor.add(j, row(j)) < kSmallPivot) newton_step_drops(factor);
    }
    while (newton_step_drops(factor)) workers.poll();
  }

  // The objective cannot show how far the coefficients of nearly collinear terms are off.
  void refine(ActiveFactor& factor, Workers& workers) {
    exact_ = true;
    for (int round = 0; round < kMaxRefinements; ++round) {
      const std::vector<double> before(b_.begin(), b_.end());
      rest_ = net_.exact_rest(b_);
      cycle();
      run_newton_steps(factor, workers);
      const auto settled = [](double a, double b) {
        return std::abs(a - b) <= kMinRefinement * std::abs(a);
      };
      if (std::ranges::equal(before, b_, settled)) return;
    }
  }

  // The dual point is the residual, shrunk until no term's product with it is above its l1. The
  // products are uncertain by `rounding`: the stopping rule takes their lower bounds, and the
  // reported gap their upper bounds.
  void measure_gap(const ActiveFactor& factor, double tolerance, Descent& descent) const {
    double size = 1;
    for (const double value : b_) size += std::abs(value);
    const double rounding = kGradientRounding * size;
    // Newton's step would remove the rounding in the products of a well-conditioned active set, and
    // change the objective by only its square.
    std::vector<bool> correctable(terms_);
    if (factor.min_pivot() >= kRefinedPivot) {
      for (const Index j : factor.terms()) correctable[j] = b_[j] != 0;
    }
    double squares = 1;
    double penalty = 0;
    double slope = 0;
    double max_shrink = 1;
    double min_shrink = 1;
    for (Index j = 0; j < terms_; ++j) {
      const double pull = gradient(j);
      squares -= b_[j] * (net_.with_target[j] + pull);
      penalty += net_.l1[j] * std::abs(b_[j]);
      slope += b_[j] * pull;
      const double lower = std::abs(pull) - rounding;
      const double upper = correctable[j] ? lower : std::abs(pull) + rounding;
      if (lower > net_.l1[j]) max_shrink = std::min(max_shrink, net_.l1[j] / lower);
      if (upper > net_.l1[j]) min_shrink = std::min(min_shrink, net_.l1[j] / upper);
    }
    const auto compute_gap = [&](double shrink) {
      const double dual_loss = std::max(squares, rounding * size) * (1 - shrink) * (1 - shrink) / 2;
      return std::max(dual_loss + penalty - shrink * slope, 0.0);
    };
    const double gap_rounding = rounding * (size - 1);
    descent.objective = std::max(squares, 0.0) / 2 + penalty;
    descent.gap = compute_gap(min_shrink) + gap_rounding;
    descent.converged = compute_gap(max_shrink) <= tolerance * descent.objective + gap_rounding;
  }

 private:
  const double* row(Index j) const { return &net_.correlations[j * terms_]; }
  // Of the smooth part, downhill.
  double gradient(Index j) const { return rest_[j] - net_.l2[j] * b_[j]; }

  void move(Index j, double to) {
    if (to != b_[j]) subtract_multiple(rest_, row(j), to - b_[j]);
    b_[j] = to;
  }

  // Whether a term reached zero, and so cut the step short.
  bool newton_step_drops(ActiveFactor& factor) {
    const std::vector<Index>& active = factor.terms();
    const Index order = std::ssize(active);
    std::vector<double> step(order);
    for (Index i = 0; i < order; ++i) {
      const Index j = active[i];
      step[i] = gradient(j) - std::copysign(net_.l1[j], b_[j]);
      // Rounding must not steer terms that are copies of each other.
      if (std::abs(step[i]) < kGradientRounding * (exact_ ? net_.l1[j] : 1)) step[i] = 0;
    }
    factor.solve(step);
    double length = 1;
    Index dropped = order;
    for (Index i = 0; i < order; ++i) {
      const double reach = -b_[active[i]] / step[i];
      if (reach <= 0 || reach >= length) continue;
      length = reach;
      dropped = i;
    }
    for (Index i = 0; i < order; ++i) {
      move(active[i], i == dropped ? 0 : b_[active[i]] + length * step[i]);
    }
    if (dropped < order) factor.remove(dropped);
    return dropped < order;
  }

  const StandardizedProblem& net_;
  std::span<double> b_;
  Index terms_;
  std::vector<double> rest_;  // c - C b.
  double credit_ = 0;
  bool exact_ = false;  // Whether `rest_` is from `exact_rest`.
};

}  // namespace

Descent descend_coordinates(Workers& workers, const StandardizedProblem& net, ActiveFactor& factor,
                            double tolerance, Index max_iterations, std::span<double> b) {
  CoordinateDescentState state(net, b);
  factor.use_penalties(net.l2);
  state.approach();
  Descent descent;
  for (; descent.iterations < max_iterations && !descent.converged; ++descent.iterations) {
    workers.poll();
    state.cycle();
    state.run_newton_steps(factor, workers);
    state.refresh();
    state.measure_gap(factor, tolerance, descent);
  }
  if (!descent.converged) return descent;
  if (factor.min_pivot() < kRefinedPivot) {
    state.refine(factor, workers);
    state.refresh();
    state.measure_gap(factor, tolerance, descent);
  }
  const auto is_gap_within = [&](double fraction) {
    return descent.gap <= (tolerance + fraction) * descent.objective + kMaxAbsoluteRoundingGap;
  };
  if (is_gap_within(kMaxFloat64Gap)) return descent;
  solve_active_set(workers, net, max_iterations, b, descent);
  descent.converged = is_gap_within(kMaxCoefficientRoundingGap);
  return descent;
}

}  // namespace warpfit
