#include "cuda/training/blas_network.hpp"

namespace warpfit::cuda::training {
namespace {

Index widest_hidden(const ParameterLayout& layout) {
  Index widest = 0;
  for (const StoredLayer& layer : std::span(layout.layers).subspan(1)) {
    widest = std::max(widest, layer.inputs);
  }
  return widest;
}

}  // namespace

template <class T>
BlasNetwork<T>::BlasNetwork(CublasContext& products, const ParameterLayout& layout,
                            Activation activation, Index rows, bool learns, BumpAllocator& memory)
    : products_(&products), layers_(layout.layers), activation_(activation) {
  for (const StoredLayer& layer : layers_) outputs_.push_back(memory.take<T>(rows * layer.outputs));
  for (T*& deltas : deltas_) deltas = memory.take<T>(learns ? rows * widest_hidden(layout) : 0);
}

template <class T>
Index BlasNetwork<T>::row_values(const ParameterLayout& layout, bool learns) {
  return layout.size - layout.weight_count() + (learns ? 2 * widest_hidden(layout) : 0);
}

template <class T>
Operand<T> BlasNetwork<T>::inputs(std::size_t layer, TableRows<T> rows) const {
  if (layer == 0) return {rows.values, rows.stride};
  return {outputs_[layer - 1], layers_[layer].inputs};
}

template <class T>
LayerValues<T> BlasNetwork<T>::forward(const LaunchContext& queue, const T* parameters,
                                       TableRows<T> rows) const {
  LayerValues<T> outputs{};
  for (std::size_t l = 0; l < layers_.size(); ++l) {
    const StoredLayer& layer = layers_[l];
    outputs = {outputs_[l], rows.count, layer.outputs};
    products_->multiply(inputs(l, rows), {parameters + layer.weights, layer.stride}, outputs.values,
                        rows.count, layer.outputs, layer.inputs);
    const Activation activation = l + 1 < layers_.size() ? activation_ : Activation::identity;
    check(LayerPasses<T>::activate(queue, activation, parameters + layer.biases, outputs),
          "the activation kernel");
  }
  return outputs;
}

template <class T>
void BlasNetwork<T>::backward(const LaunchContext& queue, const T* parameters, TableRows<T> rows,
                              T* gradient, bool started) const {
  Operand<T> deltas{outputs_.back(), layers_.back().outputs};
  for (std::size_t l = layers_.size() - 1;; --l) {
    const StoredLayer& layer = layers_[l];
    const Operand<T> in = inputs(l, rows);
    products_->multiply({in.values, in.stride, true}, deltas, gradient + layer.weights,
                        layer.inputs, layer.outputs, rows.count, started);
    if (l == 0) return;
    const LayerValues<T> below{deltas_[l % 2], rows.count, layer.inputs};
    products_->multiply(deltas, {parameters + layer.weights, layer.stride, true}, below.values,
                        rows.count, layer.inputs, layer.outputs);
    check(LayerPasses<T>::deactivate(queue, activation_, in.values, below,
                                     {gradient + layers_[l - 1].biases, started}),
          "the activation's gradient kernel");
    deltas = {below.values, below.width};
  }
}

template class BlasNetwork<float>;
template class BlasNetwork<double>;

}  // namespace warpfit::cuda::training
