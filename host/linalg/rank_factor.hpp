#pragma once

#include <span>
#include <vector>

#include "linalg/double_double_vector.hpp"

namespace warpfit {

/// L D L' of the cross-products of the columns kept so far, in double-double. It grows by one
/// column at a time, so that rank is decided in column order.
class IncrementalLdlt {
 public:
  /// A column's regression on the kept columns, before back-substitution.
  struct Projection {
    std::vector<DoubleDouble> multipliers;  ///< Its row of L.
    DoubleDouble residual;                  ///< Its residual sum of squares.
  };

  /// A column's products with each kept column, of which the first `done` are solved for by L.
  struct Elimination {
    DoubleDoubleVector products;
    Index done = 0;
  };

  /// `products` are the column's with each kept column, and `squares` its own.
  Projection project(const std::vector<DoubleDouble>& products, DoubleDouble squares) const;

  /// The cubic part of the work, for several columns in one reading of L. Threads may share it.
  void eliminate(std::span<Elimination> columns) const;
  /// Finishes a column, which may have been given more products since `eliminate`.
  Projection project(Elimination column, DoubleDouble squares) const;

  void keep(const Projection& column);

  /// The column's coefficient on each kept column.
  std::vector<DoubleDouble> coefficients(const Projection& column) const;
  /// The same in float64, which is faster, and tells their sizes.
  std::vector<double> rough_coefficients(const Projection& column) const;

 private:
  std::vector<DoubleDoubleVector> rows_;  // L, without its diagonal.
  std::vector<DoubleDouble> pivots_;      // D.
};

}  // namespace warpfit
