#pragma once

#include "backend/backend.hpp"
#include "cuda/argument_arena.hpp"
#include "cuda/chunk_uploader.hpp"
#include "cuda/gpu.hpp"
#include "cuda/partial_sums.hpp"

namespace warpfit::cuda {

/// What every operation on one GPU works with. It is made and destroyed with the device current.
struct DeviceContext {
  DeviceContext(int index, const ContextOptions& options, Backend& host_backend)
      : gpu(index, options), kernel(options.gpu_kernel), host(host_backend) {}

  /// Runs one call with the device current. A failed call leaves no work behind that could touch
  /// the caller's memory.
  template <class Call>
  auto run(Call call) {
    const DeviceScope scope(gpu.index());
    arguments.clear();
    try {
      return call();
    } catch (...) {
      discard(cudaStreamSynchronize(gpu.stream()));
      throw;
    }
  }

  /// The same, for a call that reads `input`. The caller's own work on the stream may still be
  /// writing host memory, so that is awaited first, before the call adds work of its own.
  template <class Call>
  auto run_on(const InputView& input, Call call) {
    return run([&] {
      if (input.memory == Memory::host) gpu.synchronize();
      return call();
    });
  }

  Gpu gpu;
  GpuKernel kernel;
  Backend& host;
  ArgumentArena arguments{gpu};
  PartialSums partial_sums{gpu};
  ChunkUploader uploader{gpu, arguments, host};
};

}  // namespace warpfit::cuda
