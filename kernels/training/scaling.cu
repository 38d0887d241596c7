#include "kernels/training/scaling.hpp"

#include "kernels/training/column_walk.cuh"

namespace warpfit::cuda::training {
namespace {

// These passes are bound by memory, so the types are run-time values.

__device__ double read(const DenseRows& rows, Index row, Index column) {
  const Index at = row * rows.columns + column;
  if (rows.type == ScalarType::float32) return static_cast<const float*>(rows.values)[at];
  return static_cast<const double*>(rows.values)[at];
}

__device__ double read(const ScaledData& from, Index position, Index column) {
  const Index row = from.list != nullptr ? from.list[position] : position;
  const int j = static_cast<int>(column);
  if (from.data.type == ScalarType::float32) return *from.data.column<float>(j).at(row);
  return *from.data.column<double>(j).at(row);
}

__device__ double scale(const ScaledData& from, Index column, double raw) {
  return scale_value(raw, from.offsets[column], from.factors[column]);
}

struct MergedSums : ColumnSums {};

__device__ void add_to(MergedSums& sums, const MergedSums& term) { merge(sums, term); }

struct SumColumns {
  using Sum = MergedSums;

  ScaledData from;
  ColumnSums* sums;

  __device__ double load(Index row, Index column) const { return read(from, row, column); }
  __device__ void use(Index /*row*/, Index column, double raw, Sum& sum) const {
    const double value = scale(from, column, raw);
    merge(sum, {value, value * value, value, value});
  }
  __device__ void finish(Index column, Index slab, const Sum& sum) const {
    sums[slab * from.data.columns() + column] = sum;
  }
};

struct ScaleRows {
  ScaledData from;
  DenseRows to;

  __device__ double load(Index row, Index column) const { return read(from, row, column); }
  __device__ void use(Index row, Index column, double raw) const {
    const Index at = row * to.columns + column;
    if (to.type == ScalarType::float32) {
      static_cast<float*>(to.values)[at] = static_cast<float>(scale(from, column, raw));
    } else {
      static_cast<double*>(to.values)[at] = scale(from, column, raw);
    }
  }
};

struct UnscaleOutputs {
  DenseRows outputs;
  ScaledData to;

  __device__ double load(Index row, Index target) const { return read(outputs, row, target); }
  __device__ void use(Index row, Index target, double output) const {
    const Index column = to.data.x.cols + target;
    const double raw = unscale_value(output, to.offsets[column], to.factors[column]);
    if (to.data.type == ScalarType::float32) {
      *to.data.y.column<float>(static_cast<int>(target)).at(row) = static_cast<float>(raw);
    } else {
      *to.data.y.column<double>(static_cast<int>(target)).at(row) = raw;
    }
  }
};

struct OutputErrors {
  using Sum = double;

  DenseRows outputs;
  ScaledData data;
  double* sums;

  __device__ double load(Index row, Index target) const {
    const Index column = data.data.x.cols + target;
    return scale(data, column, read(data, row, column)) - read(outputs, row, target);
  }
  __device__ static void use(Index /*row*/, Index /*target*/, double error, Sum& sum) {
    sum += error * error;
  }
  __device__ void finish(Index target, Index slab, Sum sum) const {
    sums[slab * outputs.columns + target] += sum;
  }
};

WalkShape in_slabs(const LaunchContext& queue, Index rows, Index columns) {
  return WalkShape::of(rows, columns, slab_count(queue, columns));
}

}  // namespace

Index slab_count(const LaunchContext& queue, Index columns) {
  return divide_up(Index{4} * queue.multiprocessors, divide_up(columns, kWarpSize));
}

cudaError_t sum_columns(const LaunchContext& queue, const ScaledData& from, ColumnSums* sums) {
  return walk(queue, in_slabs(queue, from.data.rows, from.data.columns()), SumColumns{from, sums});
}

cudaError_t scale_rows(const LaunchContext& queue, const ScaledData& from, DenseRows to) {
  return walk(queue, WalkShape::of(from.data.rows, to.columns), ScaleRows{from, to});
}

cudaError_t unscale_outputs(const LaunchContext& queue, DenseRows outputs, const ScaledData& to) {
  return walk(queue, WalkShape::of(to.data.rows, outputs.columns), UnscaleOutputs{outputs, to});
}

cudaError_t add_output_errors(const LaunchContext& queue, DenseRows outputs, const ScaledData& data,
                              double* sums) {
  return walk(queue, in_slabs(queue, data.data.rows, outputs.columns),
              OutputErrors{outputs, data, sums});
}

}  // namespace warpfit::cuda::training
