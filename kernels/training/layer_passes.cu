#include "kernels/training/layer_passes.hpp"

#include "kernels/training/column_walk.cuh"
#include "kernels/training/run.cuh"

namespace warpfit::cuda::training {
namespace {

template <class T>
struct Gather {
  DeviceRun<T> run;
  Index model;
  Index first;
  LayerValues<T> rows;

  __device__ T load(Index row, Index column) const {
    const RowRange range = rows_of(Pass::gradient, run.plan, run.progress[model]);
    return run.table[range.row(range.first + first + row) * run.table_stride + column];
  }
  __device__ void use(Index row, Index column, T value) const { rows(row, column) = value; }
};

template <class T>
struct Activate {
  Activation activation;
  const T* biases;
  LayerValues<T> sums;

  __device__ T load(Index row, Index column) const { return sums(row, column) + biases[column]; }
  __device__ void use(Index row, Index column, T sum) const {
    sums(row, column) = warpfit::activate(activation, sum);
  }
};

struct SlopeAndLoss {
  double slope;
  double loss;
};

__device__ void add_to(SlopeAndLoss& sum, const SlopeAndLoss& term) {
  sum.slope += term.slope;
  sum.loss += term.loss;
}

template <class T>
struct MeasureLoss {
  using Sum = SlopeAndLoss;

  Loss loss;
  T delta;
  TableRows<T> targets;
  LayerValues<T> outputs;
  ColumnTotals<T> bias_gradient;
  ColumnTotals<double> losses;

  __device__ T load(Index row, Index column) const {
    return outputs(row, column) - targets.values[row * targets.stride + column];
  }
  __device__ void use(Index row, Index column, T error, Sum& sum) const {
    const T slope = loss_slope(loss, delta, error);
    outputs(row, column) = slope;
    add_to(sum, {slope, loss_value(loss, delta, error)});
  }
  __device__ void finish(Index column, Index /*slab*/, Sum sum) const {
    bias_gradient.add(column, sum.slope);
    losses.add(column, sum.loss);
  }
};

template <class T>
struct Deactivate {
  using Sum = double;

  Activation activation;
  LayerValues<const T> outputs;
  LayerValues<T> gradients;
  ColumnTotals<T> bias_gradient;

  __device__ Pack<T, 2> load(Index row, Index column) const {
    return {{outputs(row, column), gradients(row, column)}};
  }
  __device__ void use(Index row, Index column, Pack<T, 2> loaded, Sum& sum) const {
    const T delta = activation_gradient(activation, loaded.values[0], loaded.values[1]);
    gradients(row, column) = delta;
    sum += delta;
  }
  __device__ void finish(Index column, Index /*slab*/, Sum sum) const {
    bias_gradient.add(column, sum);
  }
};

// A block takes one 32-byte sector of every row, so that no other kernel need finish its sums.
template <class T>
WalkShape whole_columns(const LayerValues<T>& values) {
  return WalkShape::of(values.rows, values.width, 32 / sizeof(T), WalkShape::kMaxThreadCount, 1);
}

}  // namespace

template <class T>
cudaError_t LayerPasses<T>::gather(const LaunchContext& queue, const DeviceRun<T>& run, Index model,
                                   Index first, LayerValues<T> rows) {
  return walk(queue, WalkShape::of(rows.rows, rows.width), Gather<T>{run, model, first, rows});
}

template <class T>
cudaError_t LayerPasses<T>::activate(const LaunchContext& queue, Activation activation,
                                     const T* biases, LayerValues<T> sums) {
  return walk(queue, WalkShape::of(sums.rows, sums.width), Activate<T>{activation, biases, sums});
}

template <class T>
cudaError_t LayerPasses<T>::measure_loss(const LaunchContext& queue, const TrainingPlan& plan,
                                         TableRows<T> rows, LayerValues<T> outputs,
                                         ColumnTotals<T> bias_gradient,
                                         ColumnTotals<double> losses) {
  rows.values += plan.features;
  return walk(queue, whole_columns(outputs),
              MeasureLoss<T>{plan.loss, static_cast<T>(plan.huber_delta), rows, outputs,
                             bias_gradient, losses});
}

template <class T>
cudaError_t LayerPasses<T>::deactivate(const LaunchContext& queue, Activation activation,
                                       const T* outputs, LayerValues<T> gradients,
                                       ColumnTotals<T> bias_gradient) {
  const LayerValues<const T> forward{outputs, gradients.rows, gradients.width};
  return walk(queue, whole_columns(gradients),
              Deactivate<T>{activation, forward, gradients, bias_gradient});
}

template struct LayerPasses<float>;
template struct LayerPasses<double>;

}  // namespace warpfit::cuda::training
