#include "table/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cwctype>

#include "base/character.hpp"

namespace warpfit::table {

std::string_view trim(std::string_view text) {
  const auto is_plain = [](char byte) { return static_cast<signed char>(byte) > ' '; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00a0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::wstring fold(std::string_view text) {
  std::wstring folded;
  for (text = trim(text); !text.empty();) {
    folded += static_cast<wchar_t>(std::towlower(consume_character(text).code));
  }
  return folded;
}

std::string quote(std::string_view text) {
  constexpr int kMaxCharacters = 60;
  // An exception's message ends at a NUL, so the escapes cannot wait until it is printed.
  std::string shown;
  for (int i = 0; i < kMaxCharacters && !text.empty(); ++i) {
    shown += printable(consume_character(text).bytes);
  }
  return fmt::format("'{}{}'", shown, text.empty() ? "" : "...");
}

std::string quote_list(const std::vector<std::string>& texts) {
  constexpr std::size_t kMaxListed = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(texts.size(), kMaxListed); ++i) {
    list += (i == 0 ? "" : ", ") + quote(texts[i]);
  }
  if (texts.size() > kMaxListed) list += fmt::format(" and {} more", texts.size() - kMaxListed);
  return list;
}

// A spreadsheet runs a cell that starts with = + - or @, unless an apostrophe comes first. In
// some languages it starts a new cell at a semicolon, whatever the quotes.
std::string csv_field(std::string_view text) {
  const std::string shown = printable(text);
  std::string cell;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const bool starts_cell = i == 0 || shown[i - 1] == ';';
    if (starts_cell && trim(std::string_view(shown).substr(i)).find_first_of("=+-@") == 0)
      cell += '\'';
    cell.append(shown[i] == '"' ? 2 : 1, shown[i]);
  }
  const bool plain = !cell.empty() && cell.find_first_of(",;\"") == std::string::npos;
  return plain ? cell : fmt::format("\"{}\"", cell);
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace warpfit::table
