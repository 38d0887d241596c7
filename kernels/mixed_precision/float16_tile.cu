#include "kernels/mixed_precision/float16_tile.hpp"

#include <cuda_fp16.h>

#include "base/views.hpp"
#include "kernels/common/items.cuh"

namespace warpfit::cuda {
namespace {

// The rows of a row-major tile, or the columns of a column-major one, that one thread converts.
constexpr int kLinesPerThread = Float16Tile::kAlignment;

template <class T>
__global__ void __launch_bounds__(kWarpSize)
    estimate_scalings_kernel(DeviceData data, bool centre, SampledScaling* scalings) {
  const int j = static_cast<int>(blockIdx.x) * kWarpSize + thread_index();
  const Column<const T> weights = data.weights.column<const T>(0);
  const auto read_weight = [&](Index row) -> double {
    return data.weights.cols > 0 ? *weights.at(row) : 1;
  };
  if (j < data.columns()) {
    const Column<const T> column = data.column<T>(j);
    const auto read_value = [&](Index row) -> double { return *column.at(row); };
    scalings[j] = estimate_column_scaling<T>(data.rows, centre, read_value, read_weight);
  } else if (j == data.columns()) {
    scalings[j] = {.scale = estimate_weight_scale(data.rows, read_weight)};
  }
}

// A column of Z, before weights, is (source - shift) * scale + offset. The column of ones and the
// padding read a target with a scale of zero, which spares the loads a branch.
template <class T>
struct TileColumn {
  Column<const T> source;
  T shift;
  T scale;
  float offset;

  __device__ TileColumn(const DeviceData& data, const SampledScaling* scalings, int j) {
    const int index = j <= data.x.cols ? j : (j <= data.columns() ? j - 1 : data.x.cols);
    const bool is_data = j != data.x.cols && j <= data.columns();
    source = data.column<T>(index);
    shift = static_cast<T>(scalings[index].shift);
    scale = is_data ? static_cast<T>(scalings[index].scale) : 0;
    offset = j == data.x.cols ? 1 : 0;
  }

  __device__ float transform(T value) const {
    return static_cast<float>((value - shift) * scale) + offset;
  }
};

// A padding row reads the last row, with a weight of zero.
template <class T>
struct TileRow {
  Index index;
  float root_weight;

  __device__ TileRow(const DeviceData& data, T weight_scale, int row)
      : index(row < data.rows ? row : data.rows - 1), root_weight(row < data.rows ? 1 : 0) {
    if (data.weights.cols == 0) return;
    const T weight = *data.weights.column<const T>(0).at(index);
    // The test keeps a tiny negative weight from underflowing to zero.
    root_weight *= weight < 0 ? NAN : std::sqrt(static_cast<float>(weight * weight_scale));
  }
};

__device__ std::uint32_t pack_float16(float first, float second) {
  const __half2_raw pair = __floats2half2_rn(first, second);
  return pair.x | std::uint32_t{pair.y} << 16;
}

// A thread converts two adjacent values of each of its lines, and issues all its loads first.
template <class T, bool kRowMajor>
__global__ void __launch_bounds__(kItemThreads, 3)
    convert_to_float16_kernel(DeviceData data, const SampledScaling* __restrict__ scalings,
                              T weight_scale, Float16Tile tile) {
  const int line_pairs = (kRowMajor ? tile.columns : tile.rows) / 2;
  const int item = static_cast<int>(item_index());
  const int pair = item % line_pairs;
  const int first_line = item / line_pairs * kLinesPerThread;
  if (first_line >= (kRowMajor ? tile.rows : tile.columns)) return;
  const auto get_column = [&](int line, int i) {
    return TileColumn<T>(data, scalings, kRowMajor ? 2 * pair + i : first_line + line);
  };
  const auto get_row = [&](int line, int i) {
    return TileRow<T>(data, weight_scale, kRowMajor ? first_line + line : 2 * pair + i);
  };
  T values[kLinesPerThread][2];
#pragma unroll
  for (int line = 0; line < kLinesPerThread; ++line) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      values[line][i] = *get_column(line, i).source.at(get_row(line, i).index);
    }
  }
  std::uint32_t words[kLinesPerThread];
#pragma unroll
  for (int line = 0; line < kLinesPerThread; ++line) {
    const auto convert = [&](int i) {
      return get_column(line, i).transform(values[line][i]) * get_row(line, i).root_weight;
    };
    words[line] = pack_float16(convert(0), convert(1));
  }
#pragma unroll
  for (int line = 0; line < kLinesPerThread; ++line) {
    tile.pairs[Index{first_line + line} * line_pairs + pair] = words[line];
  }
}

}  // namespace

cudaError_t estimate_scalings(const LaunchContext& queue, const DeviceData& data, bool centre,
                              SampledScaling* scalings) {
  const auto block_count = static_cast<unsigned>(divide_up(data.columns() + 1, kWarpSize));
  return with_scalar(data.type, [&]<class T>(T) {
    return launch({block_count, kWarpSize, 0, queue.stream}, estimate_scalings_kernel<T>, data,
                  centre, scalings);
  });
}

cudaError_t convert_to_float16(const LaunchContext& queue, const DeviceData& data,
                               const SampledScaling* scalings, double weight_scale,
                               const Float16Tile& tile) {
  const Index item_count = Index{tile.rows} * tile.columns / 2 / kLinesPerThread;
  return with_scalar(data.type, [&]<class T>(T) {
    return launch(
        for_items(queue, item_count),
        tile.row_major ? convert_to_float16_kernel<T, true> : convert_to_float16_kernel<T, false>,
        data, scalings, static_cast<T>(weight_scale), tile);
  });
}

}  // namespace warpfit::cuda
