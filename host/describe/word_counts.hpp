#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "warpfit/view.hpp"

namespace warpfit::table {

struct WordSummary {
  Index distinct = 0;
  bool complete = true;   ///< Otherwise there are more than `distinct`.
  std::string commonest;  ///< The first in byte order, if several are.
  Index frequency = 0;    ///< Of the commonest; 0 if it is not known.
};

/// Counts each distinct word, for as many as fit in a number of bytes.
class ValueCounts {
 public:
  explicit ValueCounts(std::size_t bytes) : room_(bytes) {}

  void add(std::string_view word) {
    constexpr std::size_t kEntryBytes = 96;
    if (const auto entry = counts_.find(word); entry != counts_.end()) {
      ++entry->second;
    } else if (uncounted_ == 0 && word.size() + kEntryBytes <= room_) {
      room_ -= word.size() + kEntryBytes;
      counts_.emplace(word, 1);
    } else {
      ++uncounted_;
    }
  }

  WordSummary summary() const {
    WordSummary best{.distinct = std::ssize(counts_), .complete = uncounted_ == 0};
    for (const auto& [word, count] : counts_) {
      if (count <= uncounted_) continue;  // The uncounted ones might all be one word.
      if (count > best.frequency || (count == best.frequency && word < best.commonest)) {
        best.commonest = word;
        best.frequency = count;
      }
    }
    return best;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
  };

  std::unordered_map<std::string, Index, Hash, std::equal_to<>> counts_;
  std::size_t room_;
  Index uncounted_ = 0;
};

}  // namespace warpfit::table
