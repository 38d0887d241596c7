#pragma once

#include <optional>
#include <string_view>

#include "table/read_options.hpp"

namespace warpfit::table {

/// A cell as days since 1970-01-01, under each order of day and month.
struct DateReadings {
  std::optional<double> day_first;
  std::optional<double> month_first;
  bool needs_order = false;  ///< It is spelt as 01/02/2024 is, even if only one order fits.
  bool short_year = false;   ///< The year has two digits, and is taken to be from 1969 to 2068.

  bool is_date() const { return day_first || month_first; }
  /// Without an order, there is a value only if the readings do not differ.
  std::optional<double> under(std::optional<DateOrder> order) const;
};

/// Reads 2024-01-05, 2024-01, 5/1/2024, 05.01.24, 5-Jan-24, January 5, 2024, 20240105 and the like,
/// with an optional time and zone. A time without a zone counts as UTC.
DateReadings read_date(std::string_view cell);

/// Reads a date without separators, from 1800 to 2199: YYYYMM, or YYYYMMDD with an optional hh,
/// hhmm or hhmmss, or with a time as `read_date` takes it. Returns days since 1970-01-01.
std::optional<double> read_compact_date(std::string_view cell);

}  // namespace warpfit::table
