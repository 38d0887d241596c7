// A block takes a tile of up to 32 rows through the layers and back, with a barrier after each:
//
//   forward     out    = activate(in W + b)
//   backward    dW    += in' delta,   db += column sums of delta
//               delta below = activation_gradient(in, delta W')
#include "kernels/training/fused_network.hpp"

#include "kernels/common/sums.cuh"
#include "kernels/training/resident.cuh"
#include "kernels/training/tile_product.cuh"

namespace warpfit::cuda::training {
namespace {

template <class T>
class NetworkBlock {
 public:
  static constexpr int kFirstLoader = 0;

  /// Has a barrier.
  __device__ NetworkBlock(const DeviceRun<T>& run, const FusedShape& shape, Index model)
      : run_(run), shape_(shape), memory_(stage_buffer<T>(shape.stage, 2)) {
    T* stages = stage_buffer<T>(shape.stage, 0);
    const int zeros = static_cast<int>(parameters() - stages);
#pragma unroll 4
    for (int p = thread_index() * kPack; p < zeros; p += kFusedThreads * kPack) {
      Values{}.store(stages + p);
    }
    const T* stored = run.parameters(model);
    for (int p = thread_index(); p < size(); p += kFusedThreads) {
      start_copy(parameters() + p, stored + p);
    }
    finish_copies();
    __syncthreads();
  }

  __device__ static bool leads() { return thread_index() == kLossWarp * kWarpSize; }

  __device__ T* gradient() const { return memory_; }

  __device__ void add(const T* rows, int count, bool learn) {
    for_each_tile(rows, count, [&](Tile<const T> input, int /*first*/, int tile_rows) {
      add_loss(input, tile_rows);
      for (int l = shape_.layer_count - 1; learn && l >= 0; --l) {
        backward(l, input, round_up(tile_rows, FusedShape::kRowMultiple));
        if (l > 0) __syncthreads();
      }
    });
  }

  __device__ void predict(const T* rows, int count, T* predictions) {
    for_each_tile(rows, count, [&](Tile<const T> /*input*/, int first, int tile_rows) {
      const int targets = last().outputs;
      for (int i = thread_index(); i < tile_rows * targets; i += kFusedThreads) {
        predictions[first * targets + i] = *outputs(last()).at(i / targets, i % targets);
      }
    });
  }

  __device__ double total() {
    const double loss = loss_;
    loss_ = 0;
    return loss;
  }

  __device__ void step(T rate, T factor) {
    const Updater<T> updater(run_.plan.update);
    T* moments = shape_.moments != 0 ? memory_ + shape_.moments : run_.moments(blockIdx.x);
    for (int p = thread_index() * kPack; p < run_.trained; p += kFusedThreads * kPack) {
      update_stored(run_, updater, rate, factor, Values::load(gradient() + p), p, parameters(),
                    moments);
      Values{}.store(gradient() + p);
    }
    __syncthreads();
  }

  __device__ void store(T* to) const { copy(to, parameters(), size()); }

  __device__ static void copy(T* to, const T* from, int count) {
#pragma unroll 4
    for (int p = thread_index() * kPack; p < count; p += kFusedThreads * kPack) {
      Values::load(from + p).store(to + p);
    }
  }

 private:
  static constexpr int kPack = kPackValues<T>;
  // It is the least busy while the others take a narrow last layer backward.
  static constexpr int kLossWarp = 3;
  using Values = Pack<T, kPack>;

  __device__ int size() const { return static_cast<int>(run_.size); }
  __device__ T* parameters() const { return memory_ + size(); }
  __device__ const FusedLayer& last() const { return shape_.layers[shape_.layer_count - 1]; }
  __device__ Tile<T> outputs(const FusedLayer& layer) const {
    return {memory_ + layer.tile, layer.stride};
  }
  __device__ Tile<T> deltas(const FusedLayer& layer) const {
    return {outputs(layer).at(shape_.tile_rows, 0), layer.stride};
  }
  __device__ static Tile<const T> read(Tile<T> tile) { return {tile.values, tile.stride}; }
  __device__ Tile<const T> inputs(int l, Tile<const T> input) const {
    // Member by member, or the compiler forgets that both lie in shared memory.
    const FusedLayer& below = shape_.layers[l == 0 ? 0 : l - 1];
    return {l == 0 ? input.values : memory_ + below.tile, l == 0 ? input.stride : below.stride};
  }
  __device__ T error(Tile<const T> input, int row, int target, T output) const {
    return output - *input.at(row, shape_.stage.target_column + target);
  }

