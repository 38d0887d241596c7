// error = x w + b - y, and gradient += loss_slope(error) [x 1]. A group of lanes shares a row, and
// each keeps a few columns of w and of the gradient. Bytes: the batch's rows, once.
#include "kernels/training/linear_descent.hpp"

#include <bit>

#include "kernels/training/resident.cuh"

namespace warpfit::cuda::training {
namespace {

constexpr int kFusedWarps = kFusedThreads / kWarpSize;
constexpr int kMaxNarrowColumnCount = 4;
constexpr int kManyColumns = 16;

template <class Body>
auto with_lane_columns(Index features, Body body) {
  return features <= Index{kMaxNarrowColumnCount} * kWarpSize
             ? body.template operator()<kMaxNarrowColumnCount>()
             : body.template operator()<kManyColumns>();
}

// A warp has `groups` groups of `lanes`, both powers of two. Any further lanes repeat their work.
struct WarpShape {
  int lanes;
  int groups;
};

WarpShape warp_shape(Index features, Index batch_size = kWarpSize) {
  const auto power_of_two = [](Index least) {
    return static_cast<int>(
        std::bit_ceil(static_cast<unsigned>(std::min<Index>(least, kWarpSize))));
  };
  const int lanes = power_of_two(divide_up(features, kMaxNarrowColumnCount));
  return {lanes, std::min(kWarpSize / lanes, power_of_two(batch_size))};
}

// As many as the registers of two blocks allow.
template <class T, int kColumns>
constexpr int kRowsInFlight = kColumns == kMaxNarrowColumnCount ? 32 / sizeof(T) : 8 / sizeof(T);

// A lane's part of a model. The last of its values is the bias.
template <class T, int kColumns>
class LinearLane {
 public:
  using Values = T[kColumns + 1];

  __device__ LinearLane(const DeviceRun<T>& run, WarpShape shape, Index model)
      : run_(run),
        // Known shapes let the many columns share one address register.
        shape_(kColumns == kManyColumns ? WarpShape{kWarpSize, 1} : shape),
        features_(static_cast<int>(run.plan.features)),
        part_(lane_index() & (shape_.lanes - 1)),
        group_((lane_index() / shape_.lanes) & (shape_.groups - 1)) {
    load(run.parameters(model), weights_);
  }

  __device__ __forceinline__ void load(const T* from, Values& to) const {
#pragma unroll
    for (int c = 0; c < kColumns; ++c) to[c] = column(c) < features_ ? from[column(c)] : 0;
    to[kColumns] = from[features_];
  }

  __device__ __forceinline__ void store(const Values& from, T* to) const {
    if (lane_index() >= shape_.lanes) return;
#pragma unroll
    for (int c = 0; c < kColumns; ++c) {
      if (column(c) < features_) to[column(c)] = from[c];
    }
    if (part_ == 0) to[features_] = from[kColumns];
  }

  /// Adds the first `count` rows that row_at(i) finds, or kRows for each group if there are more.
  template <int kRows, class RowAt>
  __device__ __forceinline__ void add_rows(int count, bool learn, RowAt row_at) {
    Values values[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) load(row_at(std::min(row(r), count - 1)), values[r]);
    T sums[kRows] = {};
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
#pragma unroll
      for (int c = 0; c < kColumns; ++c) sums[r] += values[r][c] * weights_[c];
    }
    for (int distance = 1; distance < shape_.lanes; distance *= 2) {
#pragma unroll
      for (int r = 0; r < kRows; ++r) sums[r] += __shfl_xor_sync(kAllLanes, sums[r], distance);
    }
    const auto delta = static_cast<T>(run_.plan.huber_delta);
    T loss = 0;
    T slopes[kRows];
    as_constant<Loss::huber>(run_.plan.loss, [&](Loss kind) {
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        const T error = row(r) < count ? sums[r] + weights_[kColumns] - values[r][kColumns] : 0;
        loss += loss_value(kind, delta, error);
        slopes[r] = loss_slope(kind, delta, error);
      }
    });
    loss_ += loss;
    if (!learn) return;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
#pragma unroll
      for (int c = 0; c < kColumns; ++c) gradient_[c] += slopes[r] * values[r][c];
      gradient_[kColumns] += slopes[r];
    }
  }

  /// Adds the gradient and the loss across the groups. Returns the loss, and starts it again.
  __device__ __forceinline__ double total() {
    double loss = loss_;
    loss_ = 0;
    for (int distance = shape_.lanes; distance < shape_.lanes * shape_.groups; distance *= 2) {
#pragma unroll
      for (T& sum : gradient_) sum += __shfl_xor_sync(kAllLanes, sum, distance);
      loss += __shfl_xor_sync(kAllLanes, loss, distance);
    }
    return loss;
  }

  __device__ void store_gradient(T* to) const { store(gradient_, to); }

 protected:
  __device__ __forceinline__ int column(int c) const { return part_ + c * shape_.lanes; }
  __device__ __forceinline__ int row(int r) const { return group_ + r * shape_.groups; }

  const DeviceRun<T>& run_;
  WarpShape shape_;
  int features_;
  int part_;
  int group_;
  Values weights_;
  Values gradient_ = {};
  double loss_ = 0;
};

