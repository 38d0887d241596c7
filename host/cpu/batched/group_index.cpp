// Rows that are in order stay where they are. Others get a counting sort by key, and then each
// group is sorted by time.
#include "cpu/batched/group_index.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "base/divide_up.hpp"
#include "cpu/training/buffer.hpp"
#include "math/batched/effective_key.hpp"

namespace warpfit::cpu {
namespace {

using Key = std::int64_t;

struct Labelled {
  const Key* keys;
  const Key* times;
  Index rows;

  Key key(Index row) const { return effective_key(keys, times, row); }
};

// Nothing if some row is out of order. Each thread lists where groups start in its own rows.
std::optional<GroupIndex> take_sorted(Workers& workers, const Labelled& labels) {
  constexpr Index kTaskRows = 1 << 16;
  std::vector<std::vector<std::pair<Key, Index>>> starts(divide_up(labels.rows, kTaskRows));
  std::atomic<bool> sorted = true;
  if (labels.key(0) != kMissingLabel) starts[0].emplace_back(labels.key(0), 0);
  workers.run(std::ssize(starts), [&](Index task) {
    const auto [keys, times, rows] = labels;
    const Index end = sorted ? std::min(rows, (task + 1) * kTaskRows) : 0;
    for (Index row = std::max<Index>(task * kTaskRows, 1); row < end; ++row) {
      if (times == nullptr) {
        row = std::adjacent_find(keys + row - 1, keys + end, std::not_equal_to()) + 1 - keys;
        if (row >= end) break;
      }
      if (!follows_in_order(keys, times, row)) return sorted.store(false);
      const Key key = effective_key(keys, times, row);
      if (key != effective_key(keys, times, row - 1)) starts[task].emplace_back(key, row);
    }
  });
  if (!sorted) return {};
  GroupIndex found;
  for (const auto& some : starts) {
    for (const auto& [key, row] : some) {
      found.keys.push_back(key);
      found.offsets.push_back(row);
    }
  }
  found.offsets.push_back(labels.rows);
  return found;
}

// Bucket 0 is for the dropped rows, and bucket b + 1 for candidates[b], which ascend. Each thread
// counts, and then places, its own part of the rows.
template <class BucketOf>
GroupIndex sort_into_buckets(Workers& workers, Index rows, std::span<const Key> candidates,
                             BucketOf bucket_of) {
  constexpr Index kMinPartRows = 1 << 15;
  const Index buckets = std::ssize(candidates) + 1;
  const Index parts = std::clamp<Index>(rows / std::max(buckets, kMinPartRows), 1, workers.count());
  std::vector<Index> places(parts * buckets);
  const auto for_each_row = [&](auto visit) {
    workers.run(parts, [&](Index part) {
      Index* own = &places[part * buckets];
      const Index end = rows * (part + 1) / parts;
      for (Index row = rows * part / parts; row < end; ++row) visit(row, own[bucket_of(row)]++);
    });
  };
  for_each_row([](Index, Index) {});

  GroupIndex found;
  Index next = 0;
  for (Index bucket = 0; bucket < buckets; ++bucket) {
    const Index first = next;
    for (Index at = bucket; at < std::ssize(places); at += buckets) {
      next += std::exchange(places[at], next);
    }
    if (bucket == 0 || next == first) continue;
    found.keys.push_back(candidates[bucket - 1]);
    found.offsets.push_back(first);
  }
  found.offsets.push_back(rows);
  found.order = {std::static_pointer_cast<Index>(allocate_pages(rows * Index{sizeof(Index)})),
                 rows};
  for_each_row([order = found.order.data()](Index row, Index place) { order[place] = row; });
  return found;
}

// Numbers keys as they first appear. A lookup for each row needs open addressing: the standard
// library's table takes longer than the fits.
class KeyNumbers {
 public:
  using Entry = std::pair<Key, Index>;

  KeyNumbers() { rebuild(); }

  Index number(Key key) {
    Entry& entry = place_of(key);
    if (entry.second >= 0) return entry.second;
    entries_.push_back(entry = {key, std::ssize(entries_)});
    if (4 * entries_.size() > table_.size()) rebuild();
    return entries_.back().second;
  }