  // Takes each tile forward, and then calls use(input, first row, rows).
  template <class Use>
  __device__ __forceinline__ void for_each_tile(const T* rows, int count, Use use) {
    for (int first = 0; first < count; first += shape_.tile_rows) {
      const Tile<const T> input{rows + first * shape_.stage.stride, shape_.stage.stride};
      const int tile_rows = std::min(shape_.tile_rows, count - first);
      for (int l = 0; l < shape_.layer_count; ++l) {
        forward(l, input, tile_rows);
        __syncthreads();
      }
      use(input, first, tile_rows);
      __syncthreads();
    }
  }

  // The last layer also sets its deltas. They are zero past the tile's rows, and so, therefore, are
  // those of the layers below.
  __device__ __forceinline__ void forward(int l, Tile<const T> input, int rows) const {
    const FusedLayer& layer = shape_.layers[l];
    const bool is_last = l == shape_.layer_count - 1;
    const Activation activation = is_last ? Activation::identity : run_.plan.activation;
    const auto finish = [&](auto for_each_pack) {
      as_constant<Activation::identity>(activation, [&](Activation kind) {
        for_each_pack([&](int /*row*/, int column, Values& sums) {
          const Values biases = Values::load(parameters() + layer.biases + column);
#pragma unroll
          for (int i = 0; i < kPack; ++i) {
            const T output = activate(kind, sums.values[i] + biases.values[i]);
            sums.values[i] = column + i < layer.outputs ? output : 0;
          }
        });
      });
      if (!is_last) return;
      for_each_pack([&](int row, int column, const Values& sums) {
        Values slopes{};
#pragma unroll
        for (int i = 0; i < kPack; ++i) {
          if (row >= rows || column + i >= layer.outputs) break;
          slopes.values[i] = loss_slope(run_.plan.loss, static_cast<T>(run_.plan.huber_delta),
                                        error(input, row, column + i, sums.values[i]));
        }
        slopes.store(deltas(layer).at(row, column));
      });
    };
    multiply<2, Lies::along_depth, Lies::across_depth, T>(
        thread_index(), inputs(l, input), {parameters() + layer.weights, layer.stride},
        outputs(layer), round_up(rows, FusedShape::kRowMultiple), layer.output_quads,
        layer.input_quads.width(), finish);
  }

  __device__ __forceinline__ void add_loss(Tile<const T> input, int rows) {
    if (warp_index() != kLossWarp) return;
    const int row = lane_index();
    T sum = 0;
    for (int target = 0; row < rows && target < last().outputs; ++target) {
      sum += loss_value(run_.plan.loss, static_cast<T>(run_.plan.huber_delta),
                        error(input, row, target, *outputs(last()).at(row, target)));
    }
    loss_ += warp_sum(sum);
  }

  // The first threads take the deltas below and the biases; the last take the weights.
  __device__ __forceinline__ void backward(int l, Tile<const T> input, int rows) const {
    const FusedLayer& layer = shape_.layers[l];
    const Tile<const T> in = inputs(l, input);
    const Tile<const T> delta = read(deltas(layer));
    const auto deactivate = [&](auto for_each_pack) {
      as_constant<Activation::identity>(run_.plan.activation, [&](Activation kind) {
        for_each_pack([&](int row, int column, Pack<T, 1>& sum) {
          sum.values[0] = activation_gradient(kind, *in.at(row, column), sum.values[0]);
        });
      });
    };
    if (l > 0) {
      multiply<4, Lies::along_depth, Lies::along_depth, T>(
          thread_index(), delta, {parameters() + layer.weights, layer.stride},
          deltas(shape_.layers[l - 1]), rows, layer.input_quads, layer.output_quads.width(),
          deactivate);
    }
    for (int j = thread_index(); j < layer.outputs; j += kFusedThreads) {
      T sum = 0;
#pragma unroll 8
      for (int row = 0; row < rows; ++row) sum += *delta.at(row, j);
      gradient()[layer.biases + j] += sum;
    }
    const Tile<T> weights{gradient() + layer.weights, layer.stride};
    const auto accumulate = [&](auto for_each_pack) {
      for_each_pack([&](int row, int column, Values& sums) {
        const Values before = Values::load(weights.at(row, column));
#pragma unroll
        for (int i = 0; i < kPack; ++i) sums.values[i] += before.values[i];
      });
    };
    multiply<2, Lies::across_depth, Lies::across_depth, T>(
        kFusedThreads - 1 - thread_index(), in, delta, weights, layer.input_quads.width(),
        layer.output_quads, rows, accumulate);
  }

