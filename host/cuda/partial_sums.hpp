#pragma once

#include "base/packed_index.hpp"
#include "cuda/gpu.hpp"
#include "kernels/gram/add_partials.hpp"
#include "kernels/gram/gram.hpp"

namespace warpfit::cuda {

/// Whether some rows start and end those of a call.
struct ChunkPosition {
  bool first = true;
  bool last = true;
};

/// Runs kernels that write partial sums, and adds those up.
class PartialSums {
 public:
  explicit PartialSums(const Gpu& gpu) : gpu_(gpu) {}

  /// make_launch(a LaunchContext), for partials of `partial_size` values. Under a tight memory
  /// limit it uses less of the device, which leaves fewer partials.
  template <class MakeLaunch>
  auto plan(MakeLaunch make_launch, Index partial_size) const {
    LaunchContext queue = gpu_.queue();
    auto kernel = make_launch(queue);
    const auto exceeds_limit = [&]<class Sum>(const GramLaunch<Sum>& candidate) {
      const Index bytes = candidate.partials * partial_size * Index{sizeof(Sum)};
      return gpu_.working_bytes(bytes) < bytes;
    };
    while (queue.multiprocessors > 1 && exceeds_limit(kernel)) {
      queue.multiprocessors /= 2;
      kernel = make_launch(queue);
    }
    return kernel;
  }

  /// Returns the partials, which last until the next launch.
  template <class Sum>
  const Sum* launch(const GramLaunch<Sum>& kernel, Index partial_size, const char* name) {
    auto* partials = partials_.reserve<Sum>(kernel.partials * partial_size);
    check(kernel.launch(partials), name);
    return partials;
  }

  /// Device memory for the sum over a call's rows so far.
  template <class Sum>
  Sum* reserve_total(Index size) {
    return total_.reserve<Sum>(size);
  }

  /// Adds a Gram kernel's triangles to the total. The last rows write it to the square `result`.
  template <class Sum>
  void accumulate(const GramLaunch<Sum>& kernel, Index order, ChunkPosition position, Sum* result) {
    Sum* total = reserve_total<Sum>(order * order);
    check(add_partials(gpu_.queue(), launch(kernel, packed_index(order, 0), "the Gram kernel"),
                       kernel.partials, static_cast<int>(order), position.first ? nullptr : total,
                       position.last ? result : total),
          "the add_partials kernel");
  }

 private:
  const Gpu& gpu_;
  Scratch partials_{gpu_, Scratch::Kind::device};
  Scratch total_{gpu_, Scratch::Kind::device};
};

}  // namespace warpfit::cuda
