// Putting rows in order on the device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// Gives device memory that lasts until the call that it was handed to has finished.
using Temporary = std::function<void*(std::size_t bytes)>;

/// Sorts the labels, stably, and their rows with them.
cudaError_t sort_rows(const LaunchContext& queue, std::int64_t* labels, Index* rows, Index count,
                      const Temporary& temporary);

/// Lists the places whose mark is not zero, in order, and waits to learn how many are `found`.
cudaError_t select_marked(const LaunchContext& queue, const std::int32_t* marks, Index count,
                          Index* places, Index& found, const Temporary& temporary);

/// labels[i] = effective_key(keys, times, rows[i]). With `fresh`, rows[i] first becomes i. Null
/// `rows` are in their own order.
cudaError_t take_labels(const LaunchContext& queue, const std::int64_t* keys,
                        const std::int64_t* times, Index* rows, bool fresh, Index count,
                        std::int64_t* labels);

/// Marks each row that fails `follows_in_order`.
cudaError_t flag_unsorted_rows(const LaunchContext& queue, const std::int64_t* keys,
                               const std::int64_t* times, Index count, std::int32_t* marks);

/// Marks each of some sorted keys that starts a group or, given the rows' `times`, that repeats
/// the key and the time before it.
cudaError_t mark_positions(const LaunchContext& queue, const std::int64_t* sorted_keys,
                           const std::int64_t* times, const Index* rows, Index count,
                           std::int32_t* marks);

}  // namespace warpfit::cuda
