// Many short runs of rows, or scattered ones, are more than the processor can foresee.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/views.hpp"
#include "cpu/panel.hpp"
#include "math/batched/job.hpp"

namespace warpfit::cpu {

class RowPrefetcher {
 public:
  /// Of the table's first `columns`.
  RowPrefetcher(const many::Job& job, int columns) : order_(job.order) {
    const many::Table& table = job.table;
    const Index bytes = value_bytes(table.type);
    // Of columns that lie side by side, one in each cache line will do, and the last for a lone
    // row.
    const auto start = [&](int j) { return static_cast<const std::byte*>(table.starts[j]); };
    const auto adjoins = [&](int j) {
      return j > 1 && j < columns && start(j) == start(j - 1) + bytes;
    };
    for (int j = table.weighted ? 0 : 1; j < columns; ++j) {
      const bool covered = adjoins(j) && start(j) - streams_.back().start < kLineBytes;
      if (covered && (order_ == nullptr || adjoins(j + 1))) continue;
      const Index pitch = table.step(j) * bytes;
      const Index skip = order_ == nullptr ? kLineBytes / std::max(pitch, bytes) : 1;
      streams_.push_back({start(j), pitch, std::max<Index>(skip, 1)});
    }
  }

  /// Requests up to `count` loose rows, from the i-th on. No gap may lie among them.
  void request(const many::Reach& rows, Index i, Index count) const {
    const Index first = rows.loose_position(i);
    const Index end = first + std::min(count, rows.loose_rows() - i);
    for (const Stream& stream : streams_) {
      for (Index position = first; position < end; position += stream.skip) {
        const Index row = order_ == nullptr ? position : order_[position];
        __builtin_prefetch(stream.start + row * stream.pitch);
        asm volatile("");  // Else GCC takes the function to be pure, and drops its calls.
      }
    }
  }

 private:
  struct Stream {
    const std::byte* start;
    Index pitch;
    Index skip;  // The rows that share a line.
  };

  const Index* order_;
  std::vector<Stream> streams_;
};

}  // namespace warpfit::cpu
