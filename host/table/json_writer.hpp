#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit::table {

/// A JSON document, as values at paths such as "/targets/0/name". Members keep their order.
class JsonWriter {
 public:
  /// A NaN is written as null.
  using Value =
      std::variant<bool, Index, double, std::string, std::vector<double>, std::vector<std::string>>;

  void set(std::string path, Value value) {
    values_.emplace_back(std::move(path), std::move(value));
  }
  void append(const JsonWriter& other) {
    values_.insert(values_.end(), other.values_.begin(), other.values_.end());
  }

  /// In ASCII, so that no control character in a name reaches a terminal.
  std::string text() const;

 private:
  std::vector<std::pair<std::string, Value>> values_;
};

}  // namespace warpfit::table
