#include "table/missing_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "table/cells.hpp"
#include "table/text.hpp"

namespace warpfit::table {

void MissingCodes::add(const std::string& code) {
  if (code.empty() || contains(code)) return;
  const Readings readings(code);
  if (const auto value = readings.with_point ? readings.with_point : readings.with_comma) {
    numbers_.push_back({*value, spellings_.size()});
  }
  spellings_.push_back(code);
}

bool MissingCodes::contains(std::string_view cell) const {
  return std::ranges::find(spellings_, trim(cell)) != spellings_.end();
}

bool is_missing_level(const Field& field, bool has_declared_codes) {
  // Case counts: Na is sodium, and Nan is a name.
  static constexpr std::string_view kMarkers[] = {
      "NA",  "na",   "N/A",  "n/a",  "N.A.", "n.a.",   "<NA>",   "NaN", "nan", "NAN",
      "NaT", "-nan", "NULL", "null", "Null", "(null)", "(NULL)", "\\N", "?",   "."};
  const std::string_view text = trim(field.text);
  if (text.empty() || text.front() == '#' || text.starts_with("Err:")) return true;
  return !field.quoted && !has_declared_codes &&
         std::ranges::find(kMarkers, text) != std::end(kMarkers);
}

void MissingCounts::add(std::size_t column, std::string_view spelling, Index count) {
  constexpr std::size_t kMaxSpellings = 8;
  if (column >= columns_.size()) columns_.resize(column + 1);
  auto& [spellings, other_count] = columns_[column];
  const auto entry = std::ranges::find(spellings, spelling, &SpellingCount::spelling);
  if (entry != spellings.end()) {
    entry->count += count;
  } else if (spellings.size() < kMaxSpellings) {
    spellings.push_back({std::string(spelling), count});
  } else {
    other_count += count;
  }
}

void MissingCounts::merge(const MissingCounts& other) {
  if (other.columns_.size() > columns_.size()) columns_.resize(other.columns_.size());
  for (std::size_t column = 0; column < other.columns_.size(); ++column) {
    for (const auto& [spelling, count] : other.columns_[column].spellings) {
      add(column, spelling, count);
    }
    columns_[column].other_count += other.columns_[column].other_count;
  }
}

std::string MissingCounts::format(const std::vector<std::string>& names) const {
  constexpr std::size_t kMaxListedColumns = 12;
  const auto count_cells = [this](std::size_t column) {
    Index cell_count = columns_[column].other_count;
    for (const SpellingCount& entry : columns_[column].spellings) cell_count += entry.count;
    return cell_count;
  };
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (!columns_[column].spellings.empty()) columns.push_back(column);
  }
  std::ranges::sort(columns, {},
                    [&](std::size_t column) { return std::pair(-count_cells(column), column); });

  std::string text;
  for (std::size_t i = 0; i < std::min(columns.size(), kMaxListedColumns); ++i) {
    const auto& [spellings, other_count] = columns_[columns[i]];
    text += fmt::format("{}column {}", i == 0 ? "" : "; ", quote(names[columns[i]]));
    const char* separator = " has";
    for (const auto& [spelling, count] : spellings) {
      text +=
          fmt::format("{} {} {}", separator, count, spelling.empty() ? "empty" : quote(spelling));
      separator = ",";
    }
    if (other_count > 0) text += fmt::format(", {} in other spellings", other_count);
  }
  if (columns.size() > kMaxListedColumns) {
    text +=
        "; and " + count_of(static_cast<Index>(columns.size() - kMaxListedColumns), "more column");
  }
  return text;
}

}  // namespace warpfit::table
