// The vector code: loops over one panel, compiled once for each instruction set. The code that
// calls them, which cuts up the input and shares it among threads, is compiled only once.
#pragma once

#include <span>

#include "backend/backend.hpp"
#include "cpu/lookahead.hpp"
#include "cpu/panel.hpp"

namespace warpfit::cpu {

/// The most columns that `add_dot_products` takes: whole tiles of any side. Beyond it, a panel
/// outgrows the first-level cache, and `add_outer_products` is faster.
inline constexpr Index kMaxDotColumns = 60;

/// A row-major matrix that a kernel adds products to. If `stride` is 0, it is a lower triangle
/// packed by bands: each band of rows is only as wide as the diagonal requires.
struct Products {
  double* values = nullptr;
  Index stride = 0;

  /// Values from one row to the next in a band of `height` rows.
  Index band_stride(Index band, Index height) const {
    return stride == 0 ? (band + 1) * height : stride;
  }
  double* band_start(Index band, Index height) const {
    return values + height * (stride == 0 ? packed_index(band, 0) * height : band * stride);
  }
};

struct TrainingKernels;

/// The roots of some rows' weights.
struct SqrtWeights {
  const double* high;
  const double* low;
  bool drops_missing;
};

struct Summand {
  Index column;
  DoubleDouble coefficient;
};

struct Kernels {
  const char* name;
  Index lanes;            ///< Float64 values in a vector.
  Index dot_side;         ///< The side of `add_dot_products`' tiles.
  Index strip_width;      ///< The width of `add_outer_products`' panels.
  Index prediction_rows;  ///< The rows that `add_predictions` takes at a time.

  /// Copies a region of a view into a panel, from its column `to` on. `shift` has a value for each
  /// column of the region, which is subtracted. The panel's width is 1 or `strip_width`.
  void (*pack)(const InputView& view, const Region& region, const double* shift, const Panel& panel,
               Index to);

  /// Adds the cross-products of some rows of [x y] - shift to `tiles`, lane by lane. Tile
  /// (i, j <= i) is at `packed_index(i, j)`, and holds dot_side^2 + dot_side vectors: its products
  /// by rows, then, on the diagonal, its columns' sums. With weights, these are weighted, and a
  /// vector after the last tile sums the weights. `panel` is column-major scratch, with rows in
  /// whole vectors, columns in whole tiles, and room for one column more.
  void (*add_dot_products)(const Dataset& data, Range rows, const double* shift, const Panel& panel,
                           double* tiles);

  /// out += factor * left' right, for the given strips of `left`. If the two are one panel, tiles
  /// above the diagonal are left out. Meanwhile it requests the lines `ahead`.
  void (*add_outer_products)(const Panel& left, Range strips, const Panel& right, double factor,
                             Products out, Lines ahead);

  /// Each column of one strip becomes inverse(L), or backward inverse(L'), times itself. `lower` is
  /// L with the reciprocals of its diagonal.
  void (*substitute_forward)(const LowerTriangle& lower, double* strip);
  void (*substitute_backward)(const LowerTriangle& lower, double* strip);

  /// high + low += terms, with the rounding errors gathered in `low`.
  void (*add_compensated)(const double* terms, Index count, double* high, double* low);

  /// Adds whole vectors of weights to a scan, if each is zero or is within 2^60 of one. If not,
  /// returns false and leaves the scan as it was.
  bool (*add_ordinary_weights)(const double* weights, Index count, WeightScan& scan);

  /// Makes a row's weight NaN if the row holds one.
  void (*spread_missing)(const Panel& panel, double* weights);

  /// Replaces a column of weights by the `weight_root` of each, times `scale`.
  void (*compute_sqrt_weights)(const DoubleDoublePanel& weights, double scale);

  /// Writes a term's column of the matrix of scaled_terms.hpp, which may be over its `values`.
  void (*form_term)(const double* values, const ScaledTerm& term, const SqrtWeights& roots,
                    const DoubleDoublePanel& out);

  /// out = the sum of one or more of the panel's columns, each times a coefficient. Meanwhile it
  /// requests the lines `ahead`.
  void (*combine_double_double)(const DoubleDoublePanel& panel, std::span<const Summand> summands,
                                const DoubleDoublePanel& out, Lines ahead);

  /// Adds left' right to TripleWordSums, lane by lane: entry (i, j) is three vectors (high, middle,
  /// low) at i * right.columns + j. If the two are one panel, only j <= i. Rows come in runs of
  /// kDotBlockLength vectors. `right` has low words only if `left` has. Meanwhile it requests the
  /// lines `ahead`.
  void (*add_double_double_products)(const DoubleDoublePanel& left, const DoubleDoublePanel& right,
                                     double* sums, Lines ahead);

  /// Brings a panel, whose first row is `first_row` of the input, into its columns' scans.
  void (*scan)(const Panel& panel, Index first_row, ColumnScan* scans);

  /// sums += a region of x times a coefficient for each of its columns, one column after another.
  /// Rows come in groups of `prediction_rows`. Every sum starts from `intercept`, unless it is
  /// null.
  void (*add_predictions)(const InputView& x, const Region& region, const double* coefficients,
                          const double* intercept, double* sums);

  /// Copies values to `step` apart in an array of that type.
  void (*write_values)(const double* values, Index count, ScalarType type, void* to, Index step);

  /// The sum of weight * ((a - b) * scale)^2. Null `weights` are ones.
  double (*squared_distance)(const double* a, const double* b, const double* weights, Index count,
                             double scale);

  /// The trainer's kernels for the same instruction set.
  const TrainingKernels* training;
};

/// The kernels that this processor can run, fastest first.
std::span<const Kernels* const> supported_kernels();

/// The fastest of those, unless WARPFIT_CPU_INSTRUCTIONS names a slower set.
const Kernels& chosen_kernels();

}  // namespace warpfit::cpu