// Warp 0 takes the steps, with no barrier among them, while the others load its next rows.
template <class T, int kColumns>
class LinearWarp : public LinearLane<T, kColumns> {
  using Lane = LinearLane<T, kColumns>;

 public:
  static constexpr int kFirstLoader = 1;

  __device__ LinearWarp(const DeviceRun<T>& run, WarpShape shape, int stride)
      : Lane(run, shape, blockIdx.x), updater_(run.plan.update), stride_(stride) {
    if (updater_.moments >= 1) Lane::load(run.moments(blockIdx.x), first_);
    if (updater_.moments == 2) Lane::load(run.moments(blockIdx.x) + run.size, second_);
  }

  __device__ static bool leads() { return thread_index() == 0; }

  __device__ __forceinline__ void add(const T* rows, int count, bool learn) {
    constexpr int kRows = kMaxNarrowColumnCount * kMaxNarrowColumnCount / kColumns;
    const auto row_at = [&](int i) { return rows + i * stride_; };
    for (; kRows > 1 && count > this->shape_.groups; count -= kRows * this->shape_.groups) {
      Lane::template add_rows<kRows>(count, learn, row_at);
      rows += kRows * this->shape_.groups * stride_;
    }
    for (; count > 0; count -= this->shape_.groups, rows += this->shape_.groups * stride_) {
      Lane::template add_rows<1>(count, learn, row_at);
    }
  }

  __device__ __forceinline__ void step(T rate, T factor) {
    if (!this->run_.plan.train_biases) this->gradient_[kColumns] = 0;
    typename Lane::Values decay = {};
    if (this->run_.decay != nullptr) Lane::load(this->run_.decay, decay);
    typename Lane::Values gradient;
#pragma unroll
    for (int c = 0; c <= kColumns; ++c) {
      gradient[c] = factor * this->gradient_[c] + decay[c] * this->weights_[c];
      this->gradient_[c] = 0;
    }
    update_all(updater_, rate, gradient, this->weights_, first_, second_);
  }

  __device__ void store(T* to) const {
    if (warp_index() == 0) Lane::store(this->weights_, to);
  }

  __device__ void store_moments(T* to) const {
    if (warp_index() != 0) return;
    if (updater_.moments >= 1) Lane::store(first_, to);
    if (updater_.moments == 2) Lane::store(second_, to + this->run_.size);
  }

 private:
  Updater<T> updater_;
  int stride_;
  typename Lane::Values first_ = {};
  typename Lane::Values second_ = {};
};

template <class T, int kColumns>
__global__ void __launch_bounds__(kFusedThreads, 1)
    resident_linear_kernel(const __grid_constant__ DeviceRun<T> run,
                           const __grid_constant__ StageShape stage, WarpShape shape, Index steps) {
  LinearWarp<T, kColumns> warp(run, shape, stage.stride);
  train_resident(run, stage, steps, warp);
  warp.store_moments(run.moments(blockIdx.x));
}

