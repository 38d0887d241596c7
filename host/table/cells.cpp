#include "table/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>

#include "table/field_scanner.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

char to_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | 0x20) : byte;
}

std::optional<double> parse_plain(std::string_view text, char decimal_mark) {
  double value = 0;
  const char* end = end_of(text);
  const auto [stop, error] = fast_float::from_chars_advanced(
      start_of(text), end, value,
      fast_float::parse_options(fast_float::chars_format::general, decimal_mark));
  if (error == std::errc::invalid_argument || stop != end || std::isnan(value)) return {};
  return value;
}

// 1,234,567.8, or 12,34,567.8 as in India.
std::optional<double> parse_grouped(std::string_view text, char decimal_mark) {
  std::string plain(consume_digits(text));
  if (plain.empty() || plain.size() > 3 || plain.front() == '0') return {};
  const std::string_view mark = consume_prefix(
      text, {decimal_mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"});
  if (mark.empty()) return {};
  std::string_view group;
  do {
    group = consume_digits(text);
    if (group.size() != 3 && (group.size() != 2 || mark != ",")) return {};
    plain += group;
  } while (!consume_prefix(text, {mark}).empty());
  if (group.size() != 3 || !(text.empty() || text.front() == decimal_mark)) return {};
  return parse_plain(plain.append(text), decimal_mark);
}

}  // namespace

bool is_spelling_of(std::string_view text, std::string_view word) {
  return std::ranges::equal(word, text, {}, {}, to_lower);
}

std::string_view consume_prefix(std::string_view& text,
                                std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (text.empty() || text.front() != prefix.front() || !text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return prefix;
  }
  return {};
}

std::string_view consume_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool is_spelling_of_missing(std::string_view cell) {
  static constexpr std::string_view kSpellings[] = {
      "na",  "nan",  "-nan", "n/a",  "n.a.", "<na>", "nat",     "null",   "(null)", "none",
      "nil", "\\n",  "?",    ".",    "..",   "-",    "--",      "\u2013", "\u2014", "missing",
      "#na", "#n/a", "#nv",  "#n/d", "#n/b", "#n/v", "1.#qnan", "-1.#ind"};
  cell = trim(cell);
  if (cell.empty()) return true;
  // Spreadsheet errors in any language: #DIV/0!, #NAME?, #WERT!, and LibreOffice's Err:502.
  if (cell.front() == '#' && (cell.back() == '!' || cell.back() == '?')) return true;
  if (cell.starts_with("Err:")) return true;
  // Most words share their length and their last letter with no spelling.
  static constexpr auto kLengthsByLastByte = [] {
    std::array<std::uint16_t, 256> lengths{};
    for (const std::string_view spelling : kSpellings) {
      lengths[spelling.back() & 0xff] |= 1 << spelling.size();
    }
    return lengths;
  }();
  if ((kLengthsByLastByte[to_lower(cell.back()) & 0xff] >> cell.size() % 16 & 1) == 0) return false;
  return std::ranges::any_of(
      kSpellings, [cell](std::string_view spelling) { return is_spelling_of(cell, spelling); });
}

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  cell = trim(cell);
  const std::string_view sign = consume_prefix(cell, {"+", "-", "\u2212"});
  // "1," is a number and a separator.
  if (cell.empty() || cell.front() == '-' || cell.back() == ',') return {};
  std::optional<double> value = parse_plain(cell, decimal_mark);
  if (!value) value = parse_grouped(cell, decimal_mark);
  if (value && !sign.empty() && sign != "+") value = -*value;
  return value;
}

Readings::Readings(std::string_view cell) : with_point(parse_number(cell, '.')) {
  // A point can mark thousands only before three digits, which end the cell or a group.
  const std::size_t point = cell.find('.');
  const bool plain_fraction = with_point && point != std::string_view::npos &&
                              is_digit(cell.back()) && cell.size() - point != 4;
  if (!plain_fraction) with_comma = parse_number(cell, ',');
}

bool is_quantity(std::string_view cell) {
  constexpr std::size_t kLongestUnit = 6;
  while (!consume_prefix(cell, {" ", "\u00a0", "(", "-", "<", ">", "=", "~", "'", "$", "R$", "US$",
                                "\u20ac", "\u00a3", "\u00a5", "\uffe5", "\u20b9", "\u20a9"})
              .empty()) {
  }
  const std::size_t unit = cell.find_last_of("0123456789") + 1;
  return cell.size() - unit <= kLongestUnit && Readings(cell.substr(0, unit)).is_number();
}

}  // namespace warpfit::table
