// One kernel for the passes that take a matrix value by value. A thread keeps to one column, and a
// block spans neighbouring columns, so that its accesses are coalesced. An Operation has:
//
//   load(row, column)                reads; several of these are in flight
//   use(row, column, loaded)         writes; or, if it has a type Sum:
//   use(row, column, loaded, sum)    also adds to the column's sum
//   finish(column, slab, sum)        takes that sum over one block's rows
#pragma once

#include "kernels/common/sums.cuh"

namespace warpfit::cuda::training {

template <class Operation>
concept Summing = requires { typename Operation::Sum; };

struct WalkShape {
  static constexpr int kInFlight = 4;
  static constexpr int kMaxThreadCount = 1024;

  Index rows;
  Index columns;
  int across;  ///< The columns of a block.
  int layers;  ///< Its threads in each column.
  unsigned slabs;

  /// Blocks of at most `max_across` columns and `max_threads`, and no more than the rows need.
  static WalkShape of(Index rows, Index columns, Index max_across, Index max_threads,
                      Index max_slabs) {
    const Index across = std::min(columns, max_across);
    const Index layers = std::min(max_threads / across, divide_up(rows, kInFlight));
    return {rows, columns, static_cast<int>(across), static_cast<int>(layers),
            static_cast<unsigned>(std::min(divide_up(rows, layers * kInFlight), max_slabs))};
  }

  static WalkShape of(Index rows, Index columns, Index max_slabs = 65535) {
    return of(rows, columns, kWarpSize, 256, max_slabs);
  }
};

template <class Operation, class Use>
__device__ __forceinline__ void walk_down(const WalkShape& shape, const Operation& operation,
                                          Index column, Use use) {
  constexpr int kInFlight = WalkShape::kInFlight;
  const Index block_rows = Index{shape.layers} * kInFlight;
  for (Index first = blockIdx.y * block_rows + thread_index() / shape.across;
       column < shape.columns && first < shape.rows; first += gridDim.y * block_rows) {
    decltype(operation.load(0, 0)) loaded[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Index row = first + Index{i} * shape.layers;
      if (row < shape.rows) loaded[i] = operation.load(row, column);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const Index row = first + Index{i} * shape.layers;
      if (row < shape.rows) use(row, loaded[i]);
    }
  }
}

template <class Operation>
__global__ void __launch_bounds__(WalkShape::kMaxThreadCount, 1)
    walk_kernel(const WalkShape shape, const __grid_constant__ Operation operation) {
  const Index column = Index{blockIdx.x} * shape.across + thread_index() % shape.across;
  if constexpr (Summing<Operation>) {
    typename Operation::Sum sum{};
    walk_down(shape, operation, column,
              [&](Index row, auto loaded) { operation.use(row, column, loaded, sum); });
    sum = sum_layers(sum, shape.across, shape.layers, shared_memory<decltype(sum)>());
    if (thread_index() < shape.across && column < shape.columns) {
      operation.finish(column, blockIdx.y, sum);
    }
  } else {
    walk_down(shape, operation, column,
              [&](Index row, auto loaded) { operation.use(row, column, loaded); });
  }
}

template <class Operation>
cudaError_t walk(const LaunchContext& queue, const WalkShape& shape, const Operation& operation) {
  const unsigned threads = shape.across * shape.layers;
  std::size_t shared_bytes = 0;
  if constexpr (Summing<Operation>) shared_bytes = threads * sizeof(typename Operation::Sum);
  const dim3 grid(divide_up(shape.columns, shape.across), shape.slabs);
  return launch({grid, threads, shared_bytes, queue.stream}, walk_kernel<Operation>, shape,
                operation);
}

}  // namespace warpfit::cuda::training