template <class T, int kColumns>
__global__ void __launch_bounds__(kFusedThreads, sizeof(T) * kColumns <= 64 ? 2 : 1)
    shared_linear_kernel(const __grid_constant__ DeviceRun<T> run, WarpShape shape, Pass pass) {
  constexpr int kRows = kRowsInFlight<T, kColumns>;
  const Index model = blockIdx.y;
  const bool learn = pass == Pass::gradient;
  if (learn && blockIdx.x == 0 && thread_index() == 0) begin_step(run, model);
  if (!run.progress[model].running()) return;

  LinearLane<T, kColumns> lane(run, shape, model);
  const RowRange range = rows_of(pass, run.plan, run.progress[model]);
  const Index warp_rows = Index{kRows} * shape.groups;
  // In bytes, or the compiler adds and then scales a 64-bit index for every load.
  const auto stride = static_cast<unsigned>(run.table_stride * sizeof(T));
  const auto row_after = [&](const T* start, std::size_t rows) {
    return reinterpret_cast<const T*>(reinterpret_cast<const char*>(start) + rows * stride);
  };
  for (Index first = range.first + (Index{blockIdx.x} * kFusedWarps + warp_index()) * warp_rows;
       first < range.end; first += Index{gridDim.x} * kFusedWarps * warp_rows) {
    const int count = static_cast<int>(std::min(warp_rows, range.end - first));
    // Apart, so that no branch comes between the loads of a full batch.
    if (range.shuffled) {
      lane.template add_rows<kRows>(
          count, learn, [&](int i) { return row_after(run.table, range.order(first + i)); });
    } else {
      const T* rows = row_after(run.table, first);
      lane.template add_rows<kRows>(count, learn, [&](unsigned i) { return row_after(rows, i); });
    }
  }

  const int size = static_cast<int>(run.size);
  double* losses = shared_memory<double>();
  T* gradients = reinterpret_cast<T*>(losses + kFusedWarps);
  const double loss = lane.total();
  if (lane_index() == 0) losses[warp_index()] = loss;
  lane.store_gradient(gradients + warp_index() * size);
  __syncthreads();
  const auto sum_warps = [](const auto* values, int step) {
    auto sum = values[0];
    for (int warp = 1, at = step; warp < kFusedWarps; ++warp, at += step) sum += values[at];
    return sum;
  };
  if (thread_index() == 0) *run.loss_sum(model, blockIdx.x) = sum_warps(losses, 1);
  for (int p = thread_index(); learn && p < size; p += kFusedThreads) {
    run.gradient(model, blockIdx.x)[p] = sum_warps(gradients + p, size);
  }
}

}  // namespace

template <class T>
bool LinearDescent<T>::suits_one_warp(const TrainingPlan& plan) {
  // The loaders bound narrow rows, and the warp's own shuffles wide ones.
  return plan.batch_size * std::max(4, warp_shape(plan.features).lanes) <= 4096;
}

template <class T>
cudaError_t LinearDescent<T>::train(const LaunchContext& queue, const DeviceRun<T>& run,
                                    Index steps) {
  const WarpShape shape = warp_shape(run.plan.features, run.plan.batch_size);
  StageShape stage{.rows = kFusedThreads - kWarpSize,
                   .stride = static_cast<int>(odd_multiple(run.size, shape.lanes)),
                   .target_column = static_cast<int>(run.plan.features)};
  while (stage.bytes(sizeof(T)) > queue.shared_bytes) stage.rows /= 2;
  return with_lane_columns(run.plan.features, [&]<int kColumns>() {
    return launch_fused(queue, run.models, stage.bytes(sizeof(T)),
                        resident_linear_kernel<T, kColumns>, run, stage, shape, steps);
  });
}

template <class T>
Index LinearDescent<T>::block_rows(Index features) {
  return Index{kFusedWarps} * warp_shape(features).groups *
         with_lane_columns(features, [&]<int kColumns>() { return kRowsInFlight<T, kColumns>; });
}

template <class T>
cudaError_t LinearDescent<T>::share(const LaunchContext& queue, const DeviceRun<T>& run,
                                    Pass pass) {
  const Launch shape{dim3(run.gradient_shares, run.models), kFusedThreads,
                     kFusedWarps * (sizeof(double) + run.size * sizeof(T)), queue.stream};
  return with_lane_columns(run.plan.features, [&]<int kColumns>() {
    return launch(shape, shared_linear_kernel<T, kColumns>, run, warp_shape(run.plan.features),
                  pass);
  });
}

template struct LinearDescent<float>;
template struct LinearDescent<double>;

}  // namespace warpfit::cuda::training
