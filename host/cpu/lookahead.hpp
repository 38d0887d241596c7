#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#include "base/views.hpp"
#include "cpu/panel.hpp"

namespace warpfit::cpu {

using Line = const std::byte*;
using Lines = std::span<const Line>;

/// Requests up to `count` of the lines, and takes them off the list.
inline void request_first(Lines& lines, Index count) {
  const Lines first = lines.first(std::min(count, std::ssize(lines)));
  for (const Line line : first) __builtin_prefetch(line, 0, 2);
  lines = lines.subspan(first.size());
}

/// The cache lines of the input that will be packed next. A kernel requests them one at a time
/// between multiplications, so that memory and arithmetic overlap.
class Lookahead {
 public:
  /// The values of memory that the lines of a panel's input need.
  static Index memory_values(const Panel& shape) {
    static_assert(sizeof(Line) <= sizeof(double));
    return shape.size() / kLineValues + 2 * (shape.rows + shape.columns);
  }

  Lookahead(double* memory, Index values)
      : begin_(new(memory) Line[values]), end_(begin_), limit_(begin_ + values) {}

  /// Adds a region's lines, as far as there is room.
  void add(const InputView& view, const Region& region) {
    const auto& [rows, columns] = region;
    if (rows.count == 0 || columns.count == 0) return;
    const Index bytes = value_bytes(view.type);
    if (view.layout != Layout::row_major) {
      for (Index j = columns.first; j < columns.end(); ++j) {
        add_run(column_bytes(view, j) + rows.first * bytes, rows.count * bytes);
      }
      return;
    }
    const Index pitch = view.stride * bytes;
    const Index row_bytes = columns.count * bytes;
    const Line start = column_bytes(view, columns.first) + rows.first * pitch;
    if (pitch < row_bytes + kLineBytes) return add_run(start, (rows.count - 1) * pitch + row_bytes);
    for (Index row = 0; row < rows.count; ++row) add_run(start + row * pitch, row_bytes);
  }

  Lines lines() const { return {begin_, end_}; }

 private:
  void add_run(Line start, Index bytes) {
    const Index count = std::min<Index>(divide_up(bytes, kLineBytes), limit_ - end_);
    for (Index i = 0; i < count; ++i) end_[i] = start + i * kLineBytes;
    end_ += count;
    // A run that starts within a line may reach into one more.
    const auto offset = static_cast<Index>(reinterpret_cast<std::uintptr_t>(start) % kLineBytes);
    if (offset + bytes > count * kLineBytes && end_ != limit_) *end_++ = start + bytes - 1;
  }

  Line* begin_;
  Line* end_;
  Line* limit_;
};

}  // namespace warpfit::cpu
