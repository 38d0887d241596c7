// Reading a row for each lane.
#pragma once

#include "math/batched/job.hpp"
#include "math/batched/numbers.hpp"

namespace warpfit::many {

/// Rows are summed this many at a time.
inline constexpr int kPanelRows = 8;

/// The position of a lane that has no row.
inline constexpr Index kNowhere = -1;

template <int Lanes>
WARPFIT_HOST_DEVICE inline Index max_loose_rows(const Fit* fits) {
  Index most = 0;
  for (int lane = 0; lane < Lanes; ++lane) {
    if (fits[lane].rows.loose_rows() > most) most = fits[lane].rows.loose_rows();
  }
  return most;
}

template <int Lanes>
WARPFIT_HOST_DEVICE inline void loose_positions(const Fit* fits, Index i, Index* positions) {
  for (int lane = 0; lane < Lanes; ++lane) {
    const Reach& rows = fits[lane].rows;
    positions[lane] = i < rows.loose_rows() ? rows.loose_position(i) : kNowhere;
  }
}

/// Of the columns from `first` on. Those before it get zero.
template <class Real>
WARPFIT_HOST_DEVICE inline void take_shifts(const Job& job, const Fit* fits, int first,
                                            Real* shifts) {
  ShiftRows samples[kLanes<Real>];
  for (int lane = 0; lane < kLanes<Real>; ++lane) samples[lane] = job.shift_rows(fits[lane].rows);
  for (int j = 0; j < job.table.order(); ++j) {
    gather(shifts[j], [&](int lane) { return j < first ? 0 : job.shift(samples[lane], j); });
  }
}

/// A row's weight, or zero once it meets a NaN.
template <class Real>
WARPFIT_HOST_DEVICE inline Real zero_if_nan(const Real& weight, const Real& value) {
  return select_less_equal(value, value, weight, Real{});
}

/// Given `counts` of one or zero.
template <class Real>
WARPFIT_HOST_DEVICE inline Real counted_weight(const Real& counts, const Real& weight) {
  return zero_if_nan(counts * weight, weight);
}

template <class T, class Real>
WARPFIT_HOST_DEVICE inline Real read_row_of(const Job& job, const Index* positions, Real* values,
                                            Index stride) {
  const Table& table = job.table;
  Index row[kLanes<Real>];
  for (int lane = 0; lane < kLanes<Real>; ++lane) {
    row[lane] = positions[lane] == kNowhere ? 0 : job.row_at(positions[lane]);
  }
  Real counts;
  gather(counts, [&](int lane) { return static_cast<double>(positions[lane]); });
  counts = select_less_equal(Real{}, counts, Real{1}, Real{});
  const auto read = [&](int first, int end) {
    Index at[kLanes<Real>];
    for (int lane = 0; lane < kLanes<Real>; ++lane) at[lane] = row[lane] * table.step(first);
    for (int j = first; j < end; ++j) {
      const T* column = table.column<T>(j);
      gather(values[j * stride], [&](int lane) { return double{column[at[lane]]}; });
      counts = zero_if_nan(counts, values[j * stride]);
    }
  };
  read(1, 1 + table.features);
  read(1 + table.features, table.order());
  if (!table.weighted) return counts;
  read(0, 1);
  return counted_weight(counts, values[0]);
}

/// Puts column j >= 1 in values[j * stride], and returns the weight: zero if a row does not count.
template <class Real>
WARPFIT_HOST_DEVICE inline Real read_row(const Job& job, const Index* positions, Real* values,
                                         Index stride) {
  return job.table.type == ScalarType::float32
             ? read_row_of<float>(job, positions, values, stride)
             : read_row_of<double>(job, positions, values, stride);
}

}  // namespace warpfit::many
