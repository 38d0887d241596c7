#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>

#include "cuda/handles.hpp"
#include "kernels/common/device_data.hpp"
#include "warpfit/context.hpp"

namespace warpfit::cuda {

/// 90 for 9.0. It creates no context.
int get_compute_capability(int index);
/// In FLOP/s, on tensor cores where they are faster. It creates no context.
double get_peak_float64_flops(int index);

/// What every part of a backend shares: the device, its stream and its memory allowance. The
/// device is current for the constructor and for every call.
class Gpu {
 public:
  Gpu(int index, const ContextOptions& options);

  int index() const { return index_; }
  int compute_capability() const { return compute_capability_; }
  const LaunchContext& queue() const { return queue_; }
  cudaStream_t stream() const { return queue_.stream; }

  /// Whether the float64 tensor cores are faster than the FMA units, as on data-centre chips.
  bool has_fast_float64_mma() const {
    return compute_capability_ == 80 || compute_capability_ == 90 || compute_capability_ == 100;
  }
  /// The peak float64 rate in FLOP/s, on tensor cores where they are faster.
  double float64_flops() const { return float64_flops_; }
  /// The peak memory bandwidth in bytes/s.
  double memory_bandwidth() const { return memory_bandwidth_; }
  /// The row count that keeps one launch far below a display watchdog's timeout.
  Index get_max_launch_rows(double flops_per_row) const;

  /// Device memory, counted against the context's limit. It may outlive this object.
  std::shared_ptr<void> allocate(std::size_t bytes) const;

  /// The size for a buffer that works at any size: `preferred`, or an eighth of the limit.
  Index working_bytes(Index preferred) const;

  /// Enqueues a copy between any two kinds of memory. Even a pageable source must outlast it.
  void copy(void* to, const void* from, std::size_t bytes) const;
  void zero(void* memory, std::size_t bytes) const;
  void synchronize() const;

  /// Copies to device memory, and waits.
  template <class T>
  void upload(std::span<const T> from, T* to) const {
    copy(to, from.data(), from.size_bytes());
    synchronize();
  }

  /// Copies from device memory, and waits.
  template <class T>
  void download(const T* from, std::span<T> to) const {
    copy(to.data(), from, to.size_bytes());
    synchronize();
  }

 private:
  int index_;
  int compute_capability_;
  double float64_flops_ = 0;
  double memory_bandwidth_ = 0;
  Stream own_stream_;
  LaunchContext queue_;
  std::size_t limit_;
  std::shared_ptr<std::atomic<std::size_t>> allocated_;
};

/// Memory that calls reuse, and that grows as they need.
class Scratch {
 public:
  enum class Kind { device, pinned };

  Scratch(const Gpu& gpu, Kind kind) : gpu_(gpu), kind_(kind) {}

  /// Room for `count` values. Growing waits for the stream and loses the contents.
  template <class T>
  T* reserve(Index count) {
    return static_cast<T*>(reserve_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

 private:
  void* reserve_bytes(std::size_t bytes);

  const Gpu& gpu_;
  Kind kind_;
  std::shared_ptr<void> memory_;
  std::size_t bytes_ = 0;
};

}  // namespace warpfit::cuda
