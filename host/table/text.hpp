// UTF-8 text. These rely on the C.UTF-8 locale that main sets.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfit/text.hpp"

namespace warpfit::table {

/// Without outer spaces, tabs and no-break spaces.
std::string_view trim(std::string_view text);

/// Trimmed and in lower case, for comparing names.
std::wstring fold(std::string_view text);

/// In single quotes, and cut short if it is long, for a message.
std::string quote(std::string_view text);

/// The first few, each quoted, and the count of the rest.
std::string quote_list(const std::vector<std::string>& texts);

/// As a field of a CSV file that stays text in a spreadsheet.
std::string csv_field(std::string_view text);

/// "1 row" or "2 rows".
std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace warpfit::table
