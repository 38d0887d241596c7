// The passes of quantile regression's interior-point method.
//
// Quantile t is the linear program: minimise the sum of w (t u + (1 - t) v), with u - v = r and
// u, v >= 0. Its dual has a variable a for each row, from 0 to 1, with s = 1 - a, and requires that
// the sum of w (a - (1 - t)) z be zero. An interior point keeps w a v and w s u near one number,
// mu. Newton's step for products of m_v / w and m_u / w, with q = 1 / (u / s + v / a), is
//
//   da = q (r + m_v / a - m_u / s - z . dg),
//   du = (m_u + u da) / s - u,
//   dv = (m_v - v da) / a - v.
//
// So dg solves a least-squares problem with the weights w q. An iteration is Predict, Correct,
// Advance and a Gram pass. Each leaves in column r what the next one needs.
#pragma once

#include "math/solver_passes/workspace.hpp"

namespace warpfit::passes {

/// The inverses of the step lengths at which a or s, and u or v, reach zero.
struct StepLimits {
  double primal;
  double dual;
};

/// A step goes this fraction of the way to the boundary, or all of its length if that is shorter.
WARPFIT_FORCE_INLINE double get_step_length(double limit) {
  constexpr double kStepFraction = 0.999;
  return kStepFraction / select_max(kStepFraction, limit);
}

struct NewtonStep {
  double da;
  double du;
  double dv;
  StepLimits limits;
};

struct InteriorPoint {
  double a;
  double s;
  double u;
  double v;

  WARPFIT_FORCE_INLINE static InteriorPoint load(const WorkspaceRow& row) {
    return {row[WorkspaceColumn::a], row[WorkspaceColumn::s], row[WorkspaceColumn::u],
            row[WorkspaceColumn::v]};
  }

  /// Writes the point, the Gram weight w q, and as r the response of the predictor's least-squares
  /// problem. Returns the row's part of the complementarity gap.
  WARPFIT_FORCE_INLINE double store(const WorkspaceRow& row, double quantile) const {
    const double w = row[WorkspaceColumn::w];
    const double weight_ratio = select_max(q(), 0x1p-1000);
    row[WorkspaceColumn::a] = a;
    row[WorkspaceColumn::s] = s;
    row[WorkspaceColumn::u] = u;
    row[WorkspaceColumn::v] = v;
    row[WorkspaceColumn::r] = (u - v) + (a - (1 - quantile)) / weight_ratio;
    row[WorkspaceColumn::gram_weight] = w * weight_ratio;
    return w * (a * v + s * u);
  }

  WARPFIT_FORCE_INLINE double q() const { return a * s / (u * a + v * s); }

  /// `remainder` is r - z . dg.
  WARPFIT_FORCE_INLINE NewtonStep compute_step(double remainder, double m_u, double m_v) const {
    const double over_a = 1 / a;
    const double over_s = 1 / s;
    const double da = q() * (remainder + m_v * over_a - m_u * over_s);
    const double du = (m_u + u * da) * over_s - u;
    const double dv = (m_v - v * da) * over_a - v;
    return {da, du, dv, {select_max(-da * over_a, da * over_s), select_max(-du / u, -dv / v)}};
  }

  /// Mehrotra's corrector, from `remainder` and the predictor's da.
  WARPFIT_FORCE_INLINE NewtonStep correct_step(const WorkspaceRow& row, double remainder,
                                               double mu) const {
    const double da = row[WorkspaceColumn::da];
    const double m = mu / row[WorkspaceColumn::w];
    return compute_step(remainder, m + da * u * (da * (1 / s) - 1),
                        m + da * v * (da * (1 / a) + 1));
  }
};

/// From the residuals, moves to the point where every product is `mu`.
struct Start {
  static constexpr PassShape kShape{.sums = 1};
  struct Result {
    double gap;
  };

  double quantile = 0.5;
  double mu = 0;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double r = row[WorkspaceColumn::r];
    const double m = mu / row[WorkspaceColumn::w];
    const double root = std::sqrt(r * r + 4 * m * m);
    const double u = m + (root + r) / 2;
    const double v = m + (root - r) / 2;
    return {InteriorPoint{m / v, m / u, u, v}.store(row, quantile)};
  }
};

