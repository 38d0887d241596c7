// What a fitted model makes of each row, for the host and the device.
//
// A row's terms, scaled and centred, are u. Its `line` is a residual or a prediction, line . u, and
// z = root u are its coordinates in a basis where the fit's terms are orthonormal.
#pragma once

#include <cmath>

#include "math/terms.hpp"

// The CPU's callers are compiled for several vector widths, which reach only inlined code.
#define WARPFIT_FORCE_INLINE WARPFIT_HOST_DEVICE __attribute__((always_inline)) inline

// A loop over rows, which must reach the CPU's vectoriser before anything unrolls it.
#ifdef __CUDACC__
#define WARPFIT_NO_UNROLL
#else
#define WARPFIT_NO_UNROLL _Pragma("GCC unroll 1")
#endif

namespace warpfit {

/// (value * scale)^power - centre, for a column of [x y]. A power of zero is the constant one.
struct MapTerm {
  Term term;
  double scale = 1;
  double centre = 0;
};

/// The columns that a row becomes. Its leverage is h = w |z|^2.
enum class RowOutput {
  scores,              ///< w z line / (1 - h)^(leverage_power / 2); h; whether the row is pinned.
  unit_leverage_rows,  ///< The same, but z max(sqrt(w), w line_scale) if pinned, and otherwise
                       ///< zeros.
  residuals,           ///< line * line_scale; h; the weight as it was given.
  interval,            ///< line; line -+ sqrt((spread |z|)^2 + noise^2 / w).
  whitened,            ///< z; line; w, but at least kMinWhitenedWeight.
};

/// A row with 1 - h below this is pinned: the fit passes through it whatever its target, so it says
/// nothing of its own variance.
inline constexpr double kMinLeverageComplement = 1e-9;

/// An interior point divides by the weights, and squares the result.
inline constexpr double kMinWhitenedWeight = 1e-100;

/// The root's rows are padded with zeros to a multiple of this.
inline constexpr Index kRootBand = 8;

struct RowTransformParams {
  RowOutput output = RowOutput::scores;
  Index terms = 0;
  Index rank = 0;        ///< The root's order. It takes the first terms.
  bool careful = false;  ///< Whether u and its products are in double-double.
  int leverage_power = 0;
  double weight_scale = 1;
  double line_scale = 1;
  double spread = 0;
  double noise = 0;
  /// The root's last rows, for an interval: it is undefined if any of their |z| exceeds one, or if
  /// |z|^2 of the other rows is under `min_squares`.
  Index constraint_count = 0;
  double min_squares = 0;

  WARPFIT_HOST_DEVICE Index outputs() const {
    return output == RowOutput::residuals || output == RowOutput::interval ? 3 : rank + 2;
  }
  /// A tile holds the terms and the weight, and has room for the outputs. A careful one then holds
  /// the terms' low words.
  WARPFIT_HOST_DEVICE Index low_column() const { return careful ? terms + 2 : 0; }
  WARPFIT_HOST_DEVICE Index tile_columns() const { return (careful ? 2 : 1) * terms + 2; }
};

/// Whether HC2 or HC3 would divide the row's residual by zero.
WARPFIT_FORCE_INLINE bool has_unit_leverage(const RowTransformParams& params, double leverage) {
  return params.leverage_power > 0 && 1 - leverage < kMinLeverageComplement;
}

/// The multiple of z that is a row's output under `scores` or `unit_leverage_rows`.
WARPFIT_FORCE_INLINE double compute_score_factor(const RowTransformParams& params, double weight,
                                                 double residual, double leverage) {
  const bool is_unit = has_unit_leverage(params, leverage);
  if (params.output == RowOutput::unit_leverage_rows) {
    return is_unit ? std::fmax(std::sqrt(weight), weight * params.line_scale) : 0;
  }
  double score = weight * residual;
  if (params.leverage_power == 1) score /= std::sqrt(1 - leverage);
  if (params.leverage_power == 2) score /= 1 - leverage;
  return is_unit ? 0 : score;
}

/// Consecutive rows of a column-major float64 matrix.
struct RowTile {
  double* values;
  Index stride;

