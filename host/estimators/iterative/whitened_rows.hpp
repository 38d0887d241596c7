// One target's rows, held on a backend for an iterative fit. Their maths is in math/solver_passes/.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "backend/row_passes.hpp"
#include "linalg/rank_factor.hpp"

namespace warpfit {

/// Fitted values up to this many times the median |y| leave a residual about 10 digits.
inline constexpr double kMaxDominance = 0x1p12;

/// Sums over the rows at the Gram weights.
struct WeightedSums {
  std::vector<DoubleDouble> products;  ///< Of z z', as a packed lower triangle.
  std::vector<double> right_side;      ///< Of z times column r.
};

/// A factor of those sums. A direction that the weights leave undecided gets no step.
class WeightedSolver {
 public:
  /// A pivot below `min_relative_pivot` times its diagonal entry counts as rounding error.
  WeightedSolver(std::span<const DoubleDouble> products, Index order, double min_relative_pivot);

  bool complete() const { return std::ssize(kept_) == order_; }
  std::vector<double> solve(std::span<const double> right_side) const;

 private:
  Index order_;
  IncrementalLdlt factor_;
  std::vector<Index> kept_;
};

class WhitenedRows {
 public:
  /// Of the data's rows, without any that stand for a penalty.
  struct Counts {
    Index rows = 0;
    double weight = 0;
    double geometric_mean_weight = 0;  ///< The geometric mean.
  };

  /// The table is filled as far as its weights. `start` holds the least-squares coefficients, and
  /// `min_target` is the least size above zero that y had before it was centred.
  WhitenedRows(Backend& backend, const OutputView& table, Index rank, Counts counts,
               std::vector<double> start, double min_target);

  Index rows() const { return table_.rows; }
  Index rank() const { return table_.rank; }
  const Counts& counts() const { return counts_; }
  const std::vector<double>& start() const { return start_; }
  const SolverWorkspace& workspace() const { return table_; }
  Memory memory() const { return memory_; }
  /// The same table, without the rows that stand for a penalty.
  WhitenedRows data_rows() const;

  /// Starts a pass with its coefficient vectors, and does not wait for it.
  void start_pass(const SolverPass& pass, std::span<const double> vectors = {}) const;

  /// Waits for the sums and maxima of the latest pass of that type.
  template <class Pass>
  typename Pass::Result get_result() const {
    return read_result<Pass>(get_totals(kPassIndex<Pass>));
  }

  /// Waits for the gradients of the latest pass of that type, which are concatenated.
  template <class Pass>
  std::vector<double> get_gradients() const {
    const double* totals = get_totals(kPassIndex<Pass>);
    return {totals + Pass::kShape.count_scalars(), totals + Pass::kShape.count_totals(rank())};
  }

  template <class Pass>
  typename Pass::Result run_pass(const Pass& pass, std::span<const double> vectors = {}) const {
    start_pass(pass, vectors);
    return get_result<Pass>();
  }

  /// One float64 Gram pass.
  WeightedSums compute_sums() const;
  /// Factors the latest sums, or forms them again in double-double if they leave a direction
  /// undecided.
  WeightedSolver make_solver(const WeightedSums& sums) const;

  /// The root mean square of z . g.
  double size_of(std::span<const double> g) const;
  /// The size below which a residual of g is rounding. It is zero only if every y is.
  double rounding_of(std::span<const double> g) const;
  /// The root mean square of z . g over the median |y|, if a few rows are far larger than the rest;
  /// otherwise zero. The rounding error of the other rows' residuals grows by this factor.
  double compute_dominance(std::span<const double> g) const;
  /// The same rows once y holds the residuals of an estimate, so that a fit starts from zero.
  WhitenedRows make_correction_rows() const;
  /// The weighted standard deviation of y.
  double target_spread() const { return target_spread_; }

  /// See Selection.
  OrderStatistic select_residual(double weight, bool absolute, double guess) const;

 private:
  const double* get_totals(Index pass_index) const;
  Dataset make_gram_input() const;

  Backend& backend_;
  SolverWorkspace table_;
  Memory memory_;
  Counts counts_;
  std::vector<double> start_;
  double min_target_ = 0;  // Of the sizes that are not zero.
  double target_spread_ = 0;
  double median_target_ = 0;  // Of |y|, or zero if no rows dominate.
};

}  // namespace warpfit
