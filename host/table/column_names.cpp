#include "table/column_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

// Levenshtein's distance between the starts of two names.
std::size_t edit_distance(std::wstring_view from, std::wstring_view to) {
  constexpr std::size_t kComparedLength = 64;
  to = to.substr(0, kComparedLength);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const wchar_t character : from.substr(0, kComparedLength)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (character == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

ColumnNames::ColumnNames(std::string file, std::vector<std::string> names)
    : file_(std::move(file)), names_(std::move(names)) {
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (!names_[column].empty()) by_folded_name_[fold(names_[column])].push_back(column);
  }
}

std::vector<std::size_t> ColumnNames::matches(const std::string& name) const {
  const auto alike = by_folded_name_.find(fold(name));
  if (alike == by_folded_name_.end()) reject_unknown(name);
  std::vector<std::size_t> exact = alike->second;
  std::erase_if(exact, [&](std::size_t column) { return names_[column] != name; });
  return exact.empty() ? alike->second : exact;
}

bool ColumnNames::contains(const std::string& name) const {
  return by_folded_name_.contains(fold(name));
}

std::size_t ColumnNames::find(const std::string& name) const {
  const std::vector<std::size_t> columns = matches(name);
  if (columns.size() > 1) {
    throw InvalidArgument(
        fmt::format("{}: columns {} and {} are both named {}; rename them with --names", file_,
                    columns[0] + 1, columns[1] + 1, quote(name)));
  }
  return columns.front();
}

std::set<std::size_t> ColumnNames::find_all(const std::vector<std::string>& names) const {
  std::set<std::size_t> columns;
  for (const std::string& name : names) {
    for (const std::size_t column : matches(name)) columns.insert(column);
  }
  return columns;
}

// For a list or an expression of known columns where one name is expected; otherwise empty.
std::string ColumnNames::explain_unsupported_syntax(const std::string& name) const {
  constexpr std::string_view kOperators = "()*/:^+";
  const std::string delimiters = std::string(kOperators) + ',';
  std::size_t part_count = 0;
  std::size_t known_count = 0;
  for (std::size_t start = 0; start <= name.size(); ++part_count) {
    const std::size_t end = std::min(name.find_first_of(delimiters, start), name.size());
    known_count += by_folded_name_.count(fold(std::string_view(name).substr(start, end - start)));
    start = end + 1;
  }
  if (known_count > 0 && name.find_first_of(kOperators) != std::string::npos) {
    return "; transforms and interactions are not supported, so add the result to the file as a "
           "column.";
  }
  return known_count == part_count ? "; this flag takes one column, not a list." : "";
}

std::string ColumnNames::suggest_name(const std::string& name) const {
  const std::wstring requested = fold(name);
  // A name that holds the requested one, as "price (USD)" holds "price", is one edit away.
  const std::string* nearest = nullptr;
  std::size_t min_distance = (requested.size() + 1) / 2 + 1;
  for (const auto& [folded, columns] : by_folded_name_) {
    const bool holds_it = requested.size() > 2 && folded.find(requested) != std::wstring::npos;
    const std::size_t distance = holds_it ? 1 : edit_distance(requested, folded);
    if (distance >= min_distance || distance >= std::max(requested.size(), folded.size())) continue;
    min_distance = distance;
    nearest = &names_[columns.front()];
  }
  if (nearest == nullptr) return ".";
  std::string message = fmt::format("; did you mean {}?", quote(*nearest));
  if (nearest->find(',') != std::string::npos) {
    message += " In a list of names, one with a comma goes in double quotes.";
  }
  return message;
}

void ColumnNames::reject_unknown(const std::string& name) const {
  const std::string explanation = explain_unsupported_syntax(name);
  std::string message = fmt::format("{} has no column {}{}", file_, quote(name),
                                    explanation.empty() ? suggest_name(name) : explanation);
  std::vector<std::string> names = names_;
  std::erase(names, "");
  if (!names.empty()) message += " Its columns are " + quote_list(names);
  if (by_folded_name_.contains(L"c1")) message += "; without a header, name them with --names";
  throw InvalidArgument(message);
}

}  // namespace warpfit::table
