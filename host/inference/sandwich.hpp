// The meat of a sandwich covariance, in the whitened basis, where the bread is the identity.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "runtime/row_lists.hpp"

namespace warpfit {

// A score is any transform's output, so it can hold any estimator's residual.

/// White's: each row is a range.
Meat meat_of_rows(Backend& backend, const RowTransform& map, RowList rows);

/// Each cluster is a range. `starts` says where each begins in the list, and then where it ends.
Meat meat_of_clusters(Backend& backend, const RowTransform& map, RowList rows,
                      std::span<const Index> starts);

/// Newey and West's. Two rows that are d apart share lags + 1 - d windows of lags + 1 rows, which
/// is Bartlett's weight. So the windows are the ranges, and the cost does not grow with the lags.
Meat meat_of_lags(Backend& backend, const RowTransform& map, RowList rows, Index lags);

/// The lower triangle R with R'R = M, for a meat that may be singular.
class MeatFactor {
 public:
  MeatFactor(std::vector<double> meat, Index order);

  /// R times a packed lower triangle, in double-double if `careful`.
  std::vector<DoubleDouble> times(std::span<const DoubleDouble> root, bool careful) const;

  /// v' inverse(M) v, for the trailing block from `first` on. NaN if that block is singular.
  double wald(std::vector<double> v, Index first) const;

 private:
  Index order_;
  std::vector<double> diagonal_;  // Of M.
  std::vector<double> root_;
};

}  // namespace warpfit
