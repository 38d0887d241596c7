#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/missing_values.hpp"

namespace warpfit::table {

/// How 01/02/2024 is read.
enum class DateOrder { day_first, month_first };

/// What the user says about a file. What is left unset is worked out from the file.
struct ReadOptions {
  std::vector<std::string> names;
  std::string encoding;
  std::optional<char> separator;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal_mark;
  std::optional<DateOrder> date_order;
  std::vector<std::string> text_columns;     ///< Read as text, even if they hold numbers or dates.
  std::vector<std::string> numeric_columns;  ///< Read as numbers, even if they look like dates.
  std::optional<MissingCodes> missing_codes;
  std::vector<std::string> skipped_labels;  ///< A row with one of these as a field is not read.
  std::optional<QuoteMode> quote_mode;
  int threads = 0;  ///< 0 means one for each core that the process may use.
};

}  // namespace warpfit::table
