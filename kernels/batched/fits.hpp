// The kernels of grouped and rolling fits. Their maths is in backend/many.
#pragma once

#include "kernels/common/device_data.hpp"
#include "math/batched/job.hpp"

namespace warpfit::cuda {

/// A step of the float64 pass over groups, by warps.
cudaError_t step_by_warps(const LaunchContext& queue, const many::Job& job, many::Step step);

/// Device memory for threads whose own does not fit in shared memory.
struct ThreadMemory {
  double* values = nullptr;
  Index threads = 0;
};

/// The doubles of ThreadMemory that each thread needs; zero if shared memory will do.
Index spilled_thread_memory(const many::Job& job);

/// A step of any pass, by a thread for each chunk or item.
cudaError_t step_by_threads(const LaunchContext& queue, const many::Job& job, many::Step step,
                            ThreadMemory memory);

/// The doubles of one of the job's nodes.
Index node_size(const many::Job& job);

/// See `many::build_level`.
cudaError_t build_level(const LaunchContext& queue, const many::Job& job, Index stride);

/// See `many::apply_fit`.
cudaError_t apply_fits(const LaunchContext& queue, const many::Job& job);

}  // namespace warpfit::cuda
