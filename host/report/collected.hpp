#pragma once

#include <string>
#include <vector>

#include "report/axis.hpp"
#include "report/collector.hpp"
#include "report/kept_rows.hpp"

namespace warpfit::report {

/// A column of numbers or dates.
struct Feature {
  std::string name;
  Scale scale = Scale::linear;
  Index place = 0;  ///< In x.
};

/// What a Collector holds. A kept row has the features; each target's true value, prediction and
/// error; then its level of the hue.
struct Collected {
  static constexpr std::size_t kMaxFeatures = 500;
  static constexpr std::size_t kMaxTargets = 4;

  std::vector<Feature> features;
  std::vector<std::string> targets;
  std::vector<std::string> target_columns;  ///< The targets cycle through these.
  std::size_t all_features = 0;             ///< Of numbers and dates, with those past the limit.
  std::size_t all_targets = 0;
  std::size_t text_columns = 0;

  SourceColumn hue;  ///< The first text column with a colour for each level, or else no levels.
  Index hue_place = 0;

  std::vector<KeptRows> parts;

  const std::string& get_observed_name(std::size_t target) const {
    return target_columns[target % target_columns.size()];
  }
  std::size_t true_column(std::size_t target) const { return features.size() + 3 * target; }
  std::size_t predicted_column(std::size_t target) const { return true_column(target) + 1; }
  std::size_t error_column(std::size_t target) const { return true_column(target) + 2; }
  std::size_t hue_column() const { return true_column(targets.size()); }

  const KeptRows& rows(Part part) const { return parts[static_cast<int>(part)]; }

  /// The rows that the fit has seen least: test, or else validation, or else training rows.
  Part judged_part() const {
    if (rows(Part::test).seen() > 0) return Part::test;
    return rows(Part::validation).seen() > 0 ? Part::validation : Part::train;
  }
};

}  // namespace warpfit::report
