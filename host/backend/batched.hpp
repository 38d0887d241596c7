// What grouped and rolling fits may ask of a device.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "math/batched/job.hpp"
#include "math/rank_rule.hpp"

namespace warpfit {

/// Rows in order of key and then time, after those that are dropped.
struct GroupIndex {
  std::vector<std::int64_t> keys;
  std::vector<Index> offsets;  ///< One more than the keys; the first counts the dropped rows.
  FlatArray<Index> order;      ///< The row at each position; empty if they are the same.
  std::optional<std::pair<Index, Index>> repeated;  ///< The first two rows that share both labels.

  // Groups sets these.
  FlatArray<Index> placed_offsets;  ///< Beside `order`.
  Index longest = 0;
};

namespace many {

/// The host's arrays for a Job's `table.starts`, `strips`, `listed` and `tolerances`, and for its
/// `offsets` if those are null.
struct Lists {
  std::span<const void* const> starts;
  std::span<const Strip> strips;
  std::span<const Index> listed;
  std::span<const Index> offsets;
  std::span<const ColumnTolerance> tolerances{};

  Index longest_strip() const {
    return strips.empty() ? 0 : std::ranges::max(strips, {}, &Strip::chunks).chunks;
  }
};

}  // namespace many

/// Each call returns when its work is done.
class BatchedBackend {
 public:
  virtual ~BatchedBackend() = default;

  /// Of labels in this backend's memory. An empty span has no data.
  virtual GroupIndex arrange(const RowLabels& labels, Index rows) = 0;

  /// Runs a pass, and returns the items that it left in doubt, in order.
  virtual std::vector<Index> fit(many::Job job, const many::Lists& lists) = 0;

  /// Writes the fitted values and residuals of `job.items` positions.
  virtual void apply(many::Job job, const many::Lists& lists) = 0;
};

}  // namespace warpfit
