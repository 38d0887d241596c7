// With H = C + diag(l2) and fixed signs s, the active terms' optimum solves H b = c - l1 s. A step
// towards it ends where a coefficient reaches zero, and that term leaves. At the optimum, the
// inactive term whose gradient most exceeds its l1 enters.
#include "estimators/penalized/active_set.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/rank_factor.hpp"

namespace warpfit {
namespace {

// The rounding error of a double-double product with C, relative to the 1-norm of its vector.
constexpr double kDoubleDoubleRounding = 0x1p-100;
// A pivot has no reliable digit below this multiple of its rounding error.
constexpr double kMinPivotRatio = 64;

class ActiveSetSolver {
 public:
  ActiveSetSolver(const StandardizedProblem& net, std::span<const double> start)
      : net_(net), term_count_(std::ssize(start)), b_(start.size()), signs_(start.size()) {
    for (Index j = 0; j < term_count_; ++j) {
      b_[j] = {start[j]};
      if (start[j] != 0) activate_term(j, start[j]);
    }
  }

  // Returns whether the coefficients are optimal.
  bool take_step() {
    if (!extend_factor()) return false;
    std::vector<DoubleDouble> right_side;
    right_side.reserve(active_.size());
    for (const Index j : active_) {
      right_side.push_back(compute_descent(j) - DoubleDouble{signs_[j] * net_.l1[j]});
    }
    if (move_until_zero(factor_.coefficients(factor_.project(right_side, {})), 1)) return false;

    Index entering = term_count_;
    double max_excess = kDoubleDoubleRounding * compute_norm();
    for (Index j = 0; j < term_count_; ++j) {
      if (signs_[j] != 0) continue;
      const double excess = compute_excess(j);
      if (excess <= max_excess) continue;
      max_excess = excess;
      entering = j;
    }
    if (entering == term_count_) return true;
    activate_term(entering, compute_descent(entering).high);
    return false;
  }

  // The dual point is the residual at the active terms' exact optimum, shrunk until it is feasible.
  void store_solution(std::span<double> b, Descent& descent) const {
    const double norm = compute_norm();
    const double rounding = kDoubleDoubleRounding * norm;
    DoubleDouble squares = net_.exact_correlation(term_count_, term_count_);
    double penalty = 0;
    double shrink = 1;
    double independent_shrink = 1;  // Without the terms that the active ones span.
    for (Index j = 0; j < term_count_; ++j) {
      b[j] = b_[j].high;
      penalty += net_.l1[j] * std::abs(b[j]);
      if (signs_[j] != 0) {
        squares = squares - b_[j] * (net_.exact_correlation(term_count_, j) + compute_descent(j));
      } else if (const double excess = compute_excess(j) + rounding; excess > 0) {
        const double feasible = net_.l1[j] / (net_.l1[j] + excess);
        shrink = std::min(shrink, feasible);
        if (!project_term(j).dependent) independent_shrink = std::min(independent_shrink, feasible);
      }
    }
    const double loss = std::max(squares.high, 0.0) / 2;
    const auto compute_gap = [&](double s) { return (1 - s) * (loss * (1 - s) + penalty); };
    const double float64_error = 0x1p-51 * norm;  // Of the fitted values, from rounding b.
    descent.objective = loss + penalty;
    // A term in the span of the active ones can lower only the penalty.
    descent.gap = std::min(compute_gap(shrink), compute_gap(independent_shrink) + penalty) +
                  (rounding * rounding * inverse_norm_ + float64_error * float64_error) / 2;
  }

 private:
  // A term's regression on the factored terms.
  struct Regression {
    IncrementalLdlt::Projection projection;
    double squared_norm = 0;  // (1 + the 1-norm of its coefficients)^2.
    bool dependent = false;
  };

  DoubleDouble get_hessian(Index i, Index j) const {
    return net_.exact_correlation(i, j) + DoubleDouble{i == j ? net_.l2[j] : 0};
  }

  // (c - H b)[j], the negative gradient of the smooth part.
  DoubleDouble compute_descent(Index j) const {
    DoubleDouble sum = net_.exact_correlation(term_count_, j);
    for (const Index i : active_) sum = sum - get_hessian(i, j) * b_[i];
    return sum;
  }

