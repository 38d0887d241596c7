// The forms of least squares: three ways to moments, each slower and surer than the last.
#pragma once

#include <optional>

#include "backend/backend.hpp"
#include "least_squares/moments.hpp"
#include "least_squares/normal_equations.hpp"

namespace warpfit {

/// Data that can be read again.
struct ReplayableData {
  Backend& backend;
  Dataset data;
};

/// The exponent of a column of zeros, which gives way to any other in a merge.
inline constexpr int kMinExponent = -1022;

/// A suspect's coefficients, or parts of them, below this are rounding. Zeros cost nothing in the
/// pass over its residuals.
inline constexpr double kMinCollinearCoefficient = 0x1p-44;

/// Moments, and what was learnt on the way to them.
struct MomentsResult {
  Moments moments;
  /// Their `error` in a fit of these rows alone, which a correction of the targets squares.
  double own_error = 0;
  /// That fit, without its `moments` or a minimum norm, if the fast form has settled it.
  std::optional<LeastSquaresFit> fit;
};

/// The other rows that a fit will have.
struct ChunkContext {
  bool whole = false;                ///< There are none.
  const Moments* earlier = nullptr;  ///< Some of them, if any are known.
};

/// A fit with the moments' sizes and counts, and zeros for its numbers.
LeastSquaresFit make_empty_fit(const Moments& moments);

/// From 0 to 15, for a relative error.
double digits_left_by(double error);

/// The fast form, corrected as far as it needs and the options allow; nothing if that will not do.
/// `counted` has its sizes, counts and weights' exponent, and the sums are finite.
std::optional<MomentsResult> compute_fast_moments(const ReplayableData& source,
                                                  const ShiftedGram& sums, const Moments& counted,
                                                  const LeastSquaresOptions& options,
                                                  const ChunkContext& extent);

/// The float64 fit of wide moments, without its `moments`, if that has digits enough. It is many
/// times as fast as a double-double one.
std::optional<LeastSquaresFit> solve_fast(Backend& backend, const Moments& moments,
                                          bool minimum_norm);

/// The refined form: makes the responses' products with every column good to double-double, by a
/// pass over their residuals.
void correct_responses(const ReplayableData& source, const NormalEquations& equations,
                       const Regressions& solved, Moments& moments);

/// The same for the suspects alone, if the sound terms before each explain it to rounding, and
/// false otherwise. With only their residuals' squares, which does for a fit of these rows alone,
/// the suspects move by that rounding.
bool confirm_aliased(const ReplayableData& source, const NormalEquations& equations,
                     const Regressions& solved, ResidualSums wanted, Moments& moments);

/// Writes the share of a target's squares that a float64 pass has found unexplained, so that more
/// rows can join a nearly exact fit. The target moves by its coefficients' rounding.
void record_unexplained(const NormalEquations& equations, const Regressions& solved, Index target,
                        double unexplained, Moments& moments);

/// Samples `moments.formats` from the data, unless they are known. Returns whether it did.
bool sample_missing_formats(const ReplayableData& source, Moments& moments);

/// Takes each target's least magnitude as its ordinary size.
void store_min_magnitudes(std::span<const ColumnScan> columns, Moments& moments);

/// The careful form. `columns` is a scan of the rows that count.
void compute_moments_double_double(const ReplayableData& source,
                                   std::span<const ColumnScan> columns, Moments& counted);

}  // namespace warpfit
