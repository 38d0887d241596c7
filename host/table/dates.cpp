#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <string>

#include "table/cells.hpp"
#include "table/field_scanner.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

constexpr double kSecondsPerDay = 86'400;
constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

// A number of up to four digits, or the name of a month.
struct DatePart {
  int value = 0;
  std::size_t digits = 0;

  bool is_name() const { return digits == 0 && value > 0; }
  bool is_short() const { return digits == 1 || digits == 2; }
  bool is_month() const { return is_short() || is_name(); }
  bool is_year() const { return digits == 2 || digits == 4; }
};

DatePart take_number(std::string_view& text) {
  const std::string_view digits = consume_digits(text);
  DatePart part{.digits = digits.size()};
  for (const char digit : digits.substr(0, 4)) part.value = 10 * part.value + (digit - '0');
  return part;
}

// Takes one of `names`, or three or more of its first letters. Returns its place from 1, or 0.
int take_name(std::string_view& text, std::span<const std::string_view> names) {
  const auto is_letter = [](char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; };
  const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_letter));
  for (std::size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (!is_spelling_of(word, names[i].substr(0, word.size()))) continue;
    text.remove_prefix(word.size());
    return static_cast<int>(i + 1);
  }
  return 0;
}

DatePart take_part(std::string_view& text) {
  if (const int month = take_name(text, kMonths); month > 0) return {.value = month};
  const DatePart part = take_number(text);
  if (part.is_short()) consume_prefix(text, {"st", "nd", "rd", "th"});
  return part;
}

std::string_view consume_separator(std::string_view& text) {
  return consume_prefix(text,
                        {"-", "/", ". ", ".", ", ", " ", "\u5e74", "\u6708"});  // Year, month.
}

// Z, UTC, +01, +0100 or +01:00, as seconds ahead of UTC. Anything else is left in the text.
int consume_time_zone(std::string_view& text) {
  consume_prefix(text, {" "});
  consume_prefix(text, {"Z", "UTC", "GMT"});
  std::string_view rest = text;
  const std::string_view sign = consume_prefix(rest, {"+", "-"});
  if (sign.empty()) return 0;
  const DatePart first = take_number(rest);
  const int hours = first.digits == 4 ? first.value / 100 : first.value;
  int minutes = first.digits == 4 ? first.value % 100 : 0;
  if (first.digits == 2 && !consume_prefix(rest, {":"}).empty()) minutes = take_number(rest).value;
  if ((first.digits != 2 && first.digits != 4) || hours > 23 || minutes > 59) return 0;
  text = rest;
  return (sign == "-" ? -60 : 60) * (60 * hours + minutes);
}

// A time with colons and an optional zone, as seconds from midnight in UTC.
std::optional<double> read_extended_time(std::string_view text) {
  DatePart hour = take_number(text);
  if (!hour.is_short() || consume_prefix(text, {":"}).empty()) return {};
  const DatePart minute = take_number(text);
  std::optional<double> second = 0;
  if (!consume_prefix(text, {":"}).empty()) {
    const char* start = start_of(text);
    if (consume_digits(text).size() != 2) return {};
    const std::string_view mark = consume_prefix(text, {".", ","});
    consume_digits(text);
    second = parse_number({start, start_of(text)}, mark.empty() ? '.' : mark.front());
  }
  consume_prefix(text, {" ", "\u202f", "\u00a0"});
  if (const std::string_view half = consume_prefix(text, {"AM", "PM", "am", "pm"}); !half.empty()) {
    if (hour.value < 1 || hour.value > 12) return {};
    hour.value = hour.value % 12 + (half == "PM" || half == "pm" ? 12 : 0);
  }
  const int zone = consume_time_zone(text);
  // There may be a leap second, and 24:00 ends a day.
  if (!text.empty() || minute.digits != 2 || minute.value > 59 || !second || *second >= 61)
    return {};
  const double seconds = 60 * (60 * hour.value + minute.value) + *second;
  if (hour.value > 23 && seconds != kSecondsPerDay) return {};
  return seconds - zone;
}

// `digits` are hh, hhmm or hhmmss. `suffix` may hold a fraction of a second, and a zone.
std::optional<double> read_basic_time(std::string_view digits, std::string_view suffix) {
  if (digits.size() != 2 && digits.size() != 4 && digits.size() != 6) return {};
  std::string text(digits.substr(0, 2));
  text.append(":").append(digits.size() == 2 ? "00" : digits.substr(2, 2));
  if (digits.size() == 6) text.append(":").append(digits.substr(4));
  return read_extended_time(text.append(suffix));
}

