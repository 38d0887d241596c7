// The moments on fused multiply-adds, at any width, in float64 or in double-double.
//
// A block stages rows in shared memory, and each thread sums a 4 x 4 tile of their products. Where
// there are fewer tiles than threads, layers of threads share out the rows. Where there are more,
// a block takes one pair of 64-column panels.
#include "base/packed_index.hpp"
#include "base/views.hpp"
#include "kernels/common/sums.cuh"
#include "kernels/gram/gram.hpp"

namespace warpfit::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kTile = 4;
constexpr int kPanelTiles = 16;
constexpr int kMaxUnpanelledTiles = 22;  // 22 * 23 / 2 <= kThreads.
constexpr int kStageBytes = 32 << 10;

// Float64, on [Z - shift, 1].
template <class T>
struct Shifted {
  using Data = DeviceData;
  using Value = double;
  using Sum = double;
  static constexpr int kBlocksPerMultiprocessor = 2;
  static constexpr int kRunRows = 16;
  const double* shifts;
  SqrtWeights sqrt_weights;

  WARPFIT_HOST_DEVICE static int order(const Data& data) { return data.columns() + 1; }
  __device__ Value read(const Data& data, Index row, int j) const {
    const bool is_ones = j == data.columns();
    const double value = is_ones ? 1 : load_input(data.column<T>(j).at(row));
    const double centred = is_ones || shifts == nullptr ? value : value - shifts[j];
    return sqrt_weights.values == nullptr
               ? centred
               : sqrt_weights.apply(load_input(sqrt_weights.values + row), value, centred);
  }
  __device__ static void multiply_add(Value& run, Value a, Value b) { run += a * b; }
  __device__ static void finish(Sum& sum, Value run) { sum += run; }
};

// Double-double, on a tile.
struct Extended {
  using Data = TermTile<DoubleDouble>;
  using Value = DoubleDouble;
  using Sum = TripleWordSum;
  static constexpr int kBlocksPerMultiprocessor = 1;
  static constexpr int kRunRows = kDotBlockLength;

  WARPFIT_HOST_DEVICE static int order(const Data& data) { return data.order; }
  __device__ static Value read(const Data& data, Index row, int j) { return data.at(row, j); }
  __device__ static void multiply_add(Value& run, Value a, Value b) { add_product(run, a, b); }
  __device__ static void finish(Sum& sum, Value run) { sum.add(run); }
};

struct Tiling {
  int panels;  // 1 if one block holds the whole triangle.
  int width;   // Staged columns.
  int tiles;   // Threads in a layer.
  int layers;
  int stage_rows;  // At most a run for each layer.
};

Tiling tiling_for(int order, int run_rows, int stage_values) {
  const int side = static_cast<int>(divide_up(order, kTile));
  const bool whole = side <= kMaxUnpanelledTiles;
  const int width = kTile * (whole ? side : 2 * kPanelTiles);
  const int tiles = whole ? side * (side + 1) / 2 : kThreads;
  const int layers = kThreads / tiles;
  return {whole ? 1 : static_cast<int>(divide_up(side, kPanelTiles)), width, tiles, layers,
          std::min(stage_values / width / layers, run_rows) * layers};
}

// The column of [Z 1] that a staged column holds.
__device__ int source_column(int staged, const Tiling& tiling, Cell panels) {
  constexpr int kPanel = kPanelTiles * kTile;
  if (tiling.panels == 1) return staged;
  return (staged < kPanel ? panels.row : panels.column) * kPanel + staged % kPanel;
}

// Fills stage[row][column], with zeros past the data.
template <class Form>
__device__ void fill_stage(const typename Form::Data& data, const Form& form, const Tiling& tiling,
                           Cell panels, Index first_row, typename Form::Value* stage) {
#pragma unroll 4
  for (int i = thread_index(); i < tiling.stage_rows * tiling.width; i += kThreads) {
    const int r = data.by_rows() ? i / tiling.width : i % tiling.stage_rows;
    const int c = data.by_rows() ? i % tiling.width : i / tiling.stage_rows;
    const Index row = first_row + r;
    const int j = source_column(c, tiling, panels);
    typename Form::Value z{};
    if (row < data.rows && j < Form::order(data)) z = form.read(data, row, j);
    stage[r * tiling.width + c] = z;
  }
}

