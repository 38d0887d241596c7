#include "estimators/iterative/whitened_rows.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit {
namespace {

// Relative to the diagonal entry. The first leaves a pivot four digits. Below the second, the
// rounding error of a step's right side would decide the direction.
constexpr double kMinFloat64Pivot = 0x1p-37;
constexpr double kMinDoubleDoublePivot = 0x1p-70;

}  // namespace

WeightedSolver::WeightedSolver(std::span<const DoubleDouble> products, Index order,
                               double min_relative_pivot)
    : order_(order) {
  for (Index i = 0; i < order_; ++i) {
    std::vector<DoubleDouble> row;
    row.reserve(kept_.size());
    for (const Index j : kept_) row.push_back(products[packed_index(i, j)]);
    const DoubleDouble diagonal = products[packed_index(i, i)];
    const auto projection = factor_.project(row, diagonal);
    if (!(projection.residual.high > min_relative_pivot * diagonal.high)) continue;
    factor_.keep(projection);
    kept_.push_back(i);
  }
}

std::vector<double> WeightedSolver::solve(std::span<const double> right_side) const {
  std::vector<DoubleDouble> products;
  products.reserve(kept_.size());
  for (const Index j : kept_) products.push_back({right_side[j]});
  const std::vector<DoubleDouble> solved = factor_.coefficients(factor_.project(products, {}));
  std::vector<double> solution(right_side.size());
  for (std::size_t k = 0; k < kept_.size(); ++k) solution[kept_[k]] = solved[k].high;
  return solution;
}

WhitenedRows::WhitenedRows(Backend& backend, const OutputView& table, Index rank, Counts counts,
                           std::vector<double> start, double min_target)
    : backend_(backend),
      table_{{static_cast<double*>(table.data), table.stride}, table.rows, rank},
      memory_(table.memory),
      counts_(counts),
      start_(std::move(start)) {
  const passes::Losses::Result targets = run_pass(passes::Losses(), std::vector<double>(rank));
  const double mean = targets.sum / counts.weight;
  target_spread_ = std::sqrt(std::max(targets.squares / counts.weight - mean * mean, 0.0));
  const double least =
      std::min(min_target, -run_pass(passes::CountBelow{.absolute = true}).negated_min_above);
  min_target_ = std::isfinite(least) ? least : 0;
  const double threshold = std::sqrt(targets.squares / counts.weight) / kMaxDominance;
  if (run_pass(passes::CountBelow{threshold, true}).weight > counts.weight / 2) {
    median_target_ = std::max(select_residual(counts.weight / 2, true, 0).value, min_target_);
  }
}

double WhitenedRows::compute_dominance(std::span<const double> g) const {
  return median_target_ > 0 ? size_of(g) / median_target_ : 0;
}

WhitenedRows WhitenedRows::make_correction_rows() const {
  WhitenedRows rows = *this;
  std::ranges::fill(rows.start_, 0.0);
  rows.min_target_ = median_target_;
  return rows;
}

WhitenedRows WhitenedRows::data_rows() const {
  WhitenedRows part = *this;
  part.table_.rows = counts_.rows;
  return part;
}

void WhitenedRows::start_pass(const SolverPass& pass, std::span<const double> vectors) const {
  backend_.workers().poll();
  backend_.row_passes().start_solver_pass(table_, pass, vectors);
}

const double* WhitenedRows::get_totals(Index pass_index) const {
  return backend_.row_passes().get_solver_totals(table_, pass_index);
}

// No column is shifted: a shift by an outlier would take the other rows' digits.
Dataset WhitenedRows::make_gram_input() const {
  const auto view = [&](const double* first, Index columns) -> InputView {
    return MatrixView<const double>::column_major(first, rows(), columns, table_.columns.stride,
                                                  memory_);
  };
  return {.x = view(table_.columns[0], rank()),
          .y = view(table_[WorkspaceColumn::r], 1),
          .weights = view(table_[WorkspaceColumn::gram_weight], 1),
          .normalized = true};
}

WeightedSums WhitenedRows::compute_sums() const {
  WeightedSums sums;
  if (rank() == 0) return sums;
  const LowerTriangle products = backend_.compute_gram(make_gram_input()).products;
  for (Index i = 0; i < rank(); ++i) {
    for (Index j = 0; j <= i; ++j) sums.products.push_back({products(i, j)});
    sums.right_side.push_back(products(rank(), i));
  }
  return sums;
}

WeightedSolver WhitenedRows::make_solver(const WeightedSums& sums) const {
  WeightedSolver solver(sums.products, rank(), kMinFloat64Pivot);
  if (solver.complete()) return solver;
  return {backend_.compute_gram_double_double(make_gram_input(), {}), rank(),
          kMinDoubleDoublePivot};
}

double WhitenedRows::size_of(std::span<const double> g) const {
  double norm = 0;
  for (const double value : g) norm = std::hypot(norm, value);
  return norm / std::sqrt(counts_.weight);
}

double WhitenedRows::rounding_of(std::span<const double> g) const {
  return kResidualRounding * std::max(size_of(g), min_target_);
}

OrderStatistic WhitenedRows::select_residual(double weight, bool absolute, double guess) const {
  const double penalty_weight =
      static_cast<double>(rows() - counts_.rows) * counts_.geometric_mean_weight;
  return backend_.row_passes().select_residual(
      table_, {weight, counts_.weight + penalty_weight, absolute, guess});
}

}  // namespace warpfit
