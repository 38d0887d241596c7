#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "warpfit/context.hpp"
#include "warpfit/error.hpp"
#include "warpfit/export.hpp"

namespace warpfit {

/// A key or a time that is missing. Its row is dropped.
inline constexpr std::int64_t kMissingLabel = std::numeric_limits<std::int64_t>::min();

/// What puts rows into groups, and in order. Each is empty, or has a value for each row.
struct RowLabels {
  std::span<const std::int64_t> keys{};   ///< Empty makes one group, with the key 0.
  std::span<const std::int64_t> times{};  ///< Empty keeps each group's rows in their order.
  Memory memory = Memory::host;
};

/// Two rows of one group with the same time.
class WARPFIT_API RepeatedTime : public InvalidArgument {
 public:
  RepeatedTime(const std::string& message, Index earlier_row, Index row)
      : InvalidArgument(message), earlier_row_(earlier_row), row_(row) {}

  /// The first of the two, from 0.
  Index earlier_row() const { return earlier_row_; }
  /// The second.
  Index row() const { return row_; }

 private:
  Index earlier_row_;
  Index row_;
};

/// Where each group's rows are. Only the library can read it.
struct GroupIndex;

/// Rows in groups. It is cheap to copy, and serves any number of fits. It lies on the GPU of its
/// labels or of its context, if there is one, and then serves only fits on that GPU.
class WARPFIT_API Groups {
 public:
  /// A group for each distinct key, in ascending order. Throws RepeatedTime.
  static Groups from_labels(Context& context, const RowLabels& labels);

  /// For rows that are grouped already: group g, whose key is g, is rows offsets[g] to
  /// offsets[g + 1] - 1. The offsets are on the host, start at 0, and never fall.
  static Groups from_offsets(Context& context, std::span<const Index> offsets);

  Index count() const { return std::ssize(keys()); }
  /// One a group, on the host.
  std::span<const std::int64_t> keys() const;
  /// The rows of one group, whether or not they are complete.
  Index size(Index group) const;
  /// All the rows, those that were dropped included.
  Index rows() const;
  /// For a missing key or time.
  Index rows_dropped() const;

  const GroupIndex& arrangement() const { return *arrangement_; }

 private:
  explicit Groups(std::shared_ptr<const GroupIndex> arrangement)
      : arrangement_(std::move(arrangement)) {}

  std::shared_ptr<const GroupIndex> arrangement_;
};

}  // namespace warpfit
