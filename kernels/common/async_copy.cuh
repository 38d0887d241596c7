// Copies from global to shared memory that pass through no register, so a thread can start many
// and go on. Before compute capability 8.0 they are ordinary loads and stores.
#pragma once

#ifdef WARPFIT_EMULATED
#include "emulator/runtime/async_copy.hpp"
#else
#include <cuda_pipeline_primitives.h>
#endif

namespace warpfit::cuda {

template <class T>
__device__ void start_copy(T* shared, const T* global) {
  __pipeline_memcpy_async(shared, global, sizeof(T));
}

/// Waits for this thread's copies. Other threads see them after a barrier.
__device__ inline void finish_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

}  // namespace warpfit::cuda
