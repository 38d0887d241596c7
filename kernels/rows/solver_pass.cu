// The passes of the iterative fits: see math/solver_passes/workspace.hpp.
#include "kernels/rows/solver_pass.hpp"

#include "kernels/common/sums.cuh"

namespace warpfit::cuda {
namespace {

constexpr int kPassThreads = 256;
constexpr int kPassWarps = kPassThreads / kWarpSize;
constexpr int kPassBlocksPerMultiprocessor = 3;

__device__ double reduce_warp(bool is_maximum, double total) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    total = add_to_total(is_maximum, total, __shfl_xor_sync(kAllLanes, total, distance));
  }
  return total;
}

template <int kCount>
__device__ __forceinline__ void compute_predictors(const double* vectors, WorkspaceRow& row) {
  constexpr int kColumnsInFlight = 12;
  const auto rank = static_cast<int>(row.workspace.rank);
  for (int first = 0; kCount > 0 && first < rank; first += kColumnsInFlight) {
    double z[kColumnsInFlight];
#pragma unroll
    for (int i = 0; i < kColumnsInFlight; ++i) {
      z[i] = first + i < rank ? load_input(row.workspace.columns[first + i] + row.index) : 0;
    }
#pragma unroll
    for (int i = 0; i < kColumnsInFlight * kCount; ++i) {
      const int k = i / kColumnsInFlight;
      const int j = first + i % kColumnsInFlight;
      if (j < rank) row.predictors[k] += vectors[k * rank + j] * z[i % kColumnsInFlight];
    }
  }
}

// A warp takes a column of the strip at `first_row`, which is still in cache, and adds its products
// with each gradient's `factors` to the block's `gradients`.
template <int kCount>
__device__ __forceinline__ void add_gradients(const SolverWorkspace& workspace, Index first_row,
                                              const double* factors, double* gradients) {
  const bool is_first_strip = first_row < Index{gridDim.x} * kPassThreads;
  const int lane = lane_index();
  for (Index j = warp_index(); j < workspace.rank; j += kPassWarps) {
    const Index entry = lane * workspace.rank + j;
    double total = lane < kCount && !is_first_strip ? gradients[entry] : 0;
    double z[kPassWarps];
#pragma unroll
    for (int i = 0; i < kPassWarps; ++i) {
      const Index row = first_row + (i * kWarpSize + lane);
      z[i] = row < workspace.rows ? load_input(workspace.columns[j] + row) : 0;
    }
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      double sum = 0;
#pragma unroll
      for (int i = 0; i < kPassWarps; ++i)
        sum += factors[k * kPassThreads + i * kWarpSize + lane] * z[i];
      sum = warp_sum(sum);
      if (lane == k) total += sum;
    }
    if (lane < kCount) gradients[entry] = total;
  }
}

// A block takes a strip of rows at a time, with a thread for each row.
template <class Pass>
__global__ void __launch_bounds__(kPassThreads, kPassBlocksPerMultiprocessor)
    solver_pass_kernel(const SolverWorkspace workspace, Pass pass, const double* vectors,
                       const double* predecessor_totals, double* partials) {
  constexpr PassShape kShape = Pass::kShape;
  constexpr int kScalars = kShape.count_scalars();
  if constexpr (DependentPass<Pass>) {
    pass.bind(read_result<typename Pass::Predecessor>(predecessor_totals));
  }
  auto* shared = shared_memory<double>();
  double* partial = partials + blockIdx.x * kShape.count_totals(workspace.rank);
  double scalars[kMaxPassScalars];
#pragma unroll
  for (int i = 0; i < kScalars; ++i) scalars[i] = get_empty_total(kShape.is_maximum(i));

  for (Index first = Index{blockIdx.x} * kPassThreads; first < workspace.rows;
       first += Index{gridDim.x} * kPassThreads) {
    WorkspaceRow row{workspace, first + thread_index(), {}};
    PassValues<Pass> values{};
    if (row.index < workspace.rows) {
      compute_predictors<kShape.predictors>(vectors, row);
      values = apply_pass(pass, row);
#pragma unroll
      for (int i = 0; i < kScalars; ++i) {
        scalars[i] = add_to_total(kShape.is_maximum(i), scalars[i], values[i]);
      }
    }
    if constexpr (kShape.gradients > 0) {
#pragma unroll
      for (int k = 0; k < kShape.gradients; ++k) {
        shared[k * kPassThreads + thread_index()] = values[kScalars + k];
      }
      __syncthreads();
      add_gradients<kShape.gradients>(workspace, first, shared, partial + kScalars);
      __syncthreads();
    }
  }

#pragma unroll
  for (int i = 0; i < kScalars; ++i) {
    const double total = reduce_warp(kShape.is_maximum(i), scalars[i]);
    if (lane_index() == 0) shared[i * kPassWarps + warp_index()] = total;
  }
  __syncthreads();
  const int i = thread_index();
  if (i >= kScalars) return;
  double total = get_empty_total(kShape.is_maximum(i));
  for (int warp = 0; warp < kPassWarps; ++warp) {
    total = add_to_total(kShape.is_maximum(i), total, shared[i * kPassWarps + warp]);
  }
  partial[i] = total;
}

// A block of one warp takes a total.
__global__ void __launch_bounds__(kWarpSize)
    reduce_totals_kernel(const PassShape shape, const double* partials, Index partial_count,
                         double* totals, double* host_totals) {
  const bool is_maximum = shape.is_maximum(blockIdx.x);
  double total = get_empty_total(is_maximum);
#pragma unroll 4
  for (Index partial = lane_index(); partial < partial_count; partial += kWarpSize) {
    total = add_to_total(is_maximum, total, partials[partial * gridDim.x + blockIdx.x]);
  }
  total = reduce_warp(is_maximum, total);
  if (lane_index() == 0) totals[blockIdx.x] = host_totals[blockIdx.x] = total;
}

template <class Pass>
cudaError_t launch_pass(const LaunchContext& queue, const SolverWorkspace& workspace,
                        const Pass& pass, const SolverPassMemory& memory) {
  const Index stride = get_totals_stride(workspace.rank);
  const double* predecessor_totals = nullptr;
  if constexpr (DependentPass<Pass>) {
    predecessor_totals = memory.totals + kPassIndex<typename Pass::Predecessor> * stride;
  }
  const Index block_count = count_solver_blocks(queue, workspace.rows);
  const cudaError_t status =
      launch({static_cast<unsigned>(block_count), kPassThreads,
              sizeof(double) * kMaxPassGradients * kPassThreads, queue.stream},
             solver_pass_kernel<Pass>, workspace, pass, memory.vectors, predecessor_totals,
             memory.partials);
  const auto total_count = static_cast<unsigned>(Pass::kShape.count_totals(workspace.rank));
  if (status != cudaSuccess || total_count == 0) return status;
  const Index offset = kPassIndex<Pass> * stride;
  return launch({total_count, kWarpSize, 0, queue.stream}, reduce_totals_kernel, Pass::kShape,
                memory.partials, block_count, memory.totals + offset, memory.host_totals + offset);
}

}  // namespace

Index count_solver_blocks(const LaunchContext& queue, Index row_count) {
  return resident_blocks(queue, kPassBlocksPerMultiprocessor, row_count, kPassThreads);
}

cudaError_t run_solver_pass(const LaunchContext& queue, const SolverWorkspace& workspace,
                            const SolverPass& pass, const SolverPassMemory& memory) {
  return std::visit([&](const auto& typed) { return launch_pass(queue, workspace, typed, memory); },
                    pass);
}

}  // namespace warpfit::cuda
