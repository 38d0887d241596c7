// Launching kernels, and the limits on a launch.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "api/call.hpp"
#include "runtime/block.hpp"
#include "runtime/queue.hpp"

using namespace warpfit::emulator;

namespace {

/// The dynamic shared memory that a kernel may ask for on the current device.
std::size_t& shared_limit(const void* kernel) {
  static auto& by_kernel = *new std::map<std::pair<const void*, int>, std::size_t>;
  return by_kernel.try_emplace({kernel, current_device}, kDefaultSharedBytes).first->second;
}

bool shared_fits(const void* kernel, std::size_t bytes) {
  return bytes <= std::min(shared_limit(kernel), limits().shared_per_block);
}

bool valid_shape(dim3 grid, dim3 block) {
  const auto fits = [](std::uint64_t size, std::uint64_t most) { return size > 0 && size <= most; };
  return fits(grid.x, 0x7fffffff) && fits(grid.y, 0xffff) && fits(grid.z, 0xffff) &&
         fits(block.z, 64) && fits(std::uint64_t{block.x} * block.y * block.z, kMaxThreads);
}

}  // namespace

cudaError_t warpfit::emulator::launch(const cudaLaunchConfig_t& config, const void* kernel,
                                      const KernelCall& call) {
  return runtime_call("cudaLaunchKernelEx", [&] {
    if (!valid_shape(config.gridDim, config.blockDim)) return cudaErrorInvalidConfiguration;
    if (!shared_fits(kernel, config.dynamicSmemBytes)) return cudaErrorInvalidValue;
    ++state().counters.launches;
    const auto* bytes = static_cast<const std::byte*>(call.closure);
    auto run = [config, call, closure = std::vector(bytes, bytes + call.closure_bytes)] {
      run_kernel(config, {call.invoke, closure.data(), closure.size()});
    };
    return enqueue(config.stream, {"a kernel", std::move(run)});
  });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return runtime_call(__func__, [&] {
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;  // Only hints.
    if (value < 0 || std::cmp_greater(value, limits().shared_per_block)) {
      return cudaErrorInvalidValue;
    }
    shared_limit(func) = value;
    return cudaSuccess;
  });
}

// Registers are unknown here, so a real GPU may hold fewer blocks.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize,
                                                                   std::size_t dynamicSMemSize,
                                                                   unsigned /*flags*/) {
  return runtime_call("cudaOccupancyMaxActiveBlocksPerMultiprocessor", [&] {
    if (blockSize <= 0) return cudaErrorInvalidValue;
    const Limits most = limits();
    const std::size_t reserved = most.shared_per_multiprocessor - most.shared_per_block;
    const auto by_shared = static_cast<int>(most.shared_per_multiprocessor /
                                            std::max<std::size_t>(dynamicSMemSize + reserved, 1));
    *numBlocks = std::min(
        {most.blocks_per_multiprocessor, most.threads_per_multiprocessor / blockSize, by_shared});
    if (!shared_fits(func, dynamicSMemSize) || std::cmp_greater(blockSize, kMaxThreads)) {
      *numBlocks = 0;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func,
                                                          int blockSize,
                                                          std::size_t dynamicSMemSize) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize,
                                                                dynamicSMemSize, 0);
}
