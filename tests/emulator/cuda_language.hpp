// The part of CUDA C++ that nvcc builds in. The compiler includes this before each emulated .cu.
#pragma once

#define WARPFIT_EMULATED 1

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's.

// GCC does not instrument these three, so they are renamed to versions that check (hooks.cpp).
#ifndef __clang__
extern "C" void* memcpy(void*, const void*, __SIZE_TYPE__) noexcept asm("__tsan_memcpy");
extern "C" void* memmove(void*, const void*, __SIZE_TYPE__) noexcept asm("__tsan_memmove");
extern "C" void* memset(void*, int, __SIZE_TYPE__) noexcept asm("__tsan_memset");
#endif

#include <cuda_runtime.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "runtime/intrinsics.hpp"

#define __CUDA_ARCH_LIST__ 750, 800, 900
#define __launch_bounds__(...)
// Left as CUDA's headers define it, this would quietly give each thread an array of its own.
#undef __shared__

// Constant for any one thread, which lets the compiler read them without a check.
extern const uint3 threadIdx asm("warpfit_emulator_thread_index");
extern const uint3 blockIdx asm("warpfit_emulator_block_index");
extern const uint3 blockDim asm("warpfit_emulator_block_shape");
extern const uint3 gridDim asm("warpfit_emulator_grid_shape");

namespace warpfit::emulator {

template <class... Parameters, class... Arguments>
cudaError_t launch_with(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                        Arguments&&... arguments) {
  return [&](Parameters... parameters) {
    const auto call = [=] { kernel(parameters...); };
    const auto invoke = [](const void* copy) { (*static_cast<decltype(&call)>(copy))(); };
    return launch(*config, reinterpret_cast<const void*>(kernel), {invoke, &call, sizeof call});
  }(std::forward<Arguments>(arguments)...);
}

/// `value` of the lane `source`, or the caller's own if that lane lies past its group of `width`.
template <class T>
T shuffle_value(unsigned mask, T value, int source, int width) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const int from = source <= (lane() | (width - 1)) ? source : lane();
  return std::bit_cast<T>(static_cast<Bits>(shuffle(mask, std::bit_cast<Bits>(value), from)));
}

}  // namespace warpfit::emulator

#define cudaLaunchKernelEx ::warpfit::emulator::launch_with

template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute,
                                 int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

inline void __syncthreads(int line = __builtin_LINE()) { warpfit::emulator::sync_block(line); }
inline void __syncwarp(unsigned mask = ~0U) { warpfit::emulator::sync_warp(mask); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  const int group = warpfit::emulator::lane() & -width;
  return warpfit::emulator::shuffle_value(mask, value, group | (source & (width - 1)), width);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  return warpfit::emulator::shuffle_value(mask, value, warpfit::emulator::lane() ^ bits, width);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
  const int source = warpfit::emulator::lane() + static_cast<int>(delta % 32);
  return warpfit::emulator::shuffle_value(mask, value, source, width);
}

// For long long and unsigned long long.
template <class T>
T atomicMin(T* address, std::type_identity_t<T> value) {
  using Word = warpfit::emulator::AtomicWord;
  static_assert(std::is_integral_v<T> && sizeof(T) == sizeof(Word));
  return T(warpfit::emulator::atomic_update(reinterpret_cast<Word*>(address), Word(value),
                                            [](Word a, Word b) { return T(a) < T(b) ? a : b; }));
}
template <class T>
T atomicMax(T* address, std::type_identity_t<T> value) {
  using Word = warpfit::emulator::AtomicWord;
  static_assert(std::is_integral_v<T> && sizeof(T) == sizeof(Word));
  return T(warpfit::emulator::atomic_update(reinterpret_cast<Word*>(address), Word(value),
                                            [](Word a, Word b) { return T(a) < T(b) ? b : a; }));
}

inline unsigned long long atomicOr(unsigned long long* address, unsigned long long value) {
  return warpfit::emulator::atomic_update(address, value, [](auto a, auto b) { return a | b; });
}

inline unsigned long long atomicAdd(unsigned long long* address, unsigned long long value) {
  return warpfit::emulator::atomic_update(address, value, [](auto a, auto b) { return a + b; });
}
inline unsigned atomicAdd(unsigned* address, unsigned value) {
  return warpfit::emulator::atomic_add(address, value);
}

inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }

// NOLINTEND(bugprone-reserved-identifier)
