#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "problem.hpp"
#include "synthetic.hpp"

namespace warpfit::bench {

/// Fills a dense problem in device memory.
cudaError_t enqueue_generate(const Synthetic& data, const Problem& problem, cudaStream_t stream);

/// Reads `bytes` of finite doubles, a multiple of kReadBlockBytes, and does next to nothing else.
cudaError_t enqueue_read(void* values, std::size_t bytes, cudaStream_t stream);
inline constexpr std::size_t kReadBlockBytes = 32768;

/// Converts float32 to float64. `to` is dense, and so is `from` if it is row-major.
cudaError_t enqueue_widen(const OutputView& from, const OutputView& to, cudaStream_t stream);

}  // namespace warpfit::bench
