// Counts of what a column's cells look like. Tallies of neighbouring rows merge.
#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/cell_reader.hpp"
#include "table/cells.hpp"
#include "table/row_batch.hpp"

namespace warpfit::table {

/// With more levels than this, a text column is an identifier.
inline constexpr std::size_t kMaxLevels = 100;

/// The first cell of some sort, for a message.
struct Example {
  std::string text;  ///< Its start; empty if there was none.
  Index line = 0;

  void keep_first(std::string_view cell, Index cell_line);
};

class Tally {
 public:
  void add(const Field& field, Index line, bool has_declared_codes);
  /// Adds later rows, whose lines count from `first_line`.
  void merge(const Tally& later, Index first_line);

  ColumnKind kind() const;
  /// At least half of the values are numbers. The kind may still be `date`, for 20240105.
  bool is_mostly_numbers() const { return values_ > 0 && 2 * numbers_ >= values_; }
  /// Whether this sample, of `rows` rows, is enough to go on for the whole column.
  bool is_conclusive(std::size_t rows, bool date_order_given) const;
  /// What the column's own values show, if they do.
  std::optional<DecimalSeparator> mark() const;
  std::optional<DateOrder> date_order() const;
  /// Most values are numbers or like `$5` and `12 kg`.
  bool is_mostly_quantities() const {
    return values_ > 0 && 2 * (numbers_ + quantities_) >= values_;
  }

  Example word;              ///< A value that is not a number.
  Example ambiguous_number;  ///< One like 1.234 or 1,234.
  Example short_year;        ///< A date like 5/1/24.

 private:
  // What the cells say of one decimal mark.
  struct Evidence {
    std::size_t needing = 0;  // Cells that are numbers only with it, as 1.5 is with the point.
    std::size_t grouped = 0;  // Cells that it would make thousands, as the point does 1,234.
    std::size_t proofs = 0;   // Cells such as 1,234.5.

    void add(std::string_view cell, char other_mark, const Readings& readings);
    void merge(const Evidence& other);
    // One mistyped 1.5 must not turn a column of 1,234 into thousands.
    bool convincing() const { return proofs > 0 || 2 * needing > grouped; }
  };

  void add_missing_like_level(std::string_view cell);
  void add_other(std::string_view cell, Index line);
  void add_compact_date(std::string_view cell, double number);
  bool holds_compact_dates() const;
  void add_distinct(std::size_t hash);

  std::size_t values_ = 0;
  std::size_t missing_like_levels_ = 0;  // Cells such as None, which are values only among text.
  std::string first_missing_like_level_;
  bool missing_like_levels_differ_ = false;
  std::size_t numbers_ = 0;
  std::size_t compact_dates_ = 0;   // Numbers that are valid as YYYYMMDD, with or without a time.
  std::size_t compact_months_ = 0;  // Numbers that are valid as YYYYMM.
  std::size_t months_after_april_ = 0;
  double min_month_ = std::numeric_limits<double>::infinity();  // As numbers.
  double max_month_ = 0;
  std::size_t quantities_ = 0;
  std::size_t dates_ = 0;
  std::size_t needing_order_ = 0;
  std::size_t only_day_first_ = 0;
  std::size_t only_month_first_ = 0;
  Evidence point_;
  Evidence comma_;
  std::vector<std::size_t> distinct_;  // Hashes, up to one past kMaxLevels.
};

}  // namespace warpfit::table
