#include "cpu/training/network.hpp"

#include <numeric>

namespace warpfit::cpu {

template <class T>
Network<T>::Network(const StepKernels<T>& kernels, std::span<const Index> widths,
                    Activation activation)
    : kernels_(kernels), layout_(widths, kernels.lanes), activation_(activation) {
  // A small network's chunk stays in cache. A large one's parameters do not, so a longer chunk
  // spreads the cost of reading them.
  constexpr Index kCachedBytes = 256 << 10;
  constexpr Index kMaxChunkValues = 4 << 20;
  const Index row_values = std::reduce(widths.begin() + 1, widths.end(), widths.front());
  const Index wanted = layout_.size() * Index{sizeof(T)} <= kCachedBytes ? 64 : RowList<T>::kLimit;
  chunk_rows_ = std::clamp<Index>(kMaxChunkValues / row_values, 1, wanted);

  for (Index i = 0; i < std::ssize(widths); ++i) {
    const bool last = i + 1 == std::ssize(widths);
    const Index stride = layout_.stride_for(widths[i] + (last ? 0 : 1), kernels.lanes);
    const Index size = round_up(stride * chunk_rows_, layout_.kLine);
    levels_.push_back({stride, gradients_offset_});
    gradients_offset_ += size;
    if (i > 0 && !last) gradients_size_ = std::max(gradients_size_, size);
  }
}

template <class T>
T* Network<T>::forward(const Team& team, const T* parameters, Index rows, T* workspace) const {
  for (Index i = 0; i < std::ssize(layout_.layers()); ++i) {
    const LayerLayout& layer = layout_.layers()[i];
    const Index stride = levels_[i].stride;
    T* inputs = workspace + levels_[i].offset;
    if (i > 0) {
      team.share_values(rows * stride, [&](Range part) {
        kernels_.activate(activation_, inputs + part.first, part.count);
      });
    }
    for (Index row = 0; row < rows; ++row) inputs[row * stride + layer.inputs] = 1;
    multiply(team, {.rows = rows,
                    .columns = layer.outputs,
                    .depth = layer.inputs + 1,
                    .left = {inputs, stride},
                    .right = {parameters + layer.offset, layer.stride},
                    .out = workspace + levels_[i + 1].offset,
                    .out_stride = levels_[i + 1].stride});
  }
  return workspace + levels_.back().offset;
}

template <class T>
void Network<T>::backward(const Team& team, const T* parameters, Index rows, T* workspace,
                          T* gradient, bool add) const {
  Operand<T> slopes{workspace + levels_.back().offset, output_stride()};
  for (Index i = std::ssize(layout_.layers()) - 1;; --i) {
    const LayerLayout& layer = layout_.layers()[i];
    const Index stride = levels_[i].stride;
    const T* inputs = workspace + levels_[i].offset;
    multiply(team, {.rows = layer.inputs + 1,
                    .columns = layer.outputs,
                    .depth = rows,
                    .left = {inputs, stride, true},
                    .right = slopes,
                    .out = gradient + layer.offset,
                    .out_stride = layer.stride,
                    .add = add});
    if (i == 0) return;

    T* earlier = workspace + gradients_offset_ + i % 2 * gradients_size_;
    multiply(team, {.rows = rows,
                    .columns = layer.inputs,
                    .depth = layer.outputs,
                    .left = slopes,
                    .right = {parameters + layer.offset, layer.stride, true},
                    .out = earlier,
                    .out_stride = stride});
    team.share_values(rows * stride, [&](Range part) {
      kernels_.pass_back(activation_, inputs + part.first, earlier + part.first, part.count);
    });
    slopes = {earlier, stride};
  }
}

/// A large product is cut into blocks, for the second-level cache and for the threads.
template <class T>
void Network<T>::multiply(const Team& team, const Product<T>& product) const {
  constexpr Index kBlockRows = 256;
  constexpr Index kBlockColumns = 128;
  constexpr Index kMinSharedTerms = 1 << 20;
  if (product.rows * product.columns * product.depth < kMinSharedTerms) {
    return kernels_.multiply(product);
  }
  const Index down = divide_up(product.rows, kBlockRows);
  const Index across = divide_up(product.columns, kBlockColumns);
  const Index height = divide_up(product.rows, down);
  team.run(down * across, [&](Index task, Index) {
    const Range rows = Range{0, product.rows}.take(task / across * height, height);
    const Range columns =
        Range{0, product.columns}.take(task % across * kBlockColumns, kBlockColumns);
    Product<T> block = product;
    block.rows = rows.count;
    block.columns = columns.count;
    block.left = product.left.from(rows.first, 0);
    block.right = product.right.from(0, columns.first);
    block.out += rows.first * product.out_stride + columns.first;
    kernels_.multiply(block);
  });
}

template class Network<float>;
template class Network<double>;

}  // namespace warpfit::cpu
