#include "table/cell_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "table/dates.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

constexpr std::string_view kMissingAdvice = "; if it marks a missing value, add it to --missing";

std::optional<double> read_number(std::string_view cell, DecimalSeparator mark) {
  if (mark == DecimalSeparator::point) return parse_number(cell, '.');
  if (mark == DecimalSeparator::comma) return parse_number(cell, ',');
  const Readings readings(cell);
  if (mark == DecimalSeparator::presumed_point) {
    const bool doubtful = readings.is_ambiguous() && cell.find(',') != std::string_view::npos;
    return doubtful ? std::nullopt : readings.with_point;
  }
  if (readings.is_ambiguous()) return {};
  return readings.with_point ? readings.with_point : readings.with_comma;
}

std::string explain_invalid_number(std::string_view cell, std::string_view type_advice) {
  const Readings readings(cell);
  if (readings.is_ambiguous()) {
    return fmt::format("could be {} or {}; say which with --decimal point or --decimal comma",
                       readings.with_point.value_or(0), readings.with_comma.value_or(0));
  }
  if (readings.is_number()) {
    return fmt::format("needs --decimal {}, but the column is read with the other mark",
                       readings.with_point ? "point" : "comma");
  }
  return fmt::format(
      "is not a {}{}{}",
      is_quantity(cell) ? "plain number: only a sign may stand beside it, in front" : "number",
      kMissingAdvice, type_advice);
}

std::string explain_invalid_date(std::string_view cell, std::string_view type_advice) {
  const DateReadings readings = read_date(cell);
  if (readings.day_first && readings.month_first) {
    return "could have the day or the month first; say which with --dates day-first or --dates "
           "month-first";
  }
  if (readings.is_date()) {
    return fmt::format("needs --dates {}, but the column is read in the other order",
                       readings.day_first ? "day-first" : "month-first");
  }
  return fmt::format("is not a date{}{}", kMissingAdvice, type_advice);
}

}  // namespace

std::optional<double> CellReader::read_value(std::string_view cell) const {
  if (type == CellType::date) return read_date(cell).under(date_order);
  const std::optional<double> value = read_number(cell, mark);
  return value && std::abs(*value) <= largest ? value : std::nullopt;
}

bool CellReader::is_level(const Field& field) const {
  if (is_missing_level(field, missing_codes != nullptr)) return false;
  return !missing_like_levels || std::ranges::count(*missing_like_levels, trim(field.text)) > 0;
}

bool CellReader::is_missing_code(std::string_view cell) const {
  if (missing_codes->contains(cell)) return true;
  if (!missing_codes->has_numbers()) return false;
  const std::optional<double> value = read_number(cell, mark);
  return value && missing_codes->find_number(*value) != nullptr;
}

std::string CellReader::get_error_message(std::string_view cell) const {
  if (type == CellType::date) return explain_invalid_date(cell, type_advice);
  const std::optional<double> value = read_number(cell, mark);
  if (!value) return explain_invalid_number(cell, type_advice);
  return std::isinf(*value) ? "is infinite" : "is too large for float32; use --precision float64";
}

}  // namespace warpfit::table
