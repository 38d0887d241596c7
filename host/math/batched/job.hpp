// One pass over many small fits, as every backend's threads see it.
//
// Rows are named by their position in group order. Each fit has a pivot, and is the rows of a head
// just before it and a tail from it on. A group is all tail. Windows of length W have a pivot at
// every W-th row of their group, so each holds exactly one:
//
//                 pivot                          pivot
//     ..|..|..|..|..|..|..|..|..|..|..|..|..|..|..|..|..      chunks, counted from the pivot
//         [  head   |       tail       ]                      a window
//
// Every fit with one pivot shifts its columns alike, so their sums simply add, and none is ever
// subtracted. A strip holds the running sums of the chunks on one side of a pivot. A fit is then a
// few of those, plus the loose rows at its two ends.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/host_device.hpp"
#include "base/packed_index.hpp"
#include "math/median.hpp"
#include "warpfit/grouped.hpp"

namespace warpfit {
struct ColumnTolerance;
}

namespace warpfit::many {

/// Wider groups are fitted one at a time.
inline constexpr Index kMaxGroupColumns = 64;

WARPFIT_HOST_DEVICE constexpr double undefined() { return __builtin_nan(""); }

/// The last i in [0, count) with key(i) <= value, given that there is one.
template <class Key>
WARPFIT_HOST_DEVICE inline Index last_at_most(Index count, Index value, Key key) {
  Index first = 0;
  for (; count > 1; count -= count / 2) first += key(first + count / 2) <= value ? count / 2 : 0;
  return first;
}

/// The same, for a value no lower than the one that `last` was found for.
template <class Key>
WARPFIT_HOST_DEVICE inline Index next_at_most(Index last, Index count, Index value, Key key) {
  return last + 1 >= count || value < key(last + 1) ? last : last_at_most(count, value, key);
}

/// The columns [weights x y], of one type. The sums have ones in the place of the weights.
struct Table {
  const void* const* starts = nullptr;  ///< Null for absent weights.
  Index weight_step = 0;
  Index x_step = 0;
  Index y_step = 0;
  int features = 0;
  int targets = 0;
  bool weighted = false;
  bool features_adjoin = false;  ///< Those of a row lie side by side.
  ScalarType type = ScalarType::float64;

  WARPFIT_HOST_DEVICE int order() const { return 1 + features + targets; }
  WARPFIT_HOST_DEVICE int triangle() const { return order() * (order() + 1) / 2; }
  WARPFIT_HOST_DEVICE Index step(int j) const {
    return j > features ? y_step : j > 0 ? x_step : weight_step;
  }
  template <class T>
  WARPFIT_HOST_DEVICE const T* column(int j) const {
    return static_cast<const T*>(starts[j]);
  }
  WARPFIT_HOST_DEVICE double value(int j, Index row) const {
    const Index at = row * step(j);
    return type == ScalarType::float32 ? column<float>(j)[at] : column<double>(j)[at];
  }
};

/// The rows of a fit or a chunk: positions [first, end), less those of [gap, gap_end).
struct Reach {
  Index first = 0;
  Index end = 0;
  Index pivot = 0;
  Index shift_rows = 0;  ///< The shift is drawn from this many rows, from the pivot on.
  Index gap = 0;
  Index gap_end = 0;

  WARPFIT_HOST_DEVICE Index loose_rows() const { return end - first - (gap_end - gap); }
  WARPFIT_HOST_DEVICE Index loose_position(Index i) const {
    return first + i < gap ? first + i : first + i + (gap_end - gap);
  }
};

/// The rows of the input that a shift is drawn from.
struct ShiftRows {
  Index rows[3] = {};
};

/// What a step of a pass works on: the chunks, whose sums it stores, or the items, which it fits.
enum class Step { chunks, items };

/// An item of a pass, or a chunk.
struct Fit {
  Reach rows;                          ///< The gap is its whole chunks.
  Index item = 0;                      ///< Its place in the step.
  Index slot = 0;                      ///< Its place in the outputs.
  ManyStatus status = ManyStatus::ok;  ///< Any other means that it is not to be fitted.
};

struct Strip {
  Index key = 0;
  Index shift_rows = 0;
  Index first_chunk = 0;
  Index chunks = 0;

  /// Strips are in the order of this.
  WARPFIT_HOST_DEVICE static Index key_of(Index pivot, bool tail) {
    return 2 * pivot + (tail ? 1 : 0);
  }
};

/// As in ManyFits. Null where not wanted.
struct Outputs {
  ManyStatus* status = nullptr;
  Index* rows_used = nullptr;
  double* coefficients = nullptr;
  double* std_errors = nullptr;
  double* residual_sd = nullptr;
  double* r_squared = nullptr;
  double* rmse = nullptr;
  double* fitted = nullptr;
  double* residuals = nullptr;
};

/// Every pointer is to the backend's memory.
struct Job {
  Table table;
  const Index* order = nullptr;    ///< The row at each position; null if they are the same.
  const Index* offsets = nullptr;  ///< Of the groups. Dropped rows come before the first.
  Index groups = 0;
  Index window = 0;  ///< Zero for a fit of each group; else there is a fit for each position.
  bool partial = false;

