#pragma once

#include <array>
#include <functional>

#include "backend/backend.hpp"
#include "cuda/argument_arena.hpp"
#include "cuda/gpu.hpp"

namespace warpfit::cuda {

/// Consecutive rows of a data set, in device memory.
struct Chunk {
  DeviceData data;
  Index first_row = 0;
  bool last = false;
};

/// Enqueues the work for a chunk on the GPU's stream.
using ChunkWork = std::function<void(const Chunk&)>;

/// Brings data to kernels. Device data is one chunk, where it lies. Host data goes through two
/// slots in turn, so that gathering into pinned memory, the upload and the kernels all overlap:
///
///   host threads   gather 0 | gather 1 | gather 2 |
///   copy stream             | upload 0 | upload 1 | upload 2 |
///   GPU's stream                       | work 0   | work 1   | work 2
///
/// Call it within DeviceContext::run_on.
class ChunkUploader {
 public:
  ChunkUploader(const Gpu& gpu, ArgumentArena& arguments, Backend& host);

  /// For work that reads x, y and any weights. Host data is no longer needed when this returns or
  /// throws.
  void read(const Dataset& data, const ChunkWork& work);

  /// For work that reads x and writes y. Host output is complete when this returns.
  void transform(const InputView& x, const OutputView& y, const ChunkWork& work);

 private:
  struct Slot {
    explicit Slot(const Gpu& gpu)
        : pinned(gpu, Scratch::Kind::pinned), device(gpu, Scratch::Kind::device) {}

    Scratch pinned;
    Scratch device;
    Event uploaded = make_event();
    Event consumed = make_event();
  };

  DeviceData describe(const Dataset& data);
  void feed(const Dataset& data, const OutputView* output, const ChunkWork& work);
  void stream_from_host(const Dataset& data, const OutputView* output, const ChunkWork& work);

  const Gpu& gpu_;
  ArgumentArena& arguments_;
  Backend& host_;
  Stream copy_stream_ = make_stream(cudaStreamNonBlocking);
  std::array<Slot, 2> slots_;
};

}  // namespace warpfit::cuda
