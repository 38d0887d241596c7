// Linear predictions, and their squared errors. Bytes: x once, and the output or y once.
#include "kernels/rows/predict.hpp"

#include "base/views.hpp"
#include "kernels/common/sums.cuh"

namespace warpfit::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / kWarpSize;
constexpr int kErrorBlocksPerMultiprocessor = 12;

// kLanes lanes share a row, so that reads are coalesced. A thread has kRows rows of kColumns
// columns in flight, and uses each value for kTargets targets.
template <int kLanesIn, int kRowsIn, int kColumnsIn, int kTargetsIn>
struct Shape {
  static constexpr int kLanes = kLanesIn;
  static constexpr int kRows = kRowsIn;
  static constexpr int kColumns = kColumnsIn;
  static constexpr int kTargets = kTargetsIn;
  static constexpr int kRowsAcross = kWarpSize / kLanes;
  static constexpr Index kWarpRows = Index{kRowsAcross} * kRows;
};

// Adds values[0 .. kCount) across the kLanes lanes of a row. Each exchange halves what a lane
// holds, so it ends with kCount / kLanes totals, or one. Returns the index of its first.
template <int kLanes, int kCount>
__device__ __forceinline__ int add_across_lanes(double* values) {
  if constexpr (kLanes == 1) {
    return 0;
  } else if constexpr (kCount == 1) {
    values[0] += __shfl_xor_sync(kAllLanes, values[0], kLanes / 2);
    return add_across_lanes<kLanes / 2, 1>(values);
  } else {
    constexpr int kHalf = kCount / 2;
    const bool upper = (lane_index() & kLanes / 2) != 0;
#pragma unroll
    for (int i = 0; i < kHalf; ++i) {
      const double sent = upper ? values[i] : values[i + kHalf];
      const double kept = upper ? values[i + kHalf] : values[i];
      values[i] = kept + __shfl_xor_sync(kAllLanes, sent, kLanes / 2);
    }
    return (upper ? kHalf : 0) + add_across_lanes<kLanes / 2, kHalf>(values);
  }
}

// sums[t][r] += this lane's share of row r times the coefficients of target t.
template <class T, class Shape, bool kWhole>
__device__ __forceinline__ void add_products(const DeviceData& data, Index row,
                                             const double* const (&weights)[Shape::kTargets],
                                             double (&sums)[Shape::kTargets][Shape::kRows]) {
  for (int first = lane_index() % Shape::kLanes; first < data.x.cols;
       first += Shape::kLanes * Shape::kColumns) {
    T values[Shape::kColumns][Shape::kRows];
#pragma unroll
    for (int c = 0; c < Shape::kColumns; ++c) {
      const int j = first + c * Shape::kLanes;
      const T* address = data.x.column<const T>(j < data.x.cols ? j : 0).at(row);
#pragma unroll
      for (int r = 0; r < Shape::kRows; ++r, address += data.x.row_step * Shape::kRowsAcross) {
        const bool present =
            j < data.x.cols && (kWhole || row + Index{r} * Shape::kRowsAcross < data.rows);
        values[c][r] = present ? load_input(address) : T{0};
      }
    }
#pragma unroll
    for (int c = 0; c < Shape::kColumns; ++c) {
      const int j = first + c * Shape::kLanes;
#pragma unroll
      for (int t = 0; t < Shape::kTargets; ++t) {
        const double weight = j < data.x.cols ? weights[t][j] : 0;
#pragma unroll
        for (int r = 0; r < Shape::kRows; ++r) sums[t][r] += values[c][r] * weight;
      }
    }
  }
}

// Writes a prediction to y or, given `errors`, adds up its weighted squared difference from it.
template <class T>
__device__ __forceinline__ void deliver(double prediction, const DeviceData& data, Index row,
                                        const DeviceModel& model, int target, const double* errors,
                                        double& squares) {
  T* y = data.y.column<T>(target).at(row);
  if (errors == nullptr) {
    *y = static_cast<T>(prediction);
    return;
  }
  const double error = (*y - prediction) * model.error_scales[target];
  const double weight = data.weights.cols == 0 ? 1 : *data.weights.column<const T>(0).at(row);
  squares += weight * error * error;
}

// Adds the block's sum to its own among a target's partials.
__device__ void add_block_sum(double value, double* partials) {
  const double sum = sum_layers(value, 1, kThreads, shared_memory<double>());
  if (thread_index() == 0) partials[blockIdx.y] += sum;
}

// Blocks along x take the targets, so that those which read the same rows run together.
template <class T, class Shape>
__global__ void __launch_bounds__(kThreads, Shape::kTargets == 1 ? 3 : 2)
    predict_kernel(const DeviceData data, const DeviceModel model, double* errors,
                   Index error_stride) {
  constexpr int kTotals = std::max(1, Shape::kRows / Shape::kLanes);
  constexpr int kLanesPerTotal = std::max(1, Shape::kLanes / Shape::kRows);
  const int first_target = static_cast<int>(blockIdx.x) * Shape::kTargets;
  const double* weights[Shape::kTargets];
#pragma unroll
  for (int t = 0; t < Shape::kTargets; ++t) {
    weights[t] =
        model.coefficients + Index{std::min(first_target + t, data.y.cols - 1)} * data.x.cols;
  }

  double squares[Shape::kTargets] = {};
  for (Index first = (Index{blockIdx.y} * kWarps + warp_index()) * Shape::kWarpRows;
       first < data.rows; first += Index{gridDim.y} * kWarps * Shape::kWarpRows) {
    const Index first_row = first + lane_index() / Shape::kLanes;
    double sums[Shape::kTargets][Shape::kRows] = {};
    if (first + Shape::kWarpRows <= data.rows) {
      add_products<T, Shape, true>(data, first_row, weights, sums);
    } else {
      add_products<T, Shape, false>(data, first_row, weights, sums);
    }
#pragma unroll
    for (int t = 0; t < Shape::kTargets; ++t) {
      const int mine = add_across_lanes<Shape::kLanes, Shape::kRows>(sums[t]);
      if (first_target + t >= data.y.cols || lane_index() % kLanesPerTotal != 0) continue;
      const double intercept = model.intercepts[first_target + t];
#pragma unroll
      for (int r = 0; r < kTotals; ++r) {
        const Index row = first_row + Index{mine + r} * Shape::kRowsAcross;
        if (row >= data.rows) continue;
        deliver<T>(sums[t][r] + intercept, data, row, model, first_target + t, errors, squares[t]);
      }
    }
  }

  if (errors == nullptr) return;
#pragma unroll
  for (int t = 0; t < Shape::kTargets; ++t) {
    if (first_target + t >= data.y.cols) break;
    add_block_sum(squares[t], errors + (first_target + t) * error_stride);
  }
}

