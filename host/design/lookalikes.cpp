#include "design/lookalikes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cwctype>

#include "table/cells.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// Without what a reader overlooks: case, spaces, a final full stop, the width of letters, and
// whether an accent is part of its letter or follows it.
std::wstring outline(const std::string& label) {
  constexpr wchar_t kAccented = 0xc0;
  std::wstring shape;
  for (const wchar_t code : fold(label)) {
    if (code >= 0x300 && code <= 0x36f && !shape.empty()) {
      shape.back() = kAccented;
    } else if (code >= kAccented && code <= 0x24f) {
      shape += kAccented;
    } else if (code >= 0xff01 && code <= 0xff5e) {
      shape += static_cast<wchar_t>(code - 0xff01 + '!');
    } else if (std::iswgraph(code) != 0 && code != 0xa0) {
      shape += code;
    }
  }
  if (shape.ends_with('.')) shape.pop_back();
  return shape;
}

}  // namespace

// There may be millions of keys, so it sorts their outlines' hashes.
void warn_of_lookalikes(const std::string& column, const std::vector<std::string>& labels,
                        Warnings& warnings) {
  std::vector<std::pair<std::size_t, const std::string*>> hashed;
  hashed.reserve(labels.size());
  for (const std::string& label : labels) {
    hashed.emplace_back(std::hash<std::wstring>()(outline(label)), &label);
  }
  std::ranges::sort(hashed);
  const auto pair = std::ranges::adjacent_find(hashed, [](const auto& a, const auto& b) {
    return a.first == b.first && outline(*a.second) == outline(*b.second);
  });
  if (pair == hashed.end()) return;
  warnings.add(fmt::format("column {}: {} and {} look alike, but are read as two values",
                           quote(column), quote(*pair[0].second), quote(*pair[1].second)));
}

void check_numeric_keys(const std::string& column, const std::vector<std::string>& keys) {
  // Distinct decimals of up to 15 digits are distinct in float64.
  constexpr std::ptrdiff_t kMaxDigits = 15;
  const auto is_plain_integer = [](const std::string& key) {
    return std::ranges::all_of(key, is_digit) && (key.front() != '0' || key.size() == 1);
  };
  if (std::ranges::all_of(keys, is_plain_integer)) return;
  std::vector<std::pair<double, const std::string*>> numbers;
  for (const std::string& key : keys) {
    const Readings readings(key);
    const std::optional<double> value =
        readings.with_point ? readings.with_point : readings.with_comma;
    if (!value) return;
    if (std::ranges::count_if(key, is_digit) <= kMaxDigits) numbers.emplace_back(*value, &key);
  }
  std::ranges::sort(numbers);
  const auto pair = std::ranges::adjacent_find(numbers, {}, &decltype(numbers)::value_type::first);
  if (pair == numbers.end()) return;
  throw InvalidArgument(fmt::format(
      "column {}: the keys {} and {} are equal as numbers; spell them alike if they are one key, "
      "or use --text if they are two",
      quote(column), quote(*pair[0].second), quote(*pair[1].second)));
}

}  // namespace warpfit::table
