#include "estimators/iterative/iterative_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "estimators/summaries.hpp"
#include "inference/robust_errors.hpp"
#include "inference/statistics.hpp"
#include "least_squares/inverse_root.hpp"

namespace warpfit {
namespace {

// However small a penalty, it adds this share of the weight to the basis' diagonal, so that
// collinear terms have a basis.
constexpr double kMinPenaltySquare = 0x1p-60;
// An interior point never reaches zero. What is within this many roundings of it would have.
constexpr double kZeroOverRounding = 1e3;

LeastSquaresOptions make_start_options(LeastSquaresOptions options) {
  options.minimum_norm = options.coefficients_only = false;
  return options;
}

}  // namespace

double evaluate_estimate(const WhitenedRows& rows, double quantile, Estimate& estimate) {
  const passes::Losses pass{quantile};
  const passes::Losses::Result losses = rows.run_pass(pass, estimate.coefficients);
  const bool penalised = rows.rows() > rows.counts().rows;
  estimate.mean_square =
      (penalised ? rows.data_rows().run_pass(pass, estimate.coefficients) : losses).squares /
      rows.counts().weight;
  estimate.zero = kZeroOverRounding * rows.rounding_of(estimate.coefficients);
  return losses.check_loss;
}

void compute_meat(const WhitenedRows& rows, Estimate& estimate) {
  for (const DoubleDouble product : rows.compute_sums().products) {
    estimate.meat.push_back(product.high);
  }
}

IterativeFit::IterativeFit(Context& context, const InputView& x, const InputView& y,
                           const LeastSquaresOptions& options, double l1_penalty)
    : start_(fit_least_squares(context, x, y, make_start_options(options))),
      pass_(context, start_, x, y, {options.weights}) {
  if (start_.status == FitStatus::inaccurate) return;
  whitened_.emplace(start_);
  used_ = pass_.used_rows(whitened());
  Dataset targets{y, y, pass_.data().weights};
  targets.y.cols = 0;
  target_scans_ = pass_.backend().scan_columns(targets);
  kept_.assign(whitened().kept().begin(), whitened().kept().end());
  root_.assign(whitened().root().begin(), whitened().root().end());
  if (l1_penalty > 0) apply_l1_penalty(l1_penalty);
}

double IterativeFit::geometric_mean_weight() const {
  const Moments& moments = *start_.moments;
  return std::ldexp(std::exp(moments.log_weights / static_cast<double>(moments.rows)),
                    -moments.weight_exponent);
}

// The value nearest zero. It takes off an offset, and yet costs no row a digit, as the mean or any
// other value that an outlier can move would.
double IterativeFit::compute_centre(Index target) const {
  const ColumnScan& y = target_scans_[target];
  const double nearest = start_.model.has_intercept ? std::clamp(0.0, y.lowest, y.highest) : 0;
  return std::ldexp(nearest, -gram().target_exponent(target));
}

void IterativeFit::apply_l1_penalty(double l1_penalty) {
  Gram padded = gram();
  const double weight = gram().weight();
  for (Index j = gram().coordinates().first_term; j < gram().unknowns(); ++j) {
    // Any penalty above the coordinate's root mean square gives zero.
    const double scaled = std::min(std::ldexp(l1_penalty, -gram().coordinates().exponent(j)),
                                   2 + std::sqrt(gram()(j, j).high / weight));
    const double value = penalties_.emplace_back(scaled * weight / geometric_mean_weight());
    padded.add_square(
        j, std::max(2 * value * value * geometric_mean_weight(), kMinPenaltySquare * weight));
  }
  kept_.resize(gram().unknowns());
  std::iota(kept_.begin(), kept_.end(), 0);
  root_ = compute_inverse_cholesky(padded, kept_, false);
}

void IterativeFit::store_penalty_rows(const OutputView& table) const {
  const Index rank = std::ssize(kept_);
  const Index rows = 2 * std::ssize(penalties_);
  std::vector<double> values(rows * (rank + 2));
  for (Index row = 0; row < rows; ++row) {
    const Index j = gram().coordinates().first_term + row / 2;
    const double value = row % 2 == 0 ? penalties_[row / 2] : -penalties_[row / 2];
    for (Index i = j; i < rank; ++i)
      values[i * rows + row] = value * root_[packed_index(i, j)].high;
    values[(rank + 1) * rows + row] = geometric_mean_weight();
  }
  pass_.backend().copy(
      MatrixView<double>::column_major(values.data(), rows, rank + 2),
      MatrixView<double>::column_major(static_cast<double*>(table.data) + start_.rows_used, rows,
                                       rank + 2, table.stride, table.memory));
}

WhitenedRows IterativeFit::load(Index target, WorkspaceColumn end) const {
  const Index rank = std::ssize(kept_);
  const Index column = gram().unknowns() + target;
  Coordinates coordinates = gram().coordinates();
  coordinates.columns[column].centre = compute_centre(target);
  std::vector<DoubleDouble> line(column + 1);
  line[column].high = 1;
  RowTransform map = make_row_transform(coordinates, kept_, root_, line);
  map.recipe.output = RowOutput::whitened;
  map.recipe.careful = whitened().careful() || !penalties_.empty();
  map.recipe.weight_scale = std::ldexp(1.0, -gram().weight_exponent());

  Backend& backend = pass_.backend();
  const OutputView table = backend.row_passes().reserve_table(
      start_.rows_used + 2 * std::ssize(penalties_), rank + static_cast<Index>(end));
  write_mapped_rows(backend, map, pass_.data(), rank + 2, table, 0, used_);
  if (!penalties_.empty()) store_penalty_rows(table);

  // The basis is orthonormal, so least squares is the sum of w y z.
  std::vector<double> start;
  const DoubleDouble move = two_sum(gram().target_centre(target), -compute_centre(target));
  for (Index i = 0; i < rank; ++i) {
    DoubleDouble sum;
    for (Index j = 0; j <= i; ++j) {
      sum =
          sum + root_[packed_index(i, j)] * (gram()(column, kept_[j]) + move * gram()(kept_[j], 0));
    }
    start.push_back(sum.high);
  }
  return {backend,
          table,
          rank,
          {start_.rows_used, gram().weight(), geometric_mean_weight()},
          std::move(start),
          std::ldexp(target_scans_[target].least, -gram().target_exponent(target))};
}

double IterativeFit::in_data_units(double size, Index target) const {
  return std::ldexp(size, gram().target_exponent(target));
}

// The coefficients on the scaled and centred terms.
std::vector<DoubleDouble> IterativeFit::unwhiten(std::span<const double> g) const {
  std::vector<DoubleDouble> b(gram().unknowns());
  for (Index i = 0; i < std::ssize(kept_); ++i) {
    for (Index j = 0; j <= i; ++j) {
      b[kept_[j]] = b[kept_[j]] + root_[packed_index(i, j)] * DoubleDouble{g[i]};
    }
  }
  return b;
}

// No term is centred, so a huge coefficient does not reach the rows where its term is zero.
void IterativeFit::write_residuals_as_target(const WhitenedRows& rows, Index target,
                                             std::span<const DoubleDouble> base) const {
  Coordinates coordinates = gram().coordinates();
  for (MapTerm& column : coordinates.columns) column.centre = 0;
  std::vector<DoubleDouble> line(gram().unknowns() + target + 1);
  std::ranges::transform(base, line.begin(), [](DoubleDouble b) { return -b; });
  line.back().high = 1;
  RowTransform map = make_row_transform(coordinates, kept_, {}, line);
  map.recipe.output = RowOutput::residuals;
  map.recipe.careful = true;
  double* y = rows.workspace()[WorkspaceColumn::y];
  write_mapped_rows(pass_.backend(), map, pass_.data(), 1,
                    MatrixView<double>::column(y, rows.rows(), rows.memory()), 0, used_);
  if (penalties_.empty()) return;

  std::vector<double> residuals;
  for (Index k = 0; k < std::ssize(penalties_); ++k) {
    const double value = penalties_[k] * base[coordinates.first_term + k].high;
    residuals.insert(residuals.end(), {-value, value});
  }
  const Index row_count = std::ssize(residuals);
  pass_.backend().copy(MatrixView<double>::column(residuals.data(), row_count),
                       MatrixView<double>::column(y + start_.rows_used, row_count, rows.memory()));
}

Estimate IterativeFit::solve_with_refinement(
    const WhitenedRows& rows, Index target,
    const std::function<Estimate(const WhitenedRows&)>& solve) const {
  Estimate estimate = solve(rows);
  double dominance = rows.compute_dominance(estimate.coefficients);
  if (dominance <= kMaxDominance || !estimate.converged) return estimate;

  const Coordinates& coordinates = gram().coordinates();
  std::vector<DoubleDouble> centre(gram().unknowns());
  if (coordinates.first_term > 0) centre[0].high = compute_centre(target);
  std::vector<DoubleDouble> base = centre;
  std::vector<double> effects(rows.rank());
  for (double last = HUGE_VAL;
       dominance > kMaxDominance && dominance * kMaxDominance < last && estimate.converged;) {
    const std::vector<DoubleDouble> b = unwhiten(estimate.coefficients);
    for (Index j = 0; j < std::ssize(b); ++j) {
      base[j] = base[j] + b[j];
      base[0] = base[0] - b[j] * DoubleDouble{coordinates.columns[j].centre};
    }
    for (Index i = 0; i < rows.rank(); ++i) effects[i] += estimate.coefficients[i];
    write_residuals_as_target(rows, target, base);
    const Index iterations = estimate.iterations;
    estimate = solve(rows.make_correction_rows());
    estimate.iterations += iterations;
    last = std::exchange(dominance, rows.compute_dominance(estimate.coefficients));
  }
  estimate.converged &= dominance <= kMaxDominance * kMaxDominance;
  estimate.base = std::move(base);
  estimate.base_effects = std::move(effects);
  write_residuals_as_target(rows, target, centre);
  return estimate;
}

void IterativeFit::store_estimate(const Estimate& estimate, Index target,
                                  LeastSquaresFit& fit) const {
  const Coordinates& coordinates = gram().coordinates();
  std::vector<DoubleDouble> b = unwhiten(estimate.coefficients);
  std::vector<DoubleDouble> base = estimate.base;
  base.resize(b.size());
  for (Index j = coordinates.first_term; j < std::ssize(b) && !penalties_.empty(); ++j) {
    const double std_dev = std::sqrt(std::max(gram().mean_square(j), 0.0));
    if (std::abs((base[j] + b[j]).high) * std_dev <= estimate.zero) b[j] = -base[j];
  }
  gram().store_coefficients(b, estimate.base.empty() ? compute_centre(target) : 0, target,
                            fit.model);
  for (Index j = 0; j < std::ssize(estimate.base); ++j) {
    const Index term = j - coordinates.first_term;
    (term < 0 ? fit.model.intercepts[target]
              : fit.model.coefficients[target * fit.model.terms() + term]) +=
        std::ldexp(base[j].high, gram().target_exponent(target) - coordinates.exponent(j));
  }
  const double total = gram().mean_square(gram().unknowns() + target);
  fit.rmse[target] = in_data_units(std::sqrt(estimate.mean_square), target);
  fit.r_squared[target] = total > 0 ? 1 - estimate.mean_square / total : kUndefined;
  if (!estimate.converged) fit.status = FitStatus::not_converged;
}

EstimatorFit IterativeFit::finish(std::span<const Estimate> estimates, double level) const {
  LeastSquaresFit fit = start_;
  if (whitened_ && !penalties_.empty()) {
    fit.status = FitStatus::ok;
    fit.aliased.clear();
  }
  for (Index target = 0; target < targets(); ++target)
    store_estimate(estimates[target], target, fit);
  invalidate_if_inaccurate(*fit.moments, fit.model, fit.status);

  Inference inference = make_empty_inference(fit, level);
  if (whitened_ && penalties_.empty() && fit.status != FitStatus::inaccurate) {
    Statistics statistics(fit, *whitened_, inference);
    for (Index target = 0; target < targets() && inference.df_residual > 0; ++target) {
      const Estimate& estimate = estimates[target];
      std::vector<double> products = estimate.meat;
      products.resize(root_.size());
      const MeatFactor meat(std::move(products), fit.rank);
      std::vector<DoubleDouble> root = meat.times(root_, whitened_->careful());
      for (DoubleDouble& entry : root) entry = entry * DoubleDouble{estimate.spread};
      std::vector<double> effects = estimate.coefficients;
      for (std::size_t i = 0; i < estimate.base_effects.size(); ++i) {
        effects[i] += estimate.base_effects[i];
      }
      for (double& effect : effects) effect /= estimate.spread;
      statistics.add_robust(target, root, wald_statistic(inference, meat, std::move(effects)), {});
    }
  }
  const auto undefined = [](const Estimate& estimate) { return std::isnan(estimate.spread); };
  if (std::ranges::any_of(estimates, undefined)) inference.uncertainty.reset();
  return to_estimator_fit(std::move(fit), std::move(inference));
}

}  // namespace warpfit
