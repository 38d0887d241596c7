// What comes between the matrix products of a network that cuBLAS runs.
#pragma once

#include "kernels/training/run.hpp"

namespace warpfit::cuda::training {

/// A layer's values for some rows: dense and row-major.
template <class T>
struct LayerValues {
  T* values;
  Index rows;
  Index width;

  WARPFIT_HOST_DEVICE T& operator()(Index row, Index column) const {
    return values[row * width + column];
  }
};

/// Rows of [x y].
template <class T>
struct TableRows {
  const T* values;
  Index stride;
  Index count;
};

/// A sum for each column, which starts or goes on.
template <class T>
struct ColumnTotals {
  T* values;
  bool started;

  WARPFIT_HOST_DEVICE void add(Index column, double term) const {
    values[column] = static_cast<T>(started ? values[column] + term : term);
  }
};

template <class T>
struct LayerPasses {
  /// Copies the rows of a model's next batch, from its `first`, to `rows`.
  static cudaError_t gather(const LaunchContext& queue, const DeviceRun<T>& run, Index model,
                            Index first, LayerValues<T> rows);

  /// sums = activate(sums + biases).
  static cudaError_t activate(const LaunchContext& queue, Activation activation, const T* biases,
                              LayerValues<T> sums);

  /// Replaces the last layer's outputs by its deltas, and adds those and the losses by column.
  static cudaError_t measure_loss(const LaunchContext& queue, const TrainingPlan& plan,
                                  TableRows<T> rows, LayerValues<T> outputs,
                                  ColumnTotals<T> bias_gradient, ColumnTotals<double> losses);

  /// Takes gradients back through the activation that gave `outputs`, and adds them by column.
  static cudaError_t deactivate(const LaunchContext& queue, Activation activation, const T* outputs,
                                LayerValues<T> gradients, ColumnTotals<T> bias_gradient);
};

}  // namespace warpfit::cuda::training
