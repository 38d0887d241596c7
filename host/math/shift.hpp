#pragma once

#include <cmath>
#include <span>

#include "base/host_device.hpp"
#include "base/views.hpp"
#include "math/median.hpp"

namespace warpfit {

/// The value that a pass subtracts from a column: the median of three spread rows. One outlier
/// cannot move it, and a constant column becomes exactly zero. `value(row)` reads the column, and
/// gives NaN for a row that does not count; another then stands in.
template <class Read>
WARPFIT_HOST_DEVICE double column_shift(Index rows, Read value) {
  const auto sample = [&](Index row) {
    constexpr int kMaxTries = 97;
    for (int tries = 0; tries < kMaxTries; ++tries) {
      const double found = value(row);
      if (!std::isnan(found)) return found;
      row += rows / kMaxTries + 1;
      if (row >= rows) row -= rows;
    }
    return 0.0;
  };
  return median_of(sample(rows / 6), sample(rows / 2), sample(rows - 1 - rows / 6));
}

/// The shift of each column of host data.
inline void pick_host_shifts(const Dataset& data, std::span<double> shift) {
  with_scalar(data.x.type, [&]<class T>(T) {
    const T* weights = data.weighted() ? column_start<const T>(data.weights, 0) : nullptr;
    for (Index j = 0; j < data.columns(); ++j) {
      const T* column = data.column_start<T>(j);
      shift[j] = column_shift(data.rows(), [&](Index row) {
        const bool counts = weights == nullptr || weights[row * row_step(data.weights)] > 0;
        return counts ? column[row * data.row_step(j)] : T{NAN};
      });
    }
  });
}

}  // namespace warpfit
