// The only file that uses Thrust, which the emulator cannot run: its two calls have plain twins.
#include "kernels/batched/sorting.hpp"

#ifndef WARPFIT_EMULATED
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <thrust/system_error.h>
#endif

#include "kernels/common/items.cuh"
#include "math/batched/effective_key.hpp"

namespace warpfit::cuda {
namespace {

__global__ void __launch_bounds__(kItemThreads)
    take_labels_kernel(const std::int64_t* keys, const std::int64_t* times, Index* rows, bool fresh,
                       Index count, std::int64_t* labels) {
  const Index i = item_index();
  if (i >= count) return;
  if (fresh) rows[i] = i;
  labels[i] = effective_key(keys, times, rows == nullptr ? i : rows[i]);
}

__global__ void __launch_bounds__(kItemThreads)
    mark_disorder_kernel(const std::int64_t* keys, const std::int64_t* times, Index count,
                         std::int32_t* marks) {
  const Index i = item_index();
  if (i < count) marks[i] = i == 0 || follows_in_order(keys, times, i) ? 0 : 1;
}

__global__ void __launch_bounds__(kItemThreads)
    mark_positions_kernel(const std::int64_t* keys, const std::int64_t* times, const Index* rows,
                          Index count, std::int32_t* marks) {
  const Index i = item_index();
  if (i >= count) return;
  const bool starts = i == 0 || keys[i] != keys[i - 1];
  const bool marked = times == nullptr ? starts : !starts && times[rows[i]] == times[rows[i - 1]];
  marks[i] = marked && keys[i] != kMissingLabel ? 1 : 0;
}

#ifdef WARPFIT_EMULATED

__global__ void insertion_sort_kernel(std::int64_t* labels, Index* rows, Index count) {
  for (Index i = 1; i < count; ++i) {
    for (Index j = i; j > 0 && labels[j] < labels[j - 1]; --j) {
      std::swap(labels[j], labels[j - 1]);
      std::swap(rows[j], rows[j - 1]);
    }
  }
}

__global__ void select_kernel(const std::int32_t* marks, Index count, Index* places, Index* found) {
  *found = 0;
  for (Index i = 0; i < count; ++i) {
    if (marks[i] != 0) places[(*found)++] = i;
  }
}

#else

struct TemporaryAllocator {
  using value_type = char;  // NOLINT(readability-identifier-naming): Thrust's name.

  char* allocate(std::ptrdiff_t bytes) const { return static_cast<char*>((*temporary)(bytes)); }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) const {}

  const Temporary* temporary;
};

struct IsMarked {
  __device__ bool operator()(std::int32_t mark) const { return mark != 0; }
};

// Calls call(policy), for the queue's stream and the caller's memory.
template <class Call>
cudaError_t with_thrust(const LaunchContext& queue, const Temporary& temporary, Call call) {
  TemporaryAllocator allocator{&temporary};
  // CUB takes the runtime's last error for its own, even one that the caller has dealt with.
  cudaGetLastError();
  try {
    call(thrust::cuda::par_nosync(allocator).on(queue.stream));
  } catch (const thrust::system_error& error) {
    return static_cast<cudaError_t>(error.code().value());
  }
  return cudaSuccess;
}

#endif

}  // namespace

cudaError_t sort_rows(const LaunchContext& queue, std::int64_t* labels, Index* rows, Index count,
                      [[maybe_unused]] const Temporary& temporary) {
#ifdef WARPFIT_EMULATED
  return launch({1, 1, 0, queue.stream}, insertion_sort_kernel, labels, rows, count);
#else
  return with_thrust(queue, temporary, [&](const auto& policy) {
    thrust::stable_sort_by_key(policy, labels, labels + count, rows);
  });
#endif
}

cudaError_t select_marked(const LaunchContext& queue, const std::int32_t* marks, Index count,
                          Index* places, Index& found, const Temporary& temporary) {
#ifdef WARPFIT_EMULATED
  auto* total = static_cast<Index*>(temporary(sizeof(Index)));
  cudaError_t status = launch({1, 1, 0, queue.stream}, select_kernel, marks, count, places, total);
  if (status == cudaSuccess) {
    status = cudaMemcpyAsync(&found, total, sizeof found, cudaMemcpyDefault, queue.stream);
  }
  return status == cudaSuccess ? cudaStreamSynchronize(queue.stream) : status;
#else
  return with_thrust(queue, temporary, [&](const auto& policy) {
    const thrust::counting_iterator<Index> first(0);
    found = thrust::copy_if(policy, first, first + count, marks, places, IsMarked()) - places;
  });
#endif
}

cudaError_t take_labels(const LaunchContext& queue, const std::int64_t* keys,
                        const std::int64_t* times, Index* rows, bool fresh, Index count,
                        std::int64_t* labels) {
  return launch(for_items(queue, count), take_labels_kernel, keys, times, rows, fresh, count,
                labels);
}

cudaError_t flag_unsorted_rows(const LaunchContext& queue, const std::int64_t* keys,
                               const std::int64_t* times, Index count, std::int32_t* marks) {
  return launch(for_items(queue, count), mark_disorder_kernel, keys, times, count, marks);
}

cudaError_t mark_positions(const LaunchContext& queue, const std::int64_t* sorted_keys,
                           const std::int64_t* times, const Index* rows, Index count,
                           std::int32_t* marks) {
  return launch(for_items(queue, count), mark_positions_kernel, sorted_keys, times, rows, count,
                marks);
}

}  // namespace warpfit::cuda
