// What compiled kernels and their launchers call.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace warpfit::emulator {

/// A kernel bound to its parameters. Each thread runs `invoke` on a bytewise copy of `closure`.
struct KernelCall {
  void (*invoke)(const void* closure);
  const void* closure;
  std::size_t closure_bytes;
};

cudaError_t launch(const cudaLaunchConfig_t& config, const void* kernel, const KernelCall& call);

// Both are constant for any one thread.
[[gnu::const]] int lane();
[[gnu::const]] void* shared_memory();

/// Every thread of the block must arrive from the same source line.
void sync_block(int line);
void sync_warp(unsigned mask);

/// The `bits` that lane `source` passed, or all ones (a NaN) if it takes no part.
std::uint64_t shuffle(unsigned mask, std::uint64_t bits, int source);

void mma_m16n8k4(double (&c)[4], double a_top, double a_bottom, double b);

/// Stores combine(*address, value) and returns the old value.
using AtomicWord = unsigned long long;
AtomicWord atomic_update(AtomicWord* address, AtomicWord value,
                         AtomicWord (*combine)(AtomicWord, AtomicWord));
unsigned atomic_add(unsigned* address, unsigned value);

}  // namespace warpfit::emulator
