#pragma once

#include "base/host_device.hpp"
#include "warpfit/groups.hpp"

namespace warpfit {

/// A row's key, or kMissingLabel if it is to be dropped. Either pointer may be null.
WARPFIT_HOST_DEVICE inline std::int64_t effective_key(const std::int64_t* keys,
                                                      const std::int64_t* times, Index row) {
  if (times != nullptr && times[row] == kMissingLabel) return kMissingLabel;
  return keys == nullptr ? 0 : keys[row];
}

/// Whether a row after the first is in its place: by key, and then strictly by time.
WARPFIT_HOST_DEVICE inline bool follows_in_order(const std::int64_t* keys,
                                                 const std::int64_t* times, Index row) {
  const std::int64_t key = effective_key(keys, times, row);
  const std::int64_t before = effective_key(keys, times, row - 1);
  if (key != before) return key > before;
  return times == nullptr || key == kMissingLabel || times[row] > times[row - 1];
}

}  // namespace warpfit
