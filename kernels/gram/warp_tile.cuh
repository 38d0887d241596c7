// 32 rows of the input in one warp's shared memory, where a row pass edits them before they enter
// the Gram matrix.
#pragma once

#include "kernels/common/async_copy.cuh"
#include "kernels/common/device_data.hpp"
#include "kernels/gram/mma_tiles.cuh"
#include "math/scaled_terms.hpp"

namespace warpfit::cuda {

/// The source of one tile column.
struct alignas(16) TileTerm {
  const char* start;
  Index step_bytes;
  double scale;  ///< A term of power one is value * scale - shift.
  double shift;
  double power_shift;  ///< A higher power is (value * scale)^power - power_shift.
  int power;
};

/// A term of power zero is the constant one: zero times its column, with a shift of -1.
__device__ inline TileTerm make_tile_term(const DeviceData& data, const ScaledTerm& scaled) {
  const int column = scaled.term.column;
  const int power = scaled.term.power;
  const auto locate = [&]<class T>(Column<const T> source) -> TileTerm {
    return {reinterpret_cast<const char*>(source.start),
            source.step * Index{sizeof(T)},
            power == 0 ? 0 : scaled.scale,
            power == 0 ? -1 : (power == 1 ? scaled.shift : 0),
            scaled.shift,
            power};
  };
  return data.type == ScalarType::float32 ? locate(data.column<float>(column))
                                          : locate(data.column<double>(column));
}

/// Column-major, with an 8-byte slot for a value of either type. The last column holds the weights.
/// The odd pitch avoids bank conflicts with a lane for each row, with a lane for each column, and
/// for a fragment whose rows are four apart.
class WarpTile {
 public:
  static constexpr int kRows = kWarpSize;
  static constexpr int kPitch = kRows + 1;
  static constexpr int kSteps = kRows / kFragmentRows;

  WARPFIT_HOST_DEVICE static constexpr int count_values(int term_count) {
    return (term_count + 1) * kPitch;
  }

  __device__ WarpTile(double* values, int term_count) : values_(values), term_count_(term_count) {}

  __device__ int term_count() const { return term_count_; }
  __device__ double& operator()(int row, int term) const { return values_[term * kPitch + row]; }
  __device__ double& weight(int row) const { return (*this)(row, term_count_); }

  /// Starts the asynchronous copy of the rows. `row` is the input row for the lane's tile row.
  template <class T>
  __device__ __forceinline__ void start_load(const DeviceData& data, const TileTerm* terms,
                                             Index row) const {
    const auto copy = [&](const TileTerm& term, Index source_row, double& slot) {
      start_copy(reinterpret_cast<T*>(&slot),
                 reinterpret_cast<const T*>(term.start + source_row * term.step_bytes));
    };
    if (data.by_rows()) {
      Index rows[kSteps];
#pragma unroll
      for (int s = 0; s < kSteps; ++s) rows[s] = __shfl_sync(kAllLanes, row, get_fragment_row(s));
#pragma unroll 1
      for (int j = lane_column(0); j < term_count_; j += kGroupColumns) {
        const TileTerm term = terms[j];
#pragma unroll
        for (int s = 0; s < kSteps; ++s) copy(term, rows[s], (*this)(get_fragment_row(s), j));
      }
    } else {
#pragma unroll 4
      for (int j = 0; j < term_count_; ++j) copy(terms[j], row, (*this)(lane_index(), j));
    }
    if (data.weights.cols == 0) return;
    start_copy(reinterpret_cast<T*>(&weight(lane_index())),
               data.weights.column<const T>(0).at(row));
  }

  /// Converts the lane's loaded row to float64 terms and a weight. With kClearsMissing, a NaN
  /// becomes zero; the result says whether the row had one.
  template <class T, bool kClearsMissing>
  __device__ __forceinline__ bool convert_row(const DeviceData& data, const TileTerm* terms,
                                              bool has_powers) const {
    const int row = lane_index();
    const auto read = [&](int j) -> double {
      return *reinterpret_cast<const T*>(&(*this)(row, j));
    };
    bool has_missing_value = false;
    // A batch is loaded before any of it is stored, as the compiler cannot reorder the two.
    constexpr int kBatch = 4;
#pragma unroll 1
    for (int first = 0; first < term_count_; first += kBatch) {
      double batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int j = std::min(first + i, term_count_ - 1);
        batch[i] = read(j) * terms[j].scale - terms[j].shift;
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const bool is_missing = kClearsMissing && std::isnan(batch[i]);
        has_missing_value |= is_missing;
        if (first + i < term_count_) (*this)(row, first + i) = is_missing ? 0 : batch[i];
      }
    }
    weight(row) = data.weights.cols == 0 ? 1 : read(term_count_);
    // A power that overflows in an unused row would turn its zeros into NaN.
    const bool needs_powers = has_powers && !has_missing_value && weight(row) > 0;
#pragma unroll 1
    for (int j = 0; needs_powers && j < term_count_; ++j) {
      if (terms[j].power <= 1) continue;
      double& value = (*this)(row, j);
      value = compute_entry_f64(raise_to(value, terms[j].power), terms[j].power_shift, 1);
    }
    return has_missing_value;
  }

  /// Adds the weighted cross-products of the rows. Products past the last term are unspecified.
  template <int kGroups>
  __device__ __forceinline__ void add_products(
      double (&sums)[kTriangle<kGroups, false>.count][4]) const {
    constexpr TileList kList = kTriangle<kGroups, false>;
    const int last_column = std::min(lane_column(kGroups - 1), term_count_ - 1);
#pragma unroll 2
    for (int s = 0; s < kSteps; ++s) {
      const int row = get_fragment_row(s);
      const double row_weight = weight(row);
      double z[kGroups];
#pragma unroll
      for (int g = 0; g < kGroups; ++g) {
        z[g] = (*this)(row, g + 1 < kGroups ? lane_column(g) : last_column);
      }
#pragma unroll
      for (int i = 0; i < kList.count; ++i) {
        const MmaTile tile = kList.tiles[i];
        mma_m16n8k4(sums[i], z[tile.top], z[tile.bottom], row_weight * z[tile.right]);
      }
    }
  }

 private:
  __device__ static int get_fragment_row(int step) {
    return step / 4 * 16 + step % 4 + lane_index() % kFragmentRows * 4;
  }

  double* values_;
  int term_count_;
};

}  // namespace warpfit::cuda
