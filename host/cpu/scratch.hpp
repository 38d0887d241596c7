#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include "cpu/panel.hpp"

namespace warpfit::cpu {

/// Uninitialised memory that starts on a cache line.
inline std::shared_ptr<void> allocate_lines(std::size_t bytes) {
  static constexpr std::align_val_t kAlignment{kLineBytes};
  return {::operator new(bytes, kAlignment),
          [](void* memory) { ::operator delete(memory, kAlignment); }};
}

/// Memory that is kept from one call to the next.
class Scratch {
 public:
  /// Room for `count` values. What it held before is lost.
  double* reserve(Index count) {
    if (count > capacity_) {
      *this = {};
      memory_ = allocate_lines(count * sizeof(double));
      capacity_ = count;
    }
    return static_cast<double*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  Index capacity_ = 0;
};

}  // namespace warpfit::cpu
