// Which cells are missing, beyond the spellings that `is_missing` knows, and counts of them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "table/field_scanner.hpp"

namespace warpfit::table {

/// The codes of --missing. A numeric code matches by value, so -200 also matches -200.0.
class MissingCodes {
 public:
  /// Ignores an empty or repeated `code`.
  void add(const std::string& code);

  const std::vector<std::string>& spellings() const { return spellings_; }
  bool has_numbers() const { return !numbers_.empty(); }
  bool contains(std::string_view cell) const;
  /// The spelling of the code that equals `value`, or null.
  const std::string* find_number(double value) const {
    for (const Number& number : numbers_) {
      if (number.value == value) return &spellings_[number.spelling_index];
    }
    return nullptr;
  }

 private:
  struct Number {
    double value;
    std::size_t spelling_index;
  };

  std::vector<std::string> spellings_;
  std::vector<Number> numbers_;
};

/// Of a `field` for which `is_missing` holds: whether it is missing in a categorical column too.
/// An empty field and a spreadsheet error always are. A marker that programs write, such as NA or
/// NULL, is unless it is quoted or `has_declared_codes`. Words such as None and - are levels.
bool is_missing_level(const Field& field, bool has_declared_codes);

/// Counts of missing cells by column and spelling.
class MissingCounts {
 public:
  void add(std::size_t column, std::string_view spelling, Index count = 1);
  void merge(const MissingCounts& other);
  void clear() { columns_.clear(); }

  /// Such as "column 'x': 3 'NA', 1 empty; column 'y': 2 '?'". `names` has one entry per column.
  std::string format(const std::vector<std::string>& names) const;

 private:
  struct SpellingCount {
    std::string spelling;
    Index count;
  };
  struct ColumnCounts {
    std::vector<SpellingCount> spellings;
    Index other_count = 0;  // Cells whose spelling is past the limit of `spellings`.
  };

  std::vector<ColumnCounts> columns_;
};

}  // namespace warpfit::table
