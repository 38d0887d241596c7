// Networks of any size: a matrix product and a small kernel for each layer, each way.
#pragma once

#include "cuda/training/bump_allocator.hpp"
#include "cuda/training/parameter_layout.hpp"
#include "cuda/training/products.hpp"
#include "kernels/training/layer_passes.hpp"

namespace warpfit::cuda::training {

template <class T>
class BlasNetwork {
 public:
  /// The layout is dense. A pass has up to `rows`, and only one that `learns` can go backward.
  BlasNetwork(CublasContext& products, const ParameterLayout& layout, Activation activation,
              Index rows, bool learns, BumpAllocator& memory);

  /// The values that each row of a pass takes, but for its input.
  static Index row_values(const ParameterLayout& layout, bool learns);

  /// Returns the last layer's outputs.
  LayerValues<T> forward(const LaunchContext& queue, const T* parameters, TableRows<T> rows) const;

  /// After `forward`, once the outputs have been replaced by their deltas. Sets or, if `started`,
  /// adds to the whole gradient but for the last biases.
  void backward(const LaunchContext& queue, const T* parameters, TableRows<T> rows, T* gradient,
                bool started) const;

 private:
  Operand<T> inputs(std::size_t layer, TableRows<T> rows) const;

  CublasContext* products_;
  std::vector<StoredLayer> layers_;
  Activation activation_;
  std::vector<T*> outputs_;
  T* deltas_[2] = {};  // The hidden layers take turns.
};

}  // namespace warpfit::cuda::training