/// For the vectors g and dg, writes the residual, and da for products of zero.
struct Predict {
  static constexpr PassShape kShape{.predictors = 2, .sums = 3, .maxima = 2, .gradients = 2};
  struct Result {
    double primal_gap;  ///< The gap's coefficients on the primal length, the dual length and both.
    double dual_gap;
    double cross_gap;
    StepLimits limits;
    double right_side;  ///< The corrector's right side is this gradient plus mu times the next.
    double centring;
  };

  double quantile = 0.5;
  double rounding = 0;  ///< Of a residual.

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double w = row[WorkspaceColumn::w];
    const InteriorPoint at = InteriorPoint::load(row);
    // u - v keeps the rounding error of the largest residual that the row has had. A new residual
    // has less, but a new error each time, which would swamp a u and a v that are smaller still.
    const double fresh = row[WorkspaceColumn::y] - row.predictors[0];
    const double tolerance = rounding + kResidualRounding * std::fabs(row.predictors[0]);
    const double r = std::fabs(fresh - (at.u - at.v)) > tolerance ? fresh : at.u - at.v;
    const NewtonStep d = at.compute_step(r - row.predictors[1], 0, 0);
    row[WorkspaceColumn::r] = r;
    row[WorkspaceColumn::da] = d.da;
    const double second_order = d.da * (d.dv * (1 / at.a) + d.du * (1 / at.s));
    return {w * d.da * (at.v - at.u),
            w * (at.a * d.dv + at.s * d.du),
            w * d.da * (d.dv - d.du),
            d.limits,
            w * (at.q() * (r - second_order) + (at.a - (1 - quantile))),
            at.q() * (1 / at.a - 1 / at.s)};
  }
};

/// For the corrector's dg, subtracts z . dg from r, and finds how far the step can go.
struct Correct {
  static constexpr PassShape kShape{.predictors = 1, .maxima = 2};
  using Result = StepLimits;

  double mu = 0;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double remainder = row[WorkspaceColumn::r] - row.predictors[0];
    const NewtonStep step = InteriorPoint::load(row).correct_step(row, remainder, mu);
    row[WorkspaceColumn::r] = remainder;
    return step.limits;
  }
};

/// Takes the corrector's step. Computing it again moves fewer bytes than storing it.
struct Advance {
  static constexpr PassShape kShape{.sums = 1};
  using Result = Start::Result;
  using Predecessor = Correct;

  double quantile = 0.5;
  double mu = 0;
  double primal_length = 0;  ///< For a and s.
  double dual_length = 0;    ///< For u, v and g.

  WARPFIT_FORCE_INLINE void bind(const StepLimits& limits) {
    primal_length = get_step_length(limits.primal);
    dual_length = get_step_length(limits.dual);
  }

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const InteriorPoint at = InteriorPoint::load(row);
    const NewtonStep d = at.correct_step(row, row[WorkspaceColumn::r], mu);
    const InteriorPoint next{at.a + primal_length * d.da, at.s - primal_length * d.da,
                             at.u + dual_length * d.du, at.v + dual_length * d.dv};
    return {next.store(row, quantile)};
  }
};

/// Compares the objective at the residuals with the dual's, for one vector e.
struct Certify {
  static constexpr PassShape kShape{.predictors = 1, .sums = 1, .maxima = 1, .gradients = 1};
  struct Result {
    double gap;
    double max_predictor;  ///< The largest |z . e|.
    double imbalance;
  };

  double quantile = 0.5;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double w = row[WorkspaceColumn::w];
    const double r = row[WorkspaceColumn::r];
    const double a = row[WorkspaceColumn::a];
    return {w * select_max(r * row[WorkspaceColumn::s], -r * a), std::fabs(row.predictors[0]),
            w * (a - (1 - quantile))};
  }
};

/// Writes the squared scores as Gram weights, and returns the weighted sum of Epanechnikov's
/// kernel.
struct QuantileScores {
  static constexpr PassShape kShape{.sums = 1};
  struct Result {
    double kernel;
  };

  double quantile = 0.5;
  double bandwidth = 0;

  WARPFIT_FORCE_INLINE Result operator()(const WorkspaceRow& row) const {
    const double w = row[WorkspaceColumn::w];
    const double distance = row[WorkspaceColumn::r] / bandwidth;
    // A row on the fit has no sign, so it takes its dual's, as it does under reweighting.
    const double score = w * (row[WorkspaceColumn::a] > 1 - quantile ? quantile : 1 - quantile);
    row[WorkspaceColumn::gram_weight] = score * score;
    return {w * 0.75 * select_max(1 - distance * distance, 0)};
  }
};

}  // namespace warpfit::passes
