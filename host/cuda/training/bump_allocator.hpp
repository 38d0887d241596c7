#pragma once

#include <cstddef>

#include "base/divide_up.hpp"

namespace warpfit::cuda::training {

/// Cuts memory into arrays that are aligned as cuBLAS's fastest kernels need. Without memory, it
/// only counts.
struct BumpAllocator {
  std::byte* memory = nullptr;
  Index used = 0;

  template <class T>
  T* take(Index count) {
    constexpr Index kAlignment = 256;
    T* array = memory == nullptr ? nullptr : reinterpret_cast<T*>(memory + used);
    used += divide_up(count * Index{sizeof(T)}, kAlignment) * kAlignment;
    return array;
  }
};

/// Returns make(carver), after a first call has counted the bytes that `memory` is to reserve.
template <class Arena, class Make>
auto carve(Arena& memory, Make make) {
  BumpAllocator counter;
  make(counter);
  BumpAllocator carver{memory.template reserve<std::byte>(counter.used)};
  return make(carver);
}

}  // namespace warpfit::cuda::training
