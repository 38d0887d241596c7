// The rows of an iterative fit, and the form of a pass over them.
//
// A row is z, its terms in a basis where they are orthonormal, a target y and a weight w. With
// coefficients g, its residual is r = y - z . g.
//
// A pass is a functor from a WorkspaceRow to its `Result`, a struct of doubles in the order that
// its `kShape` counts them: terms of sums, terms of maxima, and factors f of gradients sum(f z).
// Both backends run every pass in list.hpp.
#pragma once

#include <array>
#include <bit>

#include "math/row_transform.hpp"

namespace warpfit {

/// A residual below this fraction of the fitted values is rounding error.
inline constexpr double kResidualRounding = 0x1p-46;

/// The columns that follow z. Huber regression needs only those before `a`.
enum class WorkspaceColumn { y, w, r, gram_weight, a, s, u, v, da, end };

/// A column-major float64 matrix in a backend's memory.
struct SolverWorkspace {
  RowTile columns;
  Index rows = 0;
  Index rank = 0;

  WARPFIT_HOST_DEVICE double* operator[](WorkspaceColumn column) const {
    return columns[rank + static_cast<Index>(column)];
  }
};

inline constexpr int kMaxPredictors = 2;
inline constexpr int kMaxPassScalars = 5;
inline constexpr int kMaxPassGradients = 2;

struct PassShape {
  int predictors = 0;  ///< The coefficient vectors that multiply z.
  int sums = 0;
  int maxima = 0;
  int gradients = 0;

  WARPFIT_HOST_DEVICE constexpr int count_scalars() const { return sums + maxima; }
  WARPFIT_HOST_DEVICE constexpr int count_values() const { return sums + maxima + gradients; }
  /// A pass's totals are its scalars, and then each gradient.
  WARPFIT_HOST_DEVICE constexpr Index count_totals(Index rank) const {
    return count_scalars() + gradients * rank;
  }
  WARPFIT_HOST_DEVICE constexpr bool is_maximum(Index total) const {
    return total >= sums && total < count_scalars();
  }
};

struct WorkspaceRow {
  const SolverWorkspace& workspace;
  Index index;
  double predictors[kMaxPredictors];  ///< z times each coefficient vector.

  WARPFIT_FORCE_INLINE double& operator[](WorkspaceColumn column) const {
    return workspace[column][index];
  }
};

/// Unlike std::fmax, it compiles to one vector instruction.
WARPFIT_FORCE_INLINE double select_max(double a, double b) { return a > b ? a : b; }

WARPFIT_FORCE_INLINE double get_empty_total(bool is_maximum) { return is_maximum ? -HUGE_VAL : 0; }

WARPFIT_FORCE_INLINE double add_to_total(bool is_maximum, double total, double value) {
  return is_maximum ? select_max(total, value) : total + value;
}

template <class Pass>
using PassValues = std::array<double, Pass::kShape.count_values()>;

/// Applies a pass to a row, and returns its result as an array.
template <class Pass>
WARPFIT_FORCE_INLINE PassValues<Pass> apply_pass(const Pass& pass, const WorkspaceRow& row) {
  if constexpr (std::is_void_v<decltype(pass(row))>) {
    pass(row);
    return {};
  } else {
    return std::bit_cast<PassValues<Pass>>(pass(row));
  }
}

/// The sums and maxima among a pass's totals. The gradient factors are zero.
template <class Pass>
WARPFIT_FORCE_INLINE typename Pass::Result read_result(const double* totals) {
  constexpr int kScalars = PassShape(Pass::kShape).count_scalars();
  PassValues<Pass> values{};
  for (int i = 0; i < kScalars; ++i) values[i] = totals[i];
  return std::bit_cast<typename Pass::Result>(values);
}

/// A pass that takes parameters from the latest totals of another, with no wait on the host between
/// the two. The backend calls `bind(Predecessor::Result)` first.
template <class Pass>
concept DependentPass = requires { typename Pass::Predecessor; };

}  // namespace warpfit
