// The basis in which a fit's terms are orthonormal. There, sums over the rows lose no digits to
// units, offsets or collinearity.
#pragma once

#include <span>
#include <vector>

#include "backend/row_passes.hpp"
#include "least_squares/coordinates.hpp"

namespace warpfit {

/// The map with this packed root, which may be empty, on the `kept` columns, and this line on all
/// the columns. Past the unknowns, a column whose entry in the line is zero is left out.
RowTransform make_row_transform(const Coordinates& coordinates, std::span<const Index> kept,
                                std::span<const DoubleDouble> root,
                                std::span<const DoubleDouble> line);

class WhitenedFit {
 public:
  /// The fit is not `inaccurate`, and outlives this.
  explicit WhitenedFit(const LeastSquaresFit& fit);
  /// The basis of any intercept and then `terms`, which are linearly independent, in that order.
  WhitenedFit(const LeastSquaresFit& fit, std::span<const Index> terms);

  const Gram& gram() const { return gram_; }
  /// The unknowns that are not aliased.
  std::span<const Index> kept() const { return kept_; }
  /// See `compute_inverse_cholesky`.
  std::span<const DoubleDouble> root() const { return root_; }
  /// Whether float64 would lose digits in multiplying by the root.
  bool careful() const { return careful_; }

  /// A target's coefficients in this basis.
  std::vector<double> effects(Index target) const;

  /// The same for a linear combination of the unknowns' columns.
  std::vector<double> compute_effects(std::span<const DoubleDouble> combination) const;

  /// The map whose line is this combination of the columns.
  RowTransform make_score_map(std::span<const DoubleDouble> line, bool with_root = true) const;
  /// The map whose line is a target's residual. It costs less without the root.
  RowTransform residual_map(Index target, bool with_root) const;
  /// The same for any scaled coefficients, which leave this RMSE.
  RowTransform residual_map(Index target, bool with_root, std::vector<DoubleDouble> line,
                            double rmse) const;

 private:
  void compute_root(bool well_conditioned);
  std::vector<double> whiten(std::span<const DoubleDouble> products) const;

  const LeastSquaresFit& fit_;
  Gram gram_;
  std::vector<Index> kept_;
  std::vector<DoubleDouble> root_;
  bool careful_ = false;
};

/// Throws InvalidArgument unless the fit is one that the library made.
void check_fit(const LeastSquaresFit& fit);

}  // namespace warpfit