  std::vector<Entry>& entries() { return entries_; }

 private:
  Entry& place_of(Key key) {
    constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = static_cast<std::uint64_t>(key) * kGolden;
    std::size_t place = (mixed ^ mixed >> 32) * kGolden >> std::countl_zero(table_.size() - 1);
    while (table_[place].second >= 0 && table_[place].first != key) {
      place = (place + 1) & (table_.size() - 1);
    }
    return table_[place];
  }

  void rebuild() {
    table_.assign(std::max<std::size_t>(2 * table_.size(), 64), {0, -1});
    for (const Entry& entry : entries_) place_of(entry.first) = entry;
  }

  std::vector<Entry> entries_;
  std::vector<Entry> table_;
};

// Keys that are far apart are numbered first.
GroupIndex sort_sparse_keys(Workers& workers, const Labelled& labels) {
  KeyNumbers numbers;
  numbers.number(kMissingLabel);
  const Buffer<Index> buffer(labels.rows);
  Index* number_of = buffer.data();
  for (Index row = 0; row < labels.rows; ++row) number_of[row] = numbers.number(labels.key(row));
  std::vector<KeyNumbers::Entry> sorted = std::move(numbers.entries());
  std::ranges::sort(sorted);
  std::vector<Key> candidates;
  std::vector<Index> bucket_of(sorted.size());
  for (const auto& [key, number] : std::span(sorted).subspan(1)) {
    candidates.push_back(key);
    bucket_of[number] = std::ssize(candidates);
  }
  return sort_into_buckets(workers, labels.rows, candidates,
                           [&](Index row) { return bucket_of[number_of[row]]; });
}

GroupIndex sort_by_key(Workers& workers, const Labelled& labels) {
  Key lowest = std::numeric_limits<Key>::max();
  Key highest = kMissingLabel;
  for (Index row = 0; row < labels.rows; ++row) {
    const Key key = labels.key(row);
    lowest = std::min(lowest, key == kMissingLabel ? lowest : key);
    highest = std::max(highest, key);
  }
  const auto range = static_cast<std::uint64_t>(highest) - static_cast<std::uint64_t>(lowest);
  if (std::cmp_greater(range, labels.rows)) return sort_sparse_keys(workers, labels);
  std::vector<Key> candidates(range + 1);
  for (Index i = 0; i < std::ssize(candidates); ++i) candidates[i] = lowest + i;
  return sort_into_buckets(workers, labels.rows, candidates, [labels, lowest](Index row) {
    const Key key = labels.key(row);
    return key == kMissingLabel ? 0 : key - lowest + 1;
  });
}

void sort_by_time(Workers& workers, const Key* times, GroupIndex& found) {
  constexpr Index kTaskGroups = 16;
  const Index groups = std::ssize(found.keys);
  std::vector<decltype(found.repeated)> repeats(divide_up(groups, kTaskGroups));
  workers.run(std::ssize(repeats), [&](Index task) {
    std::vector<std::pair<Key, Index>> timed;
    for (Index g = task * kTaskGroups; g < std::min(groups, (task + 1) * kTaskGroups); ++g) {
      const std::span rows(&found.order[found.offsets[g]], found.offsets[g + 1] - found.offsets[g]);
      timed.clear();
      for (const Index row : rows) timed.emplace_back(times[row], row);
      if (!std::ranges::is_sorted(timed)) std::ranges::sort(timed);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i] = timed[i].second;
        if (i == 0 || timed[i].first != timed[i - 1].first || repeats[task]) continue;
        repeats[task] = {rows[i - 1], rows[i]};
      }
    }
  });
  for (const auto& repeat : repeats) {
    if (!found.repeated) found.repeated = repeat;
  }
}

}  // namespace

GroupIndex arrange(Workers& workers, const RowLabels& labels, Index rows) {
  const Labelled labelled{labels.keys.data(), labels.times.data(), rows};
  if (std::optional<GroupIndex> sorted = take_sorted(workers, labelled)) return *std::move(sorted);
  GroupIndex found = sort_by_key(workers, labelled);
  if (labelled.times != nullptr) sort_by_time(workers, labelled.times, found);
  return found;
}

}  // namespace warpfit::cpu
