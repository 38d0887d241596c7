#include "cuda/copy.hpp"

#include <algorithm>
#include <limits>

#include "base/views.hpp"
#include "cuda/status.hpp"

namespace warpfit::cuda {
namespace {

// Copies `lines` runs of `length` bytes, which lie a pitch apart on each side.
void copy_lines(std::byte* to, Index to_pitch, const std::byte* from, Index from_pitch,
                Index length, Index lines, cudaStream_t stream) {
  if (to_pitch == length && from_pitch == length) {
    length *= lines;
    lines = 1;
  }
  constexpr Index kMaxCopyPitch = std::numeric_limits<int>::max();  // cudaDevAttrMaxPitch.
  if (lines > 1 && std::max(to_pitch, from_pitch) <= kMaxCopyPitch) {
    check(
        cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, length, lines, cudaMemcpyDefault, stream),
        "cudaMemcpy2DAsync");
    return;
  }
  for (Index line = 0; line < lines; ++line) {
    check(cudaMemcpyAsync(to + line * to_pitch, from + line * from_pitch, length, cudaMemcpyDefault,
                          stream),
          "cudaMemcpyAsync");
  }
}

}  // namespace

void enqueue_copy(const InputView& from, const OutputView& to, cudaStream_t stream) {
  const Index size = value_bytes(from.type);
  if (from.layout == Layout::row_major || to.layout == Layout::row_major) {
    copy_lines(column_bytes(to, 0), row_step(to) * size, column_bytes(from, 0),
               row_step(from) * size, from.cols * size, from.rows, stream);
    return;
  }
  const bool strided = from.layout == Layout::column_major && to.layout == Layout::column_major;
  const Index together = strided ? from.cols : 1;
  for (Index column = 0; column < from.cols; column += together) {
    copy_lines(column_bytes(to, column), to.stride * size, column_bytes(from, column),
               from.stride * size, from.rows * size, together, stream);
  }
}

void enqueue_packed_copy(const InputView& from, const OutputView& to, const Gpu& gpu,
                         Scratch& staging) {
  constexpr Index kMaxRowBytes = 256;
  constexpr Index kMinRowCount = 1024;
  const Index row_bytes = from.cols * value_bytes(from.type);
  const Index chunk_rows = std::min(from.rows, gpu.working_bytes(8 << 20) / row_bytes);
  if (from.memory != Memory::device || to.memory != Memory::host || row_step(from) <= from.cols ||
      row_step(to) != to.cols || row_bytes > kMaxRowBytes || chunk_rows < kMinRowCount) {
    enqueue_copy(from, to, gpu.stream());
    return;
  }
  auto* packed = staging.reserve<std::byte>(chunk_rows * row_bytes);
  const Index pitch = row_step(from) * value_bytes(from.type);
  for (Index first = 0; first < from.rows; first += chunk_rows) {
    const Index row_count = std::min(chunk_rows, from.rows - first);
    copy_lines(packed, row_bytes, column_bytes(from, 0) + first * pitch, pitch, row_bytes,
               row_count, gpu.stream());
    gpu.copy(column_bytes(to, 0) + first * row_bytes, packed, row_count * row_bytes);
  }
}

}  // namespace warpfit::cuda
