#include "warpfit/groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "backend/batched.hpp"
#include "batched/arrays.hpp"
#include "runtime/backends.hpp"

namespace warpfit {
namespace {

std::shared_ptr<const GroupIndex> place_arrangement(Backend& backend, GroupIndex found) {
  found.order = many::move_to(backend, backend, found.order);
  found.placed_offsets = many::upload<Index>(backend, found.offsets);
  for (std::size_t g = 0; g < found.keys.size(); ++g) {
    found.longest = std::max(found.longest, found.offsets[g + 1] - found.offsets[g]);
  }
  return std::make_shared<const GroupIndex>(std::move(found));
}

}  // namespace

Groups Groups::from_labels(Context& context, const RowLabels& labels) {
  const auto& [keys, times, memory] = labels;
  const Index rows = std::max(std::ssize(keys), std::ssize(times));
  if (rows == 0) throw InvalidArgument("there are no keys and no times");
  if (!keys.empty() && !times.empty() && keys.size() != times.size()) {
    throw InvalidArgument(fmt::format("there are {} keys but {} times", keys.size(), times.size()));
  }
  // Sorting host labels on the host saves their upload, and leaves the keys where they are wanted.
  Backends& backends = Backends::of(context);
  const InputView first = many::words_of((keys.empty() ? times : keys).data(), rows, memory);
  const InputView second = many::words_of((times.empty() ? keys : times).data(), rows, memory);
  Backend& reader = backends.for_views({first, keys.empty() ? "times" : "keys"}, {second, "times"});
  if (memory == Memory::host) reader.synchronize();
  Backend& sorter = memory == Memory::host ? backends.cpu() : reader;
  const auto or_none = [](auto values) { return values.empty() ? decltype(values)() : values; };
  GroupIndex found = sorter.many().arrange({or_none(keys), or_none(times), memory}, rows);
  if (found.repeated) {
    const auto [earlier, row] = *found.repeated;
    throw RepeatedTime(fmt::format("rows {} and {} (from 0) have the same time{}", earlier, row,
                                   keys.empty() ? "" : " and the same key"),
                       earlier, row);
  }
  return Groups(place_arrangement(reader, std::move(found)));
}

Groups Groups::from_offsets(Context& context, std::span<const Index> offsets) {
  if (offsets.size() < 2 || offsets[0] != 0) {
    throw InvalidArgument("offsets must start at 0, and end with the count of the rows");
  }
  if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
    throw InvalidArgument(fmt::format("offsets must never fall, but offset {} is {}, after {}",
                                      fall - offsets.begin(), *fall, fall[-1]));
  }
  GroupIndex given{.keys = std::vector<std::int64_t>(offsets.size() - 1),
                   .offsets = {offsets.begin(), offsets.end()}};
  std::iota(given.keys.begin(), given.keys.end(), 0);
  // Ungrouped windows make one group in every call, and a warm call allocates no device memory.
  Backends& backends = Backends::of(context);
  Backend& holder = given.keys.size() == 1 ? backends.cpu() : backends.home();
  return Groups(place_arrangement(holder, std::move(given)));
}

std::span<const std::int64_t> Groups::keys() const { return arrangement_->keys; }

Index Groups::size(Index group) const {
  if (group < 0 || group >= count()) {
    throw InvalidArgument(fmt::format("group is {}, but there are {}", group, count()));
  }
  return arrangement_->offsets[group + 1] - arrangement_->offsets[group];
}

Index Groups::rows() const { return arrangement_->offsets.back(); }

Index Groups::rows_dropped() const { return arrangement_->offsets.front(); }

}  // namespace warpfit
