#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <functional>
#include <memory>
#include <new>
#include <utility>

namespace warpfit::bench {

/// Pageable memory that asks for huge pages, as NumPy's large arrays do.
inline std::shared_ptr<void> allocate_host(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  bytes = (bytes / kHugePage + 1) * kHugePage;
  void* memory = std::aligned_alloc(kHugePage, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

/// One allocation that case after case reuses.
class Arena {
 public:
  using Allocate = std::function<std::shared_ptr<void>(std::size_t)>;

  explicit Arena(Allocate allocate) : allocate_(std::move(allocate)) {}

  /// Earlier contents may be lost.
  void* reserve(std::size_t bytes) {
    if (bytes > capacity_) {
      release();
      const std::size_t padded = bytes + bytes / 64;  // Large cases differ by a few rows.
      memory_ = allocate_(padded);
      capacity_ = padded;
    }
    return memory_.get();
  }

  void release() {
    memory_.reset();
    capacity_ = 0;
  }

 private:
  Allocate allocate_;
  std::shared_ptr<void> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace warpfit::bench
