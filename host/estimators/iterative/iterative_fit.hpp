// From a caller's views to whitened rows, and from coefficients on those back to a model.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "estimators/iterative/whitened_rows.hpp"
#include "inference/second_pass.hpp"
#include "warpfit/estimator_fit.hpp"

namespace warpfit {

/// One target's answer on its whitened rows.
struct Estimate {
  std::vector<double> coefficients;
  /// Empty, or the coefficients that `coefficients` correct, on the scaled and uncentred terms.
  std::vector<DoubleDouble> base;
  std::vector<double> base_effects;  ///< `base` in the whitened basis.
  Index iterations = 0;
  bool converged = true;
  double mean_square = 0;  ///< Of the residuals.
  double zero = 0;  ///< A residual, or a term's part in the fit, up to this size counts as none.
  /// The coefficients' covariance is spread^2 times this packed triangle. A NaN means none.
  std::vector<double> meat;
  double spread = kUndefined;
};

/// Sets `mean_square` and `zero`, and leaves the residuals in the table. Returns the weighted sum
/// of the check loss.
double evaluate_estimate(const WhitenedRows& rows, double quantile, Estimate& estimate);

/// Sets `meat` from the Gram weights, which a pass has made the squared scores.
void compute_meat(const WhitenedRows& rows, Estimate& estimate);

/// Least squares comes first. It checks the data, finds the rank, and gives a start and a basis.
class IterativeFit {
 public:
  /// `l1_penalty` adds two rows for each term, whose check losses sum to that penalty.
  IterativeFit(Context& context, const InputView& x, const InputView& y,
               const LeastSquaresOptions& options, double l1_penalty = 0);
  IterativeFit(const IterativeFit&) = delete;
  IterativeFit& operator=(const IterativeFit&) = delete;

  /// The targets to fit: none if least squares was `inaccurate`.
  Index targets() const { return whitened_ ? start_.model.targets : 0; }

  /// With the columns before `end`. The rows last until the next call.
  WhitenedRows load(Index target, WorkspaceColumn end) const;

  /// Returns solve(rows). If the fit passes through a huge value, whose rounding error would swamp
  /// the other rows, it then solves for corrections from residuals formed in double-double.
  Estimate solve_with_refinement(const WhitenedRows& rows, Index target,
                                 const std::function<Estimate(const WhitenedRows&)>& solve) const;

  /// A residual's size in the data's units.
  double in_data_units(double size, Index target) const;

  /// From an estimate for each of `targets`.
  EstimatorFit finish(std::span<const Estimate> estimates, double level) const;

 private:
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): without it there are no targets to fit.
  const WhitenedFit& whitened() const { return whitened_.value(); }
  const Gram& gram() const { return whitened().gram(); }
  double geometric_mean_weight() const;
  double compute_centre(Index target) const;
  void apply_l1_penalty(double l1_penalty);
  void store_penalty_rows(const OutputView& table) const;
  std::vector<DoubleDouble> unwhiten(std::span<const double> g) const;
  void write_residuals_as_target(const WhitenedRows& rows, Index target,
                                 std::span<const DoubleDouble> base) const;
  void store_estimate(const Estimate& estimate, Index target, LeastSquaresFit& fit) const;

  LeastSquaresFit start_;
  SecondPass pass_;
  std::optional<WhitenedFit> whitened_;
  std::vector<Index> used_;
  std::vector<ColumnScan> target_scans_;
  std::vector<Index> kept_;  // These two are the basis.
  std::vector<DoubleDouble> root_;
  std::vector<double> penalties_;  // Empty, or the value in each term's rows.
};

}  // namespace warpfit
