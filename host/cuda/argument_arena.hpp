#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/views.hpp"
#include "cuda/gpu.hpp"

namespace warpfit::cuda {

/// A view in device memory as kernels see it, but for any column pointers.
inline DeviceMatrix strided_matrix(const InputView& view) {
  return {.data = view.data,
          .row_step = row_step(view),
          .column_step = view.layout == Layout::row_major ? 1 : view.stride,
          .cols = static_cast<int>(view.cols)};
}

/// The small arrays that one call's kernels read: coefficients, scales, column pointers. Sending
/// them never waits, and their memory never moves, so a captured graph stays valid.
class ArgumentArena {
 public:
  explicit ArgumentArena(const Gpu& gpu);

  /// Starts a call. Earlier arguments are overwritten in stream order.
  void clear() { used_ = 0; }

  template <class T>
  T* send(std::span<const T> values) {
    static_assert(sizeof(T) % 8 == 0);
    return static_cast<T*>(send_bytes(std::as_bytes(values)));
  }

  /// A view of device memory, as kernels see it.
  DeviceMatrix describe(const InputView& view);

 private:
  void* send_bytes(std::span<const std::byte> bytes);
  void grow(std::size_t bytes);

  const Gpu& gpu_;
  std::vector<std::shared_ptr<void>> blocks_;  // Only the last takes new arguments.
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

}  // namespace warpfit::cuda
