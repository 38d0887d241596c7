#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace warpfit::table {

/// Finds a file's columns by name: exactly, else ignoring case and outer spaces.
class ColumnNames {
 public:
  /// A column with an empty name is never found.
  ColumnNames(std::string file, std::vector<std::string> names);

  /// Throws InvalidArgument if several columns share the name, or, suggesting the nearest, if none
  /// has it.
  std::size_t find(const std::string& name) const;
  bool contains(const std::string& name) const;
  /// Every column of each name, of which there must be at least one.
  std::set<std::size_t> find_all(const std::vector<std::string>& names) const;

 private:
  std::vector<std::size_t> matches(const std::string& name) const;
  std::string explain_unsupported_syntax(const std::string& name) const;
  std::string suggest_name(const std::string& name) const;
  [[noreturn]] void reject_unknown(const std::string& name) const;

  std::string file_;
  std::vector<std::string> names_;
  std::map<std::wstring, std::vector<std::size_t>> by_folded_name_;
};

}  // namespace warpfit::table
