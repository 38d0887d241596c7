// A thread for each fit: windows, whose loose rows are few, and fits that need double-double.
#include "kernels/batched/fits.hpp"
#include "kernels/common/items.cuh"
#include "math/batched/passes.hpp"

namespace warpfit::cuda {
namespace {

using many::Job;
using DoubleDoubleFit = many::DoubleDoubleFits<DoubleDouble>;
using ThreadFit = many::FastFits<double>;

// What a block may have without asking, shared among one warp.
constexpr Index kMaxThreadValues = (48 << 10) / sizeof(double) / kWarpSize;

// An odd size keeps the threads of a warp on different banks.
Index thread_values(const Job& job) {
  return (job.careful ? DoubleDoubleFit::memory_size(job.table)
                      : ThreadFit::memory_size(job.table)) |
         1;
}

template <class Fits>
__global__ void __launch_bounds__(kWarpSize, 8)
    thread_fits_kernel(const __grid_constant__ Job job, many::Step step, double* spilled,
                       Index values, Index threads) {
  const Index thread = Index{blockIdx.x} * kWarpSize + thread_index();
  if (thread >= threads) return;
  double* memory = spilled == nullptr ? shared_memory<double>() + thread_index() * values
                                      : spilled + thread * values;
  for (Index item = thread; item < job.count(step); item += threads) {
    const many::Fit fit = job.part_of(step, item);
    many::take_step<Fits>(job, step, &fit, 1, memory);
  }
}

// A warp for each chunk, and a lane for each of its sums.
template <class Fits>
__global__ void __launch_bounds__(kItemThreads)
    build_level_kernel(const __grid_constant__ Job job, Index stride) {
  const Index chunk = item_index() / kWarpSize;
  if (chunk >= job.chunks) return;
  many::build_level<typename Fits::Sum>(job, job.strips[job.strip_from(0, chunk)], chunk, stride,
                                        Fits::sum_count(job.table), lane_index(), kWarpSize);
}

__global__ void __launch_bounds__(kItemThreads) apply_fits_kernel(const __grid_constant__ Job job) {
  const Index position = item_index();
  if (position < job.items) many::apply_fit(job, position, job.group_from(0, position));
}

}  // namespace

Index spilled_thread_memory(const Job& job) {
  return thread_values(job) > kMaxThreadValues ? thread_values(job) : 0;
}

cudaError_t step_by_threads(const LaunchContext& queue, const Job& job, many::Step step,
                            ThreadMemory memory) {
  const Index count = job.count(step);
  const bool spills = memory.values != nullptr;
  const Index threads = spills ? std::min(count, memory.threads) : count;
  const Index values = thread_values(job);
  return launch({static_cast<unsigned>(divide_up(threads, kWarpSize)), kWarpSize,
                 spills ? 0 : kWarpSize * values * sizeof(double), queue.stream},
                job.careful ? thread_fits_kernel<DoubleDoubleFit> : thread_fits_kernel<ThreadFit>,
                job, step, memory.values, values, threads);
}

Index node_size(const Job& job) {
  return job.careful ? 3 * DoubleDoubleFit::sum_count(job.table) : ThreadFit::sum_count(job.table);
}

cudaError_t build_level(const LaunchContext& queue, const Job& job, Index stride) {
  return launch(for_items(queue, job.chunks * kWarpSize),
                job.careful ? build_level_kernel<DoubleDoubleFit> : build_level_kernel<ThreadFit>,
                job, stride);
}

cudaError_t apply_fits(const LaunchContext& queue, const Job& job) {
  return launch(for_items(queue, job.items), apply_fits_kernel, job);
}

}  // namespace warpfit::cuda