// The same for a model with powers, by Horner's rule: a thread for each row and target.
template <class T>
__global__ void __launch_bounds__(kThreads)
    polynomial_kernel(const DeviceData data, const DeviceModel model, double* errors,
                      Index error_stride) {
  const int target = static_cast<int>(blockIdx.x);
  double squares = 0;
  for (Index row = Index{blockIdx.y} * kThreads + thread_index(); row < data.rows;
       row += Index{gridDim.y} * kThreads) {
    const double* coefficients = model.coefficients + target * model.terms;
    double prediction = model.intercepts[target];
    for (int j = 0; j < data.x.cols; coefficients += model.degrees[j++]) {
      const double x = load_input(data.x.column<const T>(j).at(row));
      double sum = 0;
      for (Index k = model.degrees[j] - 1; k >= 0; --k) sum = (sum + coefficients[k]) * x;
      prediction += sum;
    }
    deliver<T>(prediction, data, row, model, target, errors, squares);
  }
  if (errors != nullptr) add_block_sum(squares, errors + target * error_stride);
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    add_weights_kernel(const DeviceData data, double* partials) {
  const Column<const T> weights = data.weights.column<const T>(0);
  double sum = 0;
#pragma unroll 4
  for (Index row = Index{blockIdx.y} * kThreads + thread_index(); row < data.rows;
       row += Index{gridDim.y} * kThreads) {
    const double weight = *weights.at(row);
    sum += weight < 0 ? NAN : weight;
  }
  add_block_sum(sum, partials);
}

// A block takes that many rows and targets at a time.
template <class Kernel>
cudaError_t launch_rows(const LaunchContext& queue, const DeviceModel& model,
                        const DeviceData& data, double* errors, Kernel kernel, Index rows,
                        Index targets) {
  const auto groups = static_cast<unsigned>(divide_up(data.y.cols, targets));
  // Many short blocks end more evenly than a few long ones.
  constexpr Index kMaxSlabs = 65535;
  const auto slabs = static_cast<unsigned>(
      std::min(divide_up(data.rows, rows), errors == nullptr ? kMaxSlabs : error_partials(queue)));
  return launch(
      {{groups, slabs}, kThreads, errors == nullptr ? 0 : kThreads * sizeof(double), queue.stream},
      kernel, data, model, errors, error_partials(queue));
}

template <class T>
cudaError_t launch_for_type(const LaunchContext& queue, const DeviceModel& model,
                            const DeviceData& data, double* errors) {
  constexpr int kWiden = sizeof(T) == 4 ? 2 : 1;
  const auto run = [&]<class Shape>(Shape) {
    return launch_rows(queue, model, data, errors, predict_kernel<T, Shape>,
                       kWarps * Shape::kWarpRows, Shape::kTargets);
  };
  if (model.degrees != nullptr) {
    return launch_rows(queue, model, data, errors, polynomial_kernel<T>, kThreads, 1);
  }
  const bool lane_for_each_row = !data.by_rows() || data.x.cols < (sizeof(T) == 4 ? 14 : 8);
  if (data.y.cols > 1)
    return lane_for_each_row ? run(Shape<1, 4, 4, 4>{}) : run(Shape<8, 4, 4, 4>{});
  if (data.x.cols < 3) return run(Shape<1, 8 * kWiden, 1, 1>{});
  if (lane_for_each_row) return run(Shape<1, 4, 4, 1>{});
  if (data.x.cols < 24 * kWiden) return run(Shape<8, 8, 2, 1>{});
  return data.x.cols < 128 ? run(Shape<32, 8, kWiden, 1>{}) : run(Shape<32, 4, 4, 1>{});
}

}  // namespace

Index error_partials(const LaunchContext& queue) {
  return Index{queue.multiprocessors} * kErrorBlocksPerMultiprocessor;
}

cudaError_t add_squared_errors(const LaunchContext& queue, const DeviceModel& model,
                               const DeviceData& data, double* partials) {
  return with_scalar(data.type,
                     [&]<class T>(T) { return launch_for_type<T>(queue, model, data, partials); });
}

cudaError_t add_weights(const LaunchContext& queue, const DeviceData& data, double* partials) {
  const auto block_count =
      static_cast<unsigned>(std::min(divide_up(data.rows, kThreads), error_partials(queue)));
  return with_scalar(data.type, [&]<class T>(T) {
    return launch({{1, block_count}, kThreads, kThreads * sizeof(double), queue.stream},
                  add_weights_kernel<T>, data, partials);
  });
}

cudaError_t predict(const LaunchContext& queue, const DeviceModel& model, const DeviceData& data) {
  return add_squared_errors(queue, model, data, nullptr);
}

}  // namespace warpfit::cuda
