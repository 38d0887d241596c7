#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace warpfit {

/// A column of the table that a model was fitted on, and how it became features. A model only
/// carries these, so that a front end can prepare new rows in the same way.
struct SourceColumn {
  enum class Kind {
    number,  ///< One feature.
    date,    ///< One feature: days since 1970-01-01.
    text,    ///< A feature of zeros and ones for each level but the reference level.
  };

  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> levels;  ///< Of a text column, in byte order.
  /// If true, the first level is the reference level and has no feature. A model without an
  /// intercept needs one text column with a feature for every level.
  bool has_reference_level = true;
  /// The missing-value codes that were declared for the table, if any were.
  std::optional<std::vector<std::string>> missing_codes;

  /// The index in `levels` of the first level that has a feature.
  std::ptrdiff_t first_encoded_level() const { return has_reference_level ? 1 : 0; }
  std::ptrdiff_t feature_count() const {
    if (kind != Kind::text) return 1;
    return levels.empty() ? 0 : std::ssize(levels) - first_encoded_level();
  }

  bool operator==(const SourceColumn&) const = default;
};

}  // namespace warpfit