  double compute_excess(Index j) const {
    const DoubleDouble descent = compute_descent(j);
    return ((descent.high < 0 ? -descent : descent) - DoubleDouble{net_.l1[j]}).high;
  }

  double compute_norm() const {
    double norm = 1;
    for (const Index j : active_) norm += std::abs(b_[j].high);
    return norm;
  }

  void activate_term(Index j, double sign) {
    active_.push_back(j);
    signs_[j] = std::copysign(1.0, sign);
  }

  Regression project_term(Index j) const {
    std::vector<DoubleDouble> products(factored_count_);
    for (Index i = 0; i < factored_count_; ++i) products[i] = get_hessian(active_[i], j);
    Regression regression{factor_.project(products, get_hessian(j, j))};
    double norm = 1;
    for (const double value : factor_.rough_coefficients(regression.projection)) {
      norm += std::abs(value);
    }
    regression.squared_norm = norm * norm;
    regression.dependent =
        regression.projection.residual.high < kMinPivotRatio * kDoubleDoubleRounding * norm * norm;
    return regression;
  }

  // Returns false if it met a dependent term, and so moved along the null vector, in the direction
  // that lowers the penalty, until a term left.
  bool extend_factor() {
    for (; factored_count_ < std::ssize(active_); ++factored_count_) {
      const Regression regression = project_term(active_[factored_count_]);
      if (!regression.dependent) {
        factor_.keep(regression.projection);
        inverse_norm_ += regression.squared_norm / regression.projection.residual.high;
        continue;
      }
      std::vector<DoubleDouble> direction = factor_.coefficients(regression.projection);
      direction.push_back({-1});
      DoubleDouble slope;
      for (Index i = 0; i <= factored_count_; ++i) {
        slope = slope + direction[i] * DoubleDouble{signs_[active_[i]] * net_.l1[active_[i]]};
      }
      if (slope.high > 0 || (slope.high == 0 && signs_[active_[factored_count_]] < 0)) {
        for (DoubleDouble& value : direction) value = -value;
      }
      move_until_zero(direction, std::numeric_limits<double>::max());
      return false;
    }
    return true;
  }

  // Moves the first active terms by up to `max_length` times `direction`. Returns whether a
  // coefficient reached zero first; its term then leaves.
  bool move_until_zero(const std::vector<DoubleDouble>& direction, double max_length) {
    const Index count = std::ssize(direction);
    DoubleDouble length{max_length};
    Index leaving = count;
    for (Index i = 0; i < count; ++i) {
      if (signs_[active_[i]] * direction[i].high >= 0) continue;
      const DoubleDouble distance = -b_[active_[i]] / direction[i];
      if (!(distance.high < length.high)) continue;
      length = distance;
      leaving = i;
    }
    for (Index i = 0; i < count; ++i) b_[active_[i]] = b_[active_[i]] + length * direction[i];
    if (leaving == count) return false;
    b_[active_[leaving]] = {};
    signs_[active_[leaving]] = 0;
    active_.erase(active_.begin() + leaving);
    if (leaving < factored_count_) {
      factor_ = {};
      factored_count_ = 0;
      inverse_norm_ = 0;
    }
    return true;
  }

  const StandardizedProblem& net_;
  Index term_count_;
  std::vector<DoubleDouble> b_;
  std::vector<double> signs_;  // Zero for an inactive term.
  std::vector<Index> active_;
  IncrementalLdlt factor_;  // Of H, for the first `factored_count_` active terms.
  Index factored_count_ = 0;
  double inverse_norm_ = 0;  // Bounds e' inverse(H) e for entries of e within one.
};

}  // namespace

void solve_active_set(Workers& workers, const StandardizedProblem& net, Index max_steps,
                      std::span<double> b, Descent& descent) {
  ActiveSetSolver solver(net, b);
  for (Index step = 0; step < max_steps; ++step) {
    workers.poll();
    if (!solver.take_step()) continue;
    solver.store_solution(b, descent);
    return;
  }
}

}  // namespace warpfit
