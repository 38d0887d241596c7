#include "kernels/rows/column_passes.hpp"

#include <cmath>

#include "kernels/common/sums.cuh"
#include "math/shift.hpp"

namespace warpfit::cuda {
namespace {

constexpr int kThreads = 256;

// A thread keeps to one column. A block spans `across` columns, so that its reads are coalesced.
struct Walk {
  int columns;
  int across;

  __device__ int column() const {
    return static_cast<int>(blockIdx.y) * across + thread_index() % across;
  }
  __device__ bool idle() const {
    return column() >= columns || thread_index() >= kThreads / across * across;
  }

  // Calls visit(row, value) down the thread's share of a column, with several loads in flight.
  template <class T, class Visit>
  __device__ void down(Column<const T> source, Index rows, Visit visit) const {
    constexpr int kInFlight = 8;
    const Index layers = kThreads / across;
    for (Index first = blockIdx.x * layers * kInFlight + thread_index() / across; first < rows;
         first += gridDim.x * layers * kInFlight) {
      T values[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        values[i] = load_input(source.at(std::min(first + i * layers, rows - 1)));
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * layers < rows) visit(first + i * layers, double{values[i]});
      }
    }
  }
};

template <class... Parameters, class... Arguments>
cudaError_t launch_walk(const LaunchContext& queue, const DeviceData& data, int columns,
                        void (*kernel)(DeviceData, Walk, Parameters...), Arguments... arguments) {
  const auto spans = static_cast<unsigned>(data.by_rows() ? divide_up(columns, kThreads) : columns);
  const Walk walk{columns, static_cast<int>(divide_up(columns, spans))};
  const unsigned slabs = resident_blocks(queue, 8, data.rows, 8 * kThreads / walk.across, spans);
  return launch({{slabs, spans}, kThreads, 0, queue.stream}, kernel, data, walk, arguments...);
}

// One if the data has no weights, and NaN for a row that is dropped.
template <class T>
__device__ double row_weight(const DeviceData& data, RowMask dropped, Index row) {
  if (dropped.has(row)) return NAN;
  return data.weights.cols == 0 ? 1 : load_input(data.weights.column<const T>(0).at(row));
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    shift_kernel(const DeviceData data, double* shift, double* copy) {
  const int j = static_cast<int>(blockIdx.x) * kThreads + thread_index();
  if (j >= data.columns()) return;
  const Column<const T> column = data.column<T>(j);
  shift[j] = copy[j] = column_shift(data.rows, [&](Index row) {
    return row_weight<T>(data, {}, row) > 0 ? *column.at(row) : T{NAN};
  });
}

// Integer atomics, which repeat exactly. As signed integers, the bits of positive values are in
// order, and above those of negative ones. As unsigned integers, the bits of negative values are
// in reverse order, and above those of positive ones.
using Bits = unsigned long long;

__device__ void atomic_lower(double& lowest, double value) {
  const long long bits = __double_as_longlong(value);
  if (bits >= 0) {
    atomicMin(reinterpret_cast<long long*>(&lowest), bits);
  } else {
    atomicMax(reinterpret_cast<Bits*>(&lowest), Bits(bits));
  }
}

__device__ void atomic_raise(double& highest, double value) {
  const long long bits = __double_as_longlong(value);
  if (bits >= 0) {
    atomicMax(reinterpret_cast<long long*>(&highest), bits);
  } else {
    atomicMin(reinterpret_cast<Bits*>(&highest), Bits(bits));
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    scan_kernel(const DeviceData data, const Walk walk, Index first_row, const RowMask dropped,
                ColumnScan* scans) {
  if (walk.idle()) return;
  ColumnScan mine;
  walk.down(data.column<T>(walk.column()), data.rows, [&](Index row, double value) {
    if (std::isnan(value)) {
      mine.first_nan = std::min(mine.first_nan, first_row + row);
    } else if (std::isinf(value)) {
      mine.first_infinity = std::min(mine.first_infinity, first_row + row);
    } else if (row_weight<T>(data, dropped, row) > 0) {
      mine.lowest = std::min(mine.lowest, value);
      mine.highest = std::max(mine.highest, value);
      if (value != 0) mine.least = std::min(mine.least, std::abs(value));
    }
  });
  ColumnScan& scan = scans[walk.column()];
  atomic_lower(scan.lowest, mine.lowest);
  atomic_raise(scan.highest, mine.highest);
  atomic_lower(scan.least, mine.least);
  atomicMin(reinterpret_cast<Bits*>(&scan.first_nan), Bits(mine.first_nan));
  atomicMin(reinterpret_cast<Bits*>(&scan.first_infinity), Bits(mine.first_infinity));
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    mark_kernel(const DeviceData data, const Walk walk, const RowMask marks) {
  if (walk.idle()) return;
  walk.down(data.column<T>(walk.column()), data.rows, [&](Index row, double value) {
    if (std::isnan(value)) atomicOr(marks.word(row), RowMask::bit(row));
  });
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    weight_scan_kernel(const DeviceData data, Index first_row, const RowMask dropped,
                       WeightScan* scans, double* sqrt_weights) {
  WeightScan mine;
  constexpr int kInFlight = 8;
  const Index stride = Index{gridDim.x} * kThreads;
  for (Index first = Index{blockIdx.x} * kThreads + thread_index(); first < data.rows;
       first += stride * kInFlight) {
    double weights[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      weights[i] = row_weight<T>(data, dropped, std::min(first + i * stride, data.rows - 1));
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Index row = first + i * stride;
      if (row >= data.rows) break;
      mine.add(first_row + row, weights[i]);
      if (sqrt_weights != nullptr) sqrt_weights[row] = weights[i] > 0 ? std::sqrt(weights[i]) : 0;
    }
  }
  mine = sum_layers(mine, 1, kThreads, shared_memory<WeightScan>());
  if (thread_index() == 0) scans[blockIdx.x].add(mine);
}

template <class T, class Value>
__global__ void __launch_bounds__(kThreads)
    stage_kernel(const DeviceData data, const Walk walk, const DeviceTerms terms,
                 const RowMask dropped, const TermTile<Value> tile) {
  if (walk.idle()) return;
  const int j = walk.column();
  ScaledTerm term = terms.list[j];
  // The column of ones walks beside column 0.
  const bool ones = term.term.column == data.columns();
  if (terms.shifts != nullptr && !ones) {
    term.shift = raise_to(terms.shifts[term.term.column] * term.scale, term.term.power).high;
  }
  walk.down(data.column<T>(ones ? 0 : term.term.column), data.rows, [&](Index row, double read) {
    const double value = ones ? 1 : read;
    const double weight = row_weight<T>(data, dropped, row) * terms.weight_scale;
    const DoubleDouble root = weight == 1 ? DoubleDouble{1} : weight_root(weight);
    const DoubleDouble power = raise_to(value * term.scale, term.term.power);
    if (root.high == 0) {
      tile.at(row, j) = Value{get_unused_row_entry(value, dropped.words != nullptr)};
    } else if constexpr (std::is_same_v<Value, double>) {
      tile.at(row, j) = compute_entry_f64(power, term.shift, root.high);
    } else {
      tile.at(row, j) = compute_entry_double_double(power, term.shift, root);
    }
  });
}

}  // namespace

cudaError_t pick_shifts(const LaunchContext& queue, const DeviceData& data, double* shift,
                        double* copy) {
  const auto blocks = static_cast<unsigned>(divide_up(data.columns(), kThreads));
  return with_scalar(data.type, [&]<class T>(T) {
    return launch({blocks, kThreads, 0, queue.stream}, shift_kernel<T>, data, shift, copy);
  });
}

cudaError_t scan_columns(const LaunchContext& queue, const DeviceData& data, Index first_row,
                         RowMask dropped, ColumnScan* scans) {
  return with_scalar(data.type, [&]<class T>(T) {
    return launch_walk(queue, data, data.columns(), scan_kernel<T>, first_row, dropped, scans);
  });
}

cudaError_t mark_missing_rows(const LaunchContext& queue, const DeviceData& data, RowMask marks) {
  return with_scalar(data.type, [&]<class T>(T) {
    return launch_walk(queue, data, data.columns(), mark_kernel<T>, marks);
  });
}

Index weight_scan_count(const LaunchContext& queue) { return Index{queue.multiprocessors} * 4; }

cudaError_t scan_weights(const LaunchContext& queue, const DeviceData& data, Index first_row,
                         RowMask dropped, WeightScan* scans, double* sqrt_weights) {
  const auto blocks =
      static_cast<unsigned>(std::min(divide_up(data.rows, kThreads), weight_scan_count(queue)));
  return with_scalar(data.type, [&]<class T>(T) {
    return launch({blocks, kThreads, kThreads * sizeof(WeightScan), queue.stream},
                  weight_scan_kernel<T>, data, first_row, dropped, scans, sqrt_weights);
  });
}

template <class Value>
cudaError_t stage_terms(const LaunchContext& queue, const DeviceData& data,
                        const DeviceTerms& terms, RowMask dropped, const TermTile<Value>& tile) {
  return with_scalar(data.type, [&]<class T>(T) {
    return launch_walk(queue, data, tile.order, stage_kernel<T, Value>, terms, dropped, tile);
  });
}

template cudaError_t stage_terms(const LaunchContext&, const DeviceData&, const DeviceTerms&,
                                 RowMask, const TermTile<double>&);
template cudaError_t stage_terms(const LaunchContext&, const DeviceData&, const DeviceTerms&,
                                 RowMask, const TermTile<DoubleDouble>&);

}  // namespace warpfit::cuda
