#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/table_file.hpp"

namespace warpfit::table {

/// The distinct words of a column, numbered from 0 as they are added. TRUE, True and true are one
/// label, as are the spellings of false, and 100000, 100000.0 and 1e+05: programs change
/// these when they save a file.
class StringDictionary {
 public:
  StringDictionary() = default;
  explicit StringDictionary(const std::vector<std::string>& words);

  const std::vector<std::string>& all() const { return words_; }
  std::optional<std::size_t> find(std::string_view word) const;
  /// The id of the word at this place in the table, which is added if it is new. Throws
  /// InvalidArgument if it is too long.
  std::size_t add(std::string_view word, const TableFile& table, Index line, std::size_t column);

 private:
  struct Slot {
    std::size_t hash = 0;  // Never zero in a slot that is taken.
    std::size_t id = 0;
  };

  std::optional<std::size_t> find_spelling(std::string_view spelling) const;
  void add_spelling(std::string_view spelling, std::size_t id);
  void add_canonical_spelling(std::size_t id);
  void insert(Slot slot);

  std::vector<std::string> words_;
  // Open addressing: with many keys, a table of nodes misses the cache several times a row.
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t used_slot_count_ = 0;
};

}  // namespace warpfit::table
