// Data in device memory, as kernels see it.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "base/divide_up.hpp"
#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit::cuda {

/// Where kernels run.
struct LaunchContext {
  cudaStream_t stream = nullptr;
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The most that a block may have.
};

template <class T>
struct Column {
  T* start;
  Index step;

  WARPFIT_HOST_DEVICE T* at(Index row) const { return start + row * step; }
};

struct DeviceMatrix {
  const void* data = nullptr;
  const void* const* column_pointers = nullptr;  ///< In device memory. If set, `data` is unused.
  Index first = 0;                               ///< Values to skip in every column.
  Index row_step = 0;
  Index column_step = 0;
  int cols = 0;

  /// T is const unless the matrix is an output.
  template <class T>
  WARPFIT_HOST_DEVICE Column<T> column(int j) const {
    const T* start = column_pointers != nullptr ? static_cast<const T*>(column_pointers[j])
                                                : static_cast<const T*>(data) + j * column_step;
    return {const_cast<T*>(start) + first, row_step};
  }
};

/// Z = [x y].
struct DeviceData {
  DeviceMatrix x;
  DeviceMatrix y;
  Index rows = 0;
  ScalarType type = ScalarType::float64;
  DeviceMatrix weights;  ///< One column, or none.

  WARPFIT_HOST_DEVICE int columns() const { return x.cols + y.cols; }

  template <class T>
  WARPFIT_HOST_DEVICE Column<const T> column(int j) const {
    return j < x.cols ? x.column<const T>(j) : y.column<const T>(j - x.cols);
  }

  /// True if the values of a row lie side by side, so that neighbouring lanes should read
  /// neighbouring columns.
  WARPFIT_HOST_DEVICE bool by_rows() const { return x.row_step > 1; }

  /// True if a row's step, in bytes, fits 32 bits. Only the plain kernel sums other data.
  bool short_steps() const {
    return std::max({x.row_step, y.row_step, weights.row_step}) < (1 << 28);
  }

  DeviceData slice(Index first_row, Index row_count) const {
    DeviceData part = *this;
    part.x.first += first_row * x.row_step;
    part.y.first += first_row * y.row_step;
    part.weights.first += first_row * weights.row_step;
    part.rows = row_count;
    return part;
  }
};

/// A bit for each row. Without `words`, no row is marked.
struct RowMask {
  static constexpr int kRowsPerWord = 64;
  using Word = unsigned long long;
  Word* words = nullptr;

  WARPFIT_HOST_DEVICE Word* word(Index row) const { return words + row / kRowsPerWord; }
  WARPFIT_HOST_DEVICE static Word bit(Index row) { return Word{1} << row % kRowsPerWord; }
  WARPFIT_HOST_DEVICE bool has(Index row) const {
    return words != nullptr && (*word(row) & bit(row)) != 0;
  }
};

}  // namespace warpfit::cuda
