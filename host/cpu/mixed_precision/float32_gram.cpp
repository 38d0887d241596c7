// Products are summed in float32 within a segment of rows, and in float64 across segments.
#include "cpu/mixed_precision/float32_gram.hpp"

#include <array>
#include <cmath>

#include "cpu/mixed_precision/kernels.hpp"
#include "cpu/triangle_tasks.hpp"

namespace warpfit::cpu {
namespace {

/// Wider input is read once for each block of columns.
constexpr Index kFloat32BlockColumns = 768;

/// Packs regions of Z = sqrt(w * weight_scale) [x 1 y].
template <class T>
class PanelPacker {
 public:
  PanelPacker(const MixedPrecisionKernels& kernels, const Dataset& data,
              const DatasetScaling& scaling)
      : kernels_(kernels), data_(data), weight_scale_(scaling.weight_scale) {
    for (const SampledScaling& column : scaling.columns) {
      shifts_.push_back(static_cast<T>(column.shift));
      scales_.push_back(static_cast<T>(column.scale));
    }
  }

  /// `region` starts at a whole strip. The rest of its last strip becomes zero.
  Float32Panel pack(const Region& region, float* values, Index stride) const {
    const auto& [rows, columns] = region;
    const Float32Panel panel{values, rows.count, columns.count, stride};
    const std::array root_weights = compute_root_weights(rows);
    const Index width = kernels_.strip_width;
    const Index packed_count = get_x_columns(columns).count / width * width;
    if (packed_count > 0) {
      kernels_.pack(data_.x, {rows, {columns.first, packed_count}},
                    {&shifts_[columns.first], &scales_[columns.first], root_weights.data()}, panel);
    }
    std::fill(panel.strip(packed_count / width), panel.strip(divide_up(columns.count, width)),
              0.0F);
    for (Index j = packed_count; j < columns.count; ++j) {
      pack_column(columns.first + j, rows, root_weights.data(), panel.strip(j / width) + j % width);
    }
    return panel;
  }

  void add_prefetch_lines(const Region& region, Lookahead& lookahead) const {
    lookahead.add(data_.x, {region.rows, get_x_columns(region.columns)});
    if (region.columns.end() > data_.x.cols)
      lookahead.add(data_.y, {region.rows, {0, data_.y.cols}});
  }

 private:
  Range get_x_columns(Range columns) const {
    return Range{0, data_.x.cols}.take(columns.first, columns.count);
  }

  std::array<float, kFloat32PanelRows> compute_root_weights(Range rows) const {
    std::array<float, kFloat32PanelRows> roots;
    roots.fill(1);
    if (!data_.weighted()) return roots;
    const T* weights = column_start<const T>(data_.weights, 0);
    const Index step = row_step(data_.weights);
    for (Index i = 0; i < rows.count; ++i) {
      const T weight = weights[(rows.first + i) * step];
      // The test keeps a tiny negative weight from underflowing to zero.
      roots[i] = weight < 0 ? NAN : std::sqrt(static_cast<float>(weight * weight_scale_));
    }
    return roots;
  }

  void pack_column(Index column, Range rows, const float* root_weights, float* out) const {
    const Index width = kernels_.strip_width;
    if (column == data_.x.cols) {
      for (Index i = 0; i < rows.count; ++i) out[i * width] = root_weights[i];
      return;
    }
    const Index j = column < data_.x.cols ? column : column - 1;
    const Index step = data_.row_step(j);
    const T* source = data_.column_start<T>(j) + rows.first * step;
    const T shift = shifts_[j];
    const T scale = scales_[j];
    for (Index i = 0; i < rows.count; ++i) {
      out[i * width] = static_cast<float>((source[i * step] - shift) * scale) * root_weights[i];
    }
  }

  const MixedPrecisionKernels& kernels_;
  const Dataset& data_;
  double weight_scale_;
  std::vector<T> shifts_;
  std::vector<T> scales_;
};

template <class T>
void sum_float32_products(CpuContext& cpu_context, const Dataset& data,
                          const DatasetScaling& scaling, const LowerTriangle& out) {
  const MixedPrecisionKernels& kernels = get_mixed_precision_kernels(cpu_context.kernels());
  const PanelPacker<T> packer(kernels, data, scaling);
  const Index strip_width = kernels.strip_width;
  const Index width = block_width(out.order, kFloat32BlockColumns, strip_width);
  const Panel shape = Panel::shaped(kFloat32PanelRows, width);
  const TriangleTasks tasks(shape, data.rows(), out.order, width * (width + 32) / 32);
  // An odd number of lines to a strip spreads the strips over the cache's sets.
  const Index strip_stride = kFloat32PanelRows * strip_width + 2 * kLineValues;
  // A slot holds the sums, the panels and the prefetch list. A double holds two floats.
  const Index panel_offset = round_up(width * width, 2 * kLineValues);
  const Index panel_size = width / strip_width * strip_stride;
  const Index lines_offset = divide_up(panel_offset + tasks.sides() * panel_size, 2);
  const Index line_capacity = 2 * Lookahead::memory_values(shape);
  const auto get_row_length = [&](const TriangleTasks::Task& task, Index i) {
    return task.diagonal() ? i + 1 : task.right.count;
  };

  const auto compute = [&](Index index, double* slot) {
    const TriangleTasks::Task task = tasks[index];
    float* sums = new (slot) float[2 * lines_offset];
    for (Index i = 0; i < round_up(task.left.count, strip_width); ++i) {
      std::fill_n(sums + i * width, round_up(get_row_length(task, i), strip_width), 0.0F);
    }
    const auto pack = [&](const Region& region, Index side) {
      return packer.pack(region, sums + panel_offset + side * panel_size, strip_stride);
    };
    const auto multiply = [&](Range rows, const Float32Panel& left, const Float32Panel& right) {
      const Range next_rows = task.rows.take(rows.end(), shape.rows);
      Lookahead lookahead(slot + lines_offset, line_capacity);
      packer.add_prefetch_lines({next_rows, task.left}, lookahead);
      if (!task.diagonal()) packer.add_prefetch_lines({next_rows, task.right}, lookahead);
      kernels.add_products(left, right, sums, width, lookahead.lines());
    };
    tasks.for_each_panel_pair(task, pack, multiply);
  };
  const auto fold = [&](Index index, double* slot) {
    const TriangleTasks::Task task = tasks[index];
    const float* sums = std::launder(reinterpret_cast<float*>(slot));
    for (Index i = 0; i < task.left.count; ++i) {
      double* total = &out(task.left.first + i, task.right.first);
      const Index length = get_row_length(task, i);
      if (task.first) std::fill_n(total, length, 0.0);
      std::transform(total, total + length, sums + i * width, total, std::plus<double>());
    }
  };
  cpu_context.run(tasks.count(), lines_offset + line_capacity, compute, fold,
                  out.order * out.stride);
}

}  // namespace

ApproximateGram compute_float32_gram(CpuContext& cpu_context, const Dataset& data,
                                     const DatasetScaling& scaling, Scratch& result) {
  const Index order = data.columns() + 1;
  const LowerTriangle out{result.reserve(order * order), order, order};
  with_scalar(data.x.type,
              [&]<class T>(T) { sum_float32_products<T>(cpu_context, data, scaling, out); });
  // A value is rounded by its shift, and again by its weight.
  return {.products = out, .unit_roundoff = 0x1p-23, .min_mean_square = 0x1p-100};
}

}  // namespace warpfit::cpu
