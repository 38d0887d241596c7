#pragma once

#include <string>
#include <vector>

#include "table/console.hpp"

namespace warpfit::table {

/// Warns of one pair, if any, of a column's labels that a reader would take for the same.
void warn_of_lookalikes(const std::string& column, const std::vector<std::string>& labels,
                        Warnings& warnings);

/// Throws InvalidArgument if the `keys` of `column` are all numbers and two are equal, as 1.1 and
/// 1.10 are: they may be one number or two codes.
void check_numeric_keys(const std::string& column, const std::vector<std::string>& keys);

}  // namespace warpfit::table