// All that follows a date, as seconds from its midnight in UTC.
std::optional<double> read_time(std::string_view text) {
  if (text.empty()) return 0;
  const std::string_view separator = consume_prefix(text, {"T", ", ", "  ", " ", "_"});
  if (separator.empty()) return {};
  std::string_view suffix = text;
  const std::string_view digits = consume_digits(suffix);
  if (suffix.starts_with(':')) return read_extended_time(text);
  if (digits.size() == 2 && separator != "T") return {};
  return read_basic_time(digits, suffix);
}

std::optional<double> days_since_epoch(DatePart year, DatePart month, DatePart day,
                                       double seconds) {
  if (!year.is_year() || !month.is_month() || !day.is_short()) return {};
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
  const std::chrono::year_month_day date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return {};
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
         seconds / kSecondsPerDay;
}

// 2024-01 or Jan 2024, as its first day.
std::optional<double> read_month(DatePart first, std::string_view divider, DatePart second) {
  constexpr DatePart kFirstDay{1, 1};
  if (first.is_name() && second.digits == 4) return days_since_epoch(second, first, kFirstDay, 0);
  const bool plain = second.digits == 2 && (divider == "-" || divider == "/");
  if (first.digits != 4 || !(plain || second.is_name() || divider == "\u5e74")) return {};
  return days_since_epoch(first, second, kFirstDay, 0);
}

}  // namespace

std::optional<double> DateReadings::under(std::optional<DateOrder> order) const {
  if (order) return order == DateOrder::day_first ? day_first : month_first;
  if (day_first && month_first && day_first != month_first) return {};
  return day_first ? day_first : month_first;
}

std::optional<double> read_compact_date(std::string_view cell) {
  const std::string_view digits = consume_digits(cell);
  if (digits.size() < 6 || digits.size() % 2 != 0) return {};
  const auto parse_part = [digits](std::size_t offset, std::size_t length) {
    std::string_view part = digits.substr(offset, length);
    return take_number(part);
  };
  const DatePart year = parse_part(0, 4);
  // Unix times of the 2020s have ten digits and start with 16 to 18.
  if (year.value < (digits.size() > 8 ? 1900 : 1800) || year.value > 2199) return {};
  // pandas writes integers as floats in a column with a missing value.
  if (cell == ".0") cell = {};
  if (digits.size() == 6) {
    return cell.empty() ? days_since_epoch(year, parse_part(4, 2), {1, 1}, 0) : std::nullopt;
  }
  const std::optional<double> seconds =
      digits.size() == 8 ? read_time(cell) : read_basic_time(digits.substr(8), cell);
  if (!seconds) return {};
  return days_since_epoch(year, parse_part(4, 2), parse_part(6, 2), *seconds);
}

DateReadings read_date(std::string_view cell) {
  cell = trim(cell);
  if (const std::optional<double> days = read_compact_date(cell)) return {days, days};
  if (take_name(cell, kWeekdays) > 0) consume_separator(cell);
  const DatePart first = take_part(cell);
  const std::string_view divider = consume_separator(cell);
  if (divider.empty()) return {};
  const DatePart second = take_part(cell);
  const std::string_view other_divider = consume_separator(cell);
  if (cell.empty()) {
    const std::optional<double> month = read_month(first, divider, second);
    return {month, month};
  }
  const DatePart third = take_part(cell);
  consume_prefix(cell, {"\u65e5"});  // Day.
  const std::optional<double> seconds = read_time(cell);
  if (other_divider.empty() || !seconds) return {};

  const bool named = first.is_name() || second.is_name();
  // Neither 1-2/10, nor 1 2 10, nor the version 1.2.10.
  const bool like_version = divider == "." && first.digits + second.digits + third.digits < 6;
  if (!named && divider != "\u5e74" &&
      (divider != other_divider || divider == " " || divider == ", " || like_version)) {
    return {};
  }
  if (first.digits == 4) {
    const std::optional<double> days = days_since_epoch(first, second, third, *seconds);
    return {days, days};
  }
  DateReadings readings{.day_first = days_since_epoch(third, second, first, *seconds),
                        .month_first = days_since_epoch(third, first, second, *seconds),
                        .needs_order = !named,
                        .short_year = third.digits == 2};
  if (named) readings.day_first = readings.month_first = readings.under({});
  return readings;
}

}  // namespace warpfit::table
