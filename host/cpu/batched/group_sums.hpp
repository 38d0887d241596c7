// The float64 sums of one group or chunk at a time, so that rows are read in their order and no
// lane waits for a longer group. A vector holds neighbouring columns of one row: the rows of a
// panel, and of the square of their cross-products, are [x y 1], padded with zeros to whole
// vectors.
#pragma once

#include <algorithm>

#include "base/divide_up.hpp"
#include "cpu/batched/lanes.hpp"
#include "cpu/batched/prefetcher.hpp"
#include "cpu/simd/targets.hpp"
#include "math/batched/fast_fits.hpp"

namespace warpfit::cpu {

template <int N>
class GroupSums {
 public:
  static Index memory_size(const many::Table& table) {
    return (1 + kRows + table.order()) * round_up(table.order(), N);
  }

  GroupSums(const many::Job& job, const RowPrefetcher& prefetcher, double* memory)
      : job_(job),
        prefetcher_(prefetcher),
        ones_(job.table.order() - 1),
        width_(round_up(job.table.order(), N)),
        shifts_(memory),
        panel_(shifts_ + width_),
        square_(panel_ + kRows * width_) {
    std::fill_n(panel_, kRows * width_, 0.0);
    for (int r = 0; r < kRows; ++r) panel_[r * width_ + ones_] = 1;
  }

  /// Does what `FastFits::sum` does for one lane, and meanwhile requests the rows `ahead`.
  void sum(const many::Reach& rows, const many::Reach& ahead, many::FastFits<Lanes<N>>& fits,
           int lane) {
    const many::ShiftRows samples = job_.shift_rows(rows);
    fits.shifts(lane)[0] = 0;
    for (int j = 0; j < ones_; ++j) {
      shifts_[j] = fits.shifts(lane)[(j + 1) * N] = job_.shift(samples, j + 1);
    }
    // A NaN reaches the totals. Only once one has are the rows searched for it.
    double* totals = square_ + ones_ * width_;
    Index counted = 0;
    do {
      counted = sum_panels(rows, ahead);
    } while (!expects_gaps_ && (expects_gaps_ = has_missing_value(totals, 1)));

    double* sum = fits.sums(lane);
    *sum = totals[ones_];
    for (int i = 0; i < ones_; ++i) {
      *(sum += N) = totals[i];
      for (int j = 0; j <= i; ++j) *(sum += N) = square_[i * width_ + j];
    }
    sum[N] = static_cast<double>(counted);
  }

 private:
  using Real = Lanes<N>;

  // A longer running sum would round more than the fits' estimates allow for.
  static constexpr int kRows = 32;
  // A tile's sums stay in registers.
  static constexpr int kTileHeight = 10;

  static Real& vector_at(double* values) { return *reinterpret_cast<Real*>(values); }

  // Returns the rows that count.
  Index sum_panels(const many::Reach& rows, const many::Reach& ahead) {
    Index counted = 0;
    Index done = 0;
    do {
      const int count = static_cast<int>(std::min<Index>(kRows, rows.loose_rows() - done));
      prefetcher_.request(ahead, done, kRows);
      job_.table.type == ScalarType::float32 ? read<float>(rows.loose_position(done), count)
                                             : read<double>(rows.loose_position(done), count);
      counted += weigh(count);
      multiply(count, done == 0);
      done += kRows;
    } while (done < rows.loose_rows());
    return counted;
  }

  // Until `weigh`, the last column holds the weights.
  template <class T>
  void read(Index position, int count) {
    const many::Table& table = job_.table;
    const auto for_each_row = [&](const auto& visit) {
      double* out = panel_;
      if (job_.order == nullptr) {
#pragma GCC unroll 4
        for (int r = 0; r < count; ++r, out += width_) visit(position + r, out);
      } else {
        for (int r = 0; r < count; ++r, out += width_) visit(job_.order[position + r], out);
      }
    };
    const auto read_column = [&](int from, int to, double shift) {
      for_each_row([&, start = table.column<T>(from), step = table.step(from)](
                       Index row, double* out) { out[to] = start[row * step] - shift; });
    };
    int j = 0;
    for (; table.features_adjoin && j + N <= table.features; j += N) {
      for_each_row([j, start = table.column<T>(1 + j), step = table.x_step,
                    shift = vector_at(shifts_ + j)](Index row, double* out) {
        vector_at(out + j) = load_lanes<N>(start + row * step) - shift;
      });
    }
    for (; j < ones_; ++j) read_column(j + 1, j, shifts_[j]);
    if (table.weighted) return read_column(0, ones_, 0);
    for (int r = 0; expects_gaps_ && r < count; ++r) panel_[r * width_ + ones_] = 1;
  }

  // Multiplies each row by its weight's root, or clears it. Returns the rows that count.
  int weigh(int count) {
    const bool gaps = expects_gaps_ && has_missing_value(panel_, count);
    if (!gaps && !job_.table.weighted) return count;
    int counted = 0;
    for (double* row = panel_; row < panel_ + count * width_; row += width_) {
      double weight = row[ones_];
      for (int j = 0; gaps && j <= ones_; ++j) weight = many::zero_if_nan(weight, row[j]);
      const double root = std::sqrt(weight);
      for (int j = 0; j < width_; j += N) {
        vector_at(row + j) = many::summed_entry(vector_at(row + j), Real{}, Real{root});
      }
      row[ones_] = root;
      counted += root > 0 ? 1 : 0;
    }
    return counted;
  }

  // Infinities may raise a false alarm.
  bool has_missing_value(double* values, int rows) const {
    Real total;
    for (int at = 0; at < rows * width_; at += N) total = total + vector_at(values + at);
    return many::any_zero(many::zero_if_nan(Real{1}, total));
  }

  void multiply(int count, bool fresh) {
    for (int j = 0; j < width_; j += N) {
      for (int i = j; i <= ones_; i += kTileHeight) add_tile<kTileHeight>(i, j, count, fresh);
    }
  }

  // Rows i to i + Height - 1 of the square, or as many as it has, at the vector from column j on.
  template <int Height>
  void add_tile(int i, int j, int count, bool fresh) {
    if constexpr (Height > 1) {
      if (i + Height - 1 > ones_) return add_tile<Height - 1>(i, j, count, fresh);
    }
    Real sums[Height];
    for (double* row = panel_; row < panel_ + count * width_; row += width_) {
      const Real right = vector_at(row + j);
      WARPFIT_UNROLLED
      for (int k = 0; k < Height; ++k) sums[k] = multiply_add(Real{row[i + k]}, right, sums[k]);
    }
    WARPFIT_UNROLLED
    for (int k = 0; k < Height; ++k) {
      Real& total = vector_at(square_ + (i + k) * width_ + j);
      total = fresh ? sums[k] : total + sums[k];
    }
  }

  const many::Job& job_;
  const RowPrefetcher& prefetcher_;
  int ones_;  // The last column.
  Index width_;
  double* shifts_;
  double* panel_;
  double* square_;
  bool expects_gaps_ = false;
};

}  // namespace warpfit::cpu