  const DeviceRun<T>& run_;
  const FusedShape& shape_;
  T* memory_;
  double loss_ = 0;
};

template <class T>
__global__ void __launch_bounds__(kFusedThreads, 1)
    resident_network_kernel(const __grid_constant__ DeviceRun<T> run,
                            const __grid_constant__ FusedShape shape, Index steps) {
  NetworkBlock<T> network(run, shape, blockIdx.x);
  T* moments = network.gradient() + shape.moments;
  const int count = shape.moments != 0 ? run.plan.update.moments() * static_cast<int>(run.size) : 0;
  network.copy(moments, run.moments(blockIdx.x), count);
  train_resident(run, shape.stage, steps, network);
  network.copy(run.moments(blockIdx.x), moments, count);
}

// Calls use(stage, rows) for this block's share of the range: consecutive whole tiles.
template <class T, class Use>
__device__ __forceinline__ void for_share(const DeviceRun<T>& run, const FusedShape& shape,
                                          Index columns, RowRange range, Use use) {
  const Index share =
      divide_up(range.end - range.first, Index{gridDim.x} * shape.tile_rows) * shape.tile_rows;
  range.first = std::min(range.end, range.first + blockIdx.x * share);
  range.end = std::min(range.end, range.first + share);
  // The range is one batch. Saying so by a constant saves the registers that would spill on sm_80.
  constexpr Index kEndless = Index{1} << 62;
  for_each_stage<0>(
      run, shape.stage, static_cast<int>(columns), range, kEndless, [](const Stage&, T*) {}, use);
}

template <class T>
__global__ void __launch_bounds__(kFusedThreads, sizeof(T) == 4 ? 2 : 1)
    shared_network_kernel(const __grid_constant__ DeviceRun<T> run,
                          const __grid_constant__ FusedShape shape, Pass pass) {
  const Index model = blockIdx.y;
  const bool learn = pass == Pass::gradient;
  if (learn && blockIdx.x == 0 && thread_index() == 0) begin_step(run, model);
  if (!run.progress[model].running()) return;
  NetworkBlock<T> network(run, shape, model);
  for_share(run, shape, run.plan.features + run.plan.targets,
            rows_of(pass, run.plan, run.progress[model]),
            [&](const Stage& stage, const T* rows) { network.add(rows, stage.rows, learn); });
  if (network.leads()) *run.loss_sum(model, blockIdx.x) = network.total();
  if (learn) {
    network.copy(run.gradient(model, blockIdx.x), network.gradient(), static_cast<int>(run.size));
  }
}

template <class T>
__global__ void __launch_bounds__(kFusedThreads, 2)
    predict_network_kernel(const __grid_constant__ DeviceRun<T> run,
                           const __grid_constant__ FusedShape shape, T* outputs) {
  NetworkBlock<T> network(run, shape, 0);
  for_share(run, shape, run.plan.features, rows_of(Pass::validation, run.plan, {}),
            [&](const Stage& stage, const T* rows) {
              network.predict(rows, stage.rows, outputs + stage.first * run.plan.targets);
            });
}

}  // namespace

template <class T>
cudaError_t FusedNetwork<T>::train(const LaunchContext& queue, const DeviceRun<T>& run,
                                   const FusedShape& shape, Index steps) {
  return launch_fused(queue, run.models, shape.stage.bytes(sizeof(T), shape.values),
                      resident_network_kernel<T>, run, shape, steps);
}

template <class T>
cudaError_t FusedNetwork<T>::share(const LaunchContext& queue, const DeviceRun<T>& run,
                                   const FusedShape& shape, Pass pass) {
  return launch_fused(queue, dim3(run.gradient_shares, run.models),
                      shape.stage.bytes(sizeof(T), shape.values), shared_network_kernel<T>, run,
                      shape, pass);
}

template <class T>
cudaError_t FusedNetwork<T>::predict(const LaunchContext& queue, const DeviceRun<T>& run,
                                     const FusedShape& shape, T* outputs) {
  return launch_fused(queue, resident_blocks(queue, 2, run.plan.validation_rows, shape.tile_rows),
                      shape.stage.bytes(sizeof(T), shape.values), predict_network_kernel<T>, run,
                      shape, outputs);
}

template struct FusedNetwork<float>;
template struct FusedNetwork<double>;

}  // namespace warpfit::cuda::training
