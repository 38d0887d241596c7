// What the text of one cell means.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

namespace warpfit::table {

inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// Whether `text` is this lower-case ASCII word, in any case.
bool is_spelling_of(std::string_view text, std::string_view word);

/// Removes and returns the first of `prefixes` that starts the text; empty if none does.
std::string_view consume_prefix(std::string_view& text,
                                std::initializer_list<std::string_view> prefixes);
/// Removes and returns the digits that start the text.
std::string_view consume_digits(std::string_view& text);

bool is_spelling_of_missing(std::string_view cell);

/// Empty, or a usual spelling of a missing value. Of those, only Err:502 and its kin end in a
/// digit.
inline bool is_missing(std::string_view cell) {
  return cell.empty() ||
         ((!is_digit(cell.back()) || cell.front() == 'E') && is_spelling_of_missing(cell));
}

/// The cell as a number with this decimal mark, '.' or ','. The other mark, a space or an
/// apostrophe may group its thousands. The result may be infinite.
std::optional<double> parse_number(std::string_view cell, char decimal_mark);

/// A cell under each decimal mark.
struct Readings {
  std::optional<double> with_point;
  std::optional<double> with_comma;

  explicit Readings(std::string_view cell);

  bool is_number() const { return with_point || with_comma; }
  /// As 1,234 and 1.234 are.
  bool is_ambiguous() const { return with_point && with_comma && *with_point != *with_comma; }
};

/// A number with a currency, a unit or the like beside it: `$5`, `12 kg`, `(3.5)`, `<0.1`.
bool is_quantity(std::string_view cell);

}  // namespace warpfit::table
