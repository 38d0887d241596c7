#include "kernels/common/store_words.hpp"

#include <cstdint>
#include <cstring>

#include "kernels/common/grid.cuh"

namespace warpfit::cuda {
namespace {

// Under 4 KiB. CUDA takes arguments of up to 32,764 bytes, but copies them whole for each launch.
constexpr std::size_t kWordsPerLaunch = 480;

struct Words {
  std::uint64_t values[kWordsPerLaunch];
};

__global__ void __launch_bounds__(kWordsPerLaunch)
    store_kernel(const __grid_constant__ Words words, std::uint64_t* destination) {
  destination[threadIdx.x] = words.values[threadIdx.x];
}

}  // namespace

cudaError_t store_words(const LaunchContext& queue, std::span<const std::byte> words,
                        void* destination) {
  cudaError_t status = cudaSuccess;
  for (std::size_t done = 0; done < words.size() && status == cudaSuccess; done += sizeof(Words)) {
    const std::size_t bytes = std::min(sizeof(Words), words.size() - done);
    Words batch{};
    std::memcpy(batch.values, &words[done], bytes);
    status = launch({1, static_cast<unsigned>(bytes / sizeof(std::uint64_t)), 0, queue.stream},
                    store_kernel, batch,
                    static_cast<std::uint64_t*>(destination) + done / sizeof(std::uint64_t));
  }
  return status;
}

}  // namespace warpfit::cuda
