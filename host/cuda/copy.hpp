#pragma once

#include <cuda_runtime.h>

#include "cuda/gpu.hpp"
#include "warpfit/view.hpp"

namespace warpfit::cuda {

/// Enqueues Context::copy, with at least one of the views in device memory.
void enqueue_copy(const InputView& from, const OutputView& to, cudaStream_t stream);

/// As `enqueue_copy`, on the stream of `gpu`. A download of short, strided rows is first packed in
/// `staging`, so that it crosses the bus in large transfers.
void enqueue_packed_copy(const InputView& from, const OutputView& to, const Gpu& gpu,
                         Scratch& staging);

}  // namespace warpfit::cuda