  bool intercept = true;
  double alpha = 0;
  Index min_rows = 0;
  Outputs out;

  bool careful = false;  ///< Double-double, or float64.
  int chunk_bits = 0;    ///< A chunk has 2^chunk_bits rows.
  Index items = 0;       ///< The fits of this pass.
  Index chunks = 0;

  // The backend sets these.
  const Index* listed = nullptr;  ///< Each item's fit; null if they are the same.
  const Strip* strips = nullptr;
  Index strip_count = 0;
  const ColumnTolerance* tolerances = nullptr;  ///< Of each feature, for the double-double pass.
  double* nodes = nullptr;                      ///< The sums of each chunk.
  std::int32_t* left = nullptr;  ///< For each item, whether this pass left it in doubt.

  WARPFIT_HOST_DEVICE int first_term() const { return intercept ? 0 : 1; }
  WARPFIT_HOST_DEVICE int terms() const { return 1 + table.features - first_term(); }
  WARPFIT_HOST_DEVICE bool wants_errors() const {
    return out.std_errors != nullptr || out.residual_sd != nullptr || out.rmse != nullptr;
  }
  WARPFIT_HOST_DEVICE Index row_at(Index position) const {
    return order == nullptr ? position : order[position];
  }
  WARPFIT_HOST_DEVICE Index count(Step step) const { return step == Step::chunks ? chunks : items; }

  /// The group of a position, which is `known` or a later one. Dropped rows give 0.
  WARPFIT_HOST_DEVICE Index group_from(Index known, Index position) const {
    return next_at_most(known, groups, position, [this](Index g) { return offsets[g]; });
  }
  /// Likewise the strip of a chunk.
  WARPFIT_HOST_DEVICE Index strip_from(Index known, Index chunk) const {
    return next_at_most(known, strip_count, chunk,
                        [this](Index s) { return strips[s].first_chunk; });
  }

  WARPFIT_HOST_DEVICE Fit fit_of(Index item) const {
    const Index place = listed == nullptr ? item : listed[item];
    if (window == 0) {
      const Index start = offsets[place];
      return {reach(start, start, offsets[place + 1], offsets[place + 1] - start), item, place};
    }
    Fit fit = window_at(place, group_from(0, place));
    fit.item = item;
    return fit;
  }

  /// The window that ends at a position.
  WARPFIT_HOST_DEVICE Fit window_at(Index last, Index group) const {
    const Index start = offsets[group];
    const bool whole = last + 1 - window >= start;
    if (last < start) return {{}, last, row_at(last), ManyStatus::dropped};
    if (!whole && !partial) return {{}, last, row_at(last), ManyStatus::incomplete_window};
    return {reach(whole ? last + 1 - window : start, last - (last - start) % window, last + 1, 1),
            last, row_at(last)};
  }

  WARPFIT_HOST_DEVICE Fit chunk_at(Index chunk, Index in_strip) const {
    const Strip& strip = strips[in_strip];
    const Index place = chunk - strip.first_chunk;
    const Index rows = Index{1} << chunk_bits;
    const Index pivot = strip.key / 2;
    const Index first = pivot + (strip.key % 2 == 1 ? place : -1 - place) * rows;
    return {{first, first + rows, pivot, strip.shift_rows}, chunk};
  }

  WARPFIT_HOST_DEVICE Fit part_of(Step step, Index place) const {
    return step == Step::chunks ? chunk_at(place, strip_from(0, place)) : fit_of(place);
  }

  /// Three spread rows, which are in every fit that shares them.
  WARPFIT_HOST_DEVICE ShiftRows shift_rows(const Reach& rows) const {
    if (rows.shift_rows == 0) return {};
    const Index margin = rows.shift_rows / 8;
    return {{row_at(rows.pivot + margin), row_at(rows.pivot + rows.shift_rows / 2),
             row_at(rows.pivot + rows.shift_rows - 1 - margin)}};
  }

  /// What is subtracted from column j: their median, if it is finite. Only an intercept can take it
  /// up.
  WARPFIT_HOST_DEVICE double shift(const ShiftRows& samples, int j) const {
    if (!intercept || j == 0) return 0;
    const double first = table.value(j, samples.rows[0]);
    const double median = window > 0 ? first
                                     : median_of(first, table.value(j, samples.rows[1]),
                                                 table.value(j, samples.rows[2]));
    return std::isfinite(median) ? median : std::isfinite(first) ? first : 0;
  }

  WARPFIT_HOST_DEVICE Reach reach(Index first, Index pivot, Index end, Index shift_rows) const {
    return {first,
            end,
            pivot,
            shift_rows,
            pivot - ((pivot - first) >> chunk_bits << chunk_bits),
            pivot + ((end - pivot) >> chunk_bits << chunk_bits)};
  }
};

}  // namespace warpfit::many
