#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/cells.hpp"
#include "table/read_options.hpp"

namespace warpfit::table {

/// What is known of a column's decimal mark.
enum class DecimalSeparator {
  point,
  comma,
  presumed_point,  ///< Nothing shows it; 1.234 is a fraction, and 1,234 an error.
  unknown,         ///< Both 1.234 and 1,234 are errors.
};

enum class CellType {
  number,
  date,
  word,
  presence,  ///< Zero for anything that is not missing.
};

/// How the cells of one column are read.
struct CellReader {
  std::size_t column = 0;
  CellType type = CellType::number;
  DecimalSeparator mark = DecimalSeparator::point;
  std::optional<DateOrder> date_order;
  double largest = std::numeric_limits<double>::max();
  const MissingCodes* missing_codes = nullptr;  ///< Null without --missing.
  bool is_categorical = false;                  ///< Then `is_missing_level` applies.
  /// For a model's column: its levels for which `is_missing` holds. Other such cells are missing.
  std::optional<std::vector<std::string>> missing_like_levels;
  /// Ends the message about a cell of another type: the flags that can change the column's type.
  std::string_view type_advice;

  /// NaN if `field` is missing, and nothing if it is invalid. A string gives zero.
  std::optional<double> read(const Field& field) const {
    if ((is_missing(field.text) && (!is_categorical || !is_level(field))) ||
        (missing_codes != nullptr && is_missing_code(field.text))) {
      return std::numeric_limits<double>::quiet_NaN();
    }
    return type == CellType::number || type == CellType::date ? read_value(field.text) : 0;
  }
  /// Why `read` gives nothing; it follows the cell in a message.
  std::string get_error_message(std::string_view cell) const;

  /// As `read`, for a cell that should hold a number or a date.
  std::optional<double> read_value(std::string_view cell) const;
  /// Whether a `field` that is spelled as a missing value is a level.
  bool is_level(const Field& field) const;
  bool is_missing_code(std::string_view cell) const;
};

/// For a column that `--text` can make categorical.
inline constexpr std::string_view kTextAdvice = "; if the column holds labels, use --text";

}  // namespace warpfit::table