template <class Form>
__global__ void __launch_bounds__(kThreads, Form::kBlocksPerMultiprocessor)
    gram_fma_kernel(const typename Form::Data data, const Form form, const Tiling tiling,
                    typename Form::Sum* partials) {
  using Sum = typename Form::Sum;
  using Value = typename Form::Value;
  Value* stage = shared_memory<Value>();
  const Cell panels = unpack_index(static_cast<int>(blockIdx.x));
  const int layer = thread_index() / tiling.tiles;
  const int slot = thread_index() % tiling.tiles;
  const Cell tile = tiling.panels == 1 ? unpack_index(slot)
                                       : Cell{slot / kPanelTiles, kPanelTiles + slot % kPanelTiles};

  Sum sums[kTile][kTile] = {};
  for (Index first_row = Index{blockIdx.y} * tiling.stage_rows; first_row < data.rows;
       first_row += Index{gridDim.y} * tiling.stage_rows) {
    fill_stage(data, form, tiling, panels, first_row, stage);
    __syncthreads();
    Value runs[kTile][kTile] = {};
    for (int r = layer; layer < tiling.layers && r < tiling.stage_rows; r += tiling.layers) {
      const Value* a = &stage[r * tiling.width + tile.row * kTile];
      const Value* b = &stage[r * tiling.width + tile.column * kTile];
#pragma unroll
      for (int i = 0; i < kTile * kTile; ++i) {
        Form::multiply_add(runs[i / kTile][i % kTile], a[i / kTile], b[i % kTile]);
      }
    }
#pragma unroll
    for (int i = 0; i < kTile * kTile; ++i) {
      Form::finish(sums[i / kTile][i % kTile], runs[i / kTile][i % kTile]);
    }
    __syncthreads();
  }

  const int order = Form::order(data);
  Sum* partial = partials + blockIdx.y * packed_index(order, 0);
#pragma unroll
  for (int i = 0; i < kTile * kTile; ++i) {
    const Sum sum =
        sum_layers(sums[i / kTile][i % kTile], tiling.tiles, tiling.layers, shared_memory<Sum>());
    const int row = source_column(tile.row * kTile + i / kTile, tiling, panels);
    const int column = source_column(tile.column * kTile + i % kTile, tiling, panels);
    if (layer == 0 && row < order && column <= row) partial[packed_index(row, column)] = sum;
  }
}

template <class Form>
GramLaunch<typename Form::Sum> make_launch(const LaunchContext& queue,
                                           const typename Form::Data& data, const Form& form) {
  const Tiling tiling =
      tiling_for(Form::order(data), Form::kRunRows, kStageBytes / sizeof(typename Form::Value));
  const auto pairs = static_cast<unsigned>(packed_index(tiling.panels, 0));
  const unsigned slabs =
      resident_blocks(queue, Form::kBlocksPerMultiprocessor, data.rows, tiling.stage_rows, pairs);
  return {slabs, [=](typename Form::Sum* partials) {
            return launch({{pairs, slabs}, kThreads, kStageBytes, queue.stream},
                          gram_fma_kernel<Form>, data, form, tiling, partials);
          }};
}

}  // namespace

GramLaunch<double> gram_fma(const LaunchContext& queue, const DeviceData& data,
                            const double* shifts, SqrtWeights sqrt_weights) {
  return with_scalar(data.type, [&]<class T>(T) {
    return make_launch(queue, data, Shifted<T>{shifts, sqrt_weights});
  });
}

GramLaunch<TripleWordSum> gram_double_double(const LaunchContext& queue,
                                             const TermTile<DoubleDouble>& tile) {
  return make_launch(queue, tile, Extended{});
}

}  // namespace warpfit::cuda