  WARPFIT_HOST_DEVICE double* operator[](Index column) const { return values + column * stride; }
  WARPFIT_HOST_DEVICE RowTile from(Index row) const { return {values + row, stride}; }
};

/// Forms term j of some rows, whose values are `step` apart.
template <class T>
WARPFIT_FORCE_INLINE void load_term(const RowTransformParams& recipe, Index j, const MapTerm term,
                                    const T* values, Index step, Index rows, const RowTile& tile) {
  double* high = tile[j];
  if (term.term.power == 1 && !recipe.careful) {
    for (Index r = 0; r < rows; ++r) high[r] = values[r * step] * term.scale - term.centre;
    return;
  }
  if (term.term.power == 0) {
    for (Index r = 0; r < rows; ++r) high[r] = 1;
    for (Index r = 0; r < rows && recipe.careful; ++r) tile[recipe.low_column() + j][r] = 0;
    return;
  }
  for (Index r = 0; r < rows; ++r) {
    const DoubleDouble value =
        raise_to(values[r * step] * term.scale, term.term.power) - DoubleDouble{term.centre};
    high[r] = value.high;
    if (recipe.careful) tile[recipe.low_column() + j][r] = value.low;
  }
}

/// Starts the sums with, or adds to them, one column of a matrix times one term of some rows.
template <bool kDoubleDouble, bool kFirst, int kBand, int kRows>
WARPFIT_FORCE_INLINE void multiply_column(const DoubleDouble* column, Index stride, const double* u,
                                          const double* u_low, double (&high)[kBand][kRows],
                                          double (&low)[kBand][kRows]) {
  for (int i = 0; i < kBand; ++i) {
    const DoubleDouble a = column[i * stride];
    WARPFIT_NO_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if constexpr (kDoubleDouble) {
        DoubleDouble run = kFirst ? DoubleDouble{} : DoubleDouble{high[i][r], low[i][r]};
        add_product(run, a, DoubleDouble{u[r], u_low[r]});
        high[i][r] = run.high;
        low[i][r] = run.low;
      } else {
        high[i][r] = kFirst ? a.high * u[r] : high[i][r] + a.high * u[r];
      }
    }
  }
}

/// sums[i][r] = row i of `matrix`, which has `count` columns that matter, times row r's u.
template <bool kDoubleDouble, int kBand, int kRows>
WARPFIT_FORCE_INLINE void multiply_band(const DoubleDouble* matrix, Index stride, Index count,
                                        const RowTile& tile, Index low_column,
                                        double (&sums)[kBand][kRows]) {
  double high[kBand][kRows];
  double low[kBand][kRows];
  multiply_column<kDoubleDouble, true>(matrix, stride, tile[0], tile[low_column], high, low);
  for (Index j = 1; j < count; ++j) {
    multiply_column<kDoubleDouble, false>(matrix + j, stride, tile[j], tile[low_column + j], high,
                                          low);
  }
  for (int i = 0; i < kBand; ++i) {
    WARPFIT_NO_UNROLL
    for (int r = 0; r < kRows; ++r)
      sums[i][r] = kDoubleDouble ? high[i][r] + low[i][r] : high[i][r];
  }
}

