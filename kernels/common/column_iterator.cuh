#pragma once

#include "kernels/common/device.cuh"
#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// What a lane reads in place of a column that does not exist.
template <class T>
__device__ const T kZero = 0;

/// A place in a column of [Z 1], for kernels that are short of issue slots and registers: each
/// value costs one instruction for its address, and none to ask whether the column exists.
/// The data must have `short_steps`.
template <class T>
class ColumnIterator {
 public:
  ColumnIterator() = default;

  /// Past the data it reads zeros, which a shift of -1 turns into ones.
  __device__ ColumnIterator(const DeviceData& data, const double* shifts, int j, Index row) {
    const bool exists = j < data.columns();
    const Column<const T> column = exists ? data.column<T>(j) : Column<const T>{&kZero<T>, 0};
    address_ = reinterpret_cast<const char*>(column.at(row));
    step_bytes_ = static_cast<unsigned>(column.step * sizeof(T));
    shift_ = exists ? (shifts == nullptr ? 0 : shifts[j]) : -1;
  }

  /// An iterator over the data's weights, if it has any.
  __device__ static ColumnIterator over_weights(const DeviceData& data, Index row) {
    return {DeviceData{.x = data.weights}, nullptr, 0, row};
  }

  /// The value `count` times `spacing` rows ahead. Their product stays in 32 bits.
  __device__ T read(unsigned count, unsigned spacing = 1) const {
    const unsigned rows_ahead = count * spacing;
    return load_input(reinterpret_cast<const T*>(address_ + std::size_t{step_bytes_} * rows_ahead));
  }

  __device__ double centre(T value) const { return value - shift_; }

  __device__ void advance(unsigned rows) {
    address_ += std::size_t{step_bytes_} * rows;
    // Otherwise the compiler keeps every product of the step in two registers of its own.
    asm volatile("" : "+r"(step_bytes_));
  }

 private:
  const char* address_;
  unsigned step_bytes_;
  double shift_;
};

}  // namespace warpfit::cuda