/// Turns `kRows` loaded rows of a tile into their outputs, in place. `numbers` holds the line, and
/// then the root as a padded square.
template <bool kDoubleDouble, int kBand, int kRows>
WARPFIT_FORCE_INLINE void map_tile(const RowTransformParams& recipe, const DoubleDouble* numbers,
                                   const RowTile& tile) {
  const Index rank = recipe.rank;
  double line[1][kRows];
  multiply_band<kDoubleDouble>(numbers, 0, recipe.terms, tile, recipe.low_column(), line);

  // From the last band up, so that each z replaces a u that no band to come needs.
  double squares[kRows] = {};
  for (Index first = (rank + kBand - 1) / kBand * kBand - kBand; first >= 0; first -= kBand) {
    double z[kBand][kRows];
    multiply_band<kDoubleDouble>(numbers + recipe.terms + first * rank, rank,
                                 first + kBand < rank ? first + kBand : rank, tile,
                                 recipe.low_column(), z);
    for (int i = 0; i < kBand; ++i) {
      if (first + i >= rank) continue;
      WARPFIT_NO_UNROLL
      for (int r = 0; r < kRows; ++r) squares[r] += z[i][r] * z[i][r];
      WARPFIT_NO_UNROLL
      for (int r = 0; r < kRows; ++r) tile[first + i][r] = z[i][r];
    }
  }

  for (int r = 0; recipe.constraint_count > 0 && r < kRows; ++r) {
    const Index first_constraint = rank - recipe.constraint_count;
    squares[r] = 0;
    for (Index i = 0; i < first_constraint; ++i) squares[r] += tile[i][r] * tile[i][r];
    for (Index i = first_constraint; i < rank; ++i) {
      if (std::fabs(tile[i][r]) > 1) squares[r] = NAN;
    }
  }

  double factor[kRows];
  WARPFIT_NO_UNROLL
  for (int r = 0; r < kRows; ++r) {
    const double given = tile[recipe.terms][r];
    const double weight = given * recipe.weight_scale;
    const double leverage = weight * squares[r];
    if (recipe.output == RowOutput::residuals) {
      tile[0][r] = line[0][r] * recipe.line_scale;
      tile[1][r] = leverage;
      tile[2][r] = given;
    } else if (recipe.output == RowOutput::interval) {
      const double margin =
          squares[r] >= recipe.min_squares
              ? std::hypot(recipe.spread * std::sqrt(squares[r]), recipe.noise / std::sqrt(weight))
              : NAN;
      tile[0][r] = line[0][r];
      tile[1][r] = line[0][r] - margin;
      tile[2][r] = line[0][r] + margin;
    } else if (recipe.output == RowOutput::whitened) {
      tile[rank][r] = line[0][r];
      tile[rank + 1][r] = weight > kMinWhitenedWeight ? weight : kMinWhitenedWeight;
    } else {
      factor[r] = compute_score_factor(recipe, weight, line[0][r], leverage);
      tile[rank][r] = leverage;
      tile[rank + 1][r] = has_unit_leverage(recipe, leverage) ? 1 : 0;
    }
  }
  if (recipe.output != RowOutput::scores && recipe.output != RowOutput::unit_leverage_rows) return;
  for (Index i = 0; i < rank; ++i) {
    WARPFIT_NO_UNROLL
    for (int r = 0; r < kRows; ++r) tile[i][r] *= factor[r];
  }
}

/// The rows from `begin` up to `end`.
struct RowRange {
  Index begin = 0;
  Index end = 0;
};

/// A list of ranges or, without one, windows that slide a row at a time and are cut short at both
/// ends of the rows. Neither end of a range is before that of the one before it.
struct RowRanges {
  Index count = 0;
  const RowRange* listed = nullptr;
  RowRange first_window;
  Index rows = 0;

  WARPFIT_FORCE_INLINE RowRange operator[](Index i) const {
    if (listed != nullptr) return listed[i];
    const Index begin = first_window.begin + i;
    const Index end = first_window.end + i;
    return {begin > 0 ? begin : 0, end < rows ? end : rows};
  }
};

/// sums[i] = the sum of a column over ranges[i], for up to `run` ranges from `first`. Where two
/// overlap, the sum slides along.
WARPFIT_FORCE_INLINE void sum_over_ranges(const double* column, const RowRanges& ranges,
                                          Index first, Index run, double* sums) {
  RowRange held;
  double sum = 0;
  for (Index i = first; i < first + run && i < ranges.count; ++i) {
    const RowRange range = ranges[i];
    if (range.begin >= held.end) {
      held = {range.begin, range.begin};
      sum = 0;
    }
    for (; held.begin < range.begin; ++held.begin) sum -= column[held.begin];
    for (; held.end < range.end; ++held.end) sum += column[held.end];
    sums[i] = sum;
  }
}

}  // namespace warpfit
