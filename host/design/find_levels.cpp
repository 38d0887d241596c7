#include "design/find_levels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "design/lookalikes.hpp"
#include "design/string_dictionary.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit::table {
namespace {

// What the pass finds in one text feature.
struct LevelCounts {
  std::size_t place = 0;  // Among the features.
  StringDictionary labels;
  std::vector<bool> in_complete_row;  // For each label.
  bool has_gaps = false;
  bool identifier = false;

  std::vector<std::string> levels() const {
    std::vector<std::string> used;
    for (std::size_t id = 0; id < in_complete_row.size(); ++id) {
      if (in_complete_row[id]) used.push_back(labels.all()[id]);
    }
    std::ranges::sort(used);
    return used;
  }
};

class LevelFinder {
 public:
  LevelFinder(TableFile& table, ChosenColumns& chosen)
      : table_(table), features_(chosen.features), cells_(chosen.cells()) {
    for (std::size_t place = 0; place < cells_.size(); ++place) {
      if (place < features_.size() && cells_[place].type == CellType::word) {
        censuses_.push_back({.place = place});
      } else if (cells_[place].missing_codes == nullptr) {
        cells_[place].type = CellType::presence;
      }
    }
  }

  // False if a column with gaps was left out, so that more rows are complete than were thought.
  bool run(Warnings& warnings) {
    if (censuses_.empty()) return true;
    table_.read(cells_, {.task = "Finding levels"}, [this](const RowBatch& batch) { add(batch); });
    bool final = true;
    std::set<std::size_t> left_out;
    for (const LevelCounts& census : censuses_) {
      FeatureColumn& feature = features_[census.place];
      const std::vector<std::string>& labels = census.labels.all();
      feature.source.levels = census.levels();
      if (census.identifier) {
        leave_out_identifier(feature.source.name, labels.front(), warnings);
      } else if (labels.size() == 1) {
        leave_out(feature.source.name, "its only value is " + quote(labels.front()), warnings);
      } else {
        continue;
      }
      left_out.insert(feature.cells.column);
      final = final && !census.has_gaps;
    }
    std::erase_if(features_, [&](const FeatureColumn& feature) {
      return left_out.contains(feature.cells.column);
    });
    return final;
  }

 private:
  void add(const RowBatch& batch) {
    for (std::size_t i = 0; i < batch.lines.size(); ++i) {
      const auto row = std::span(batch.values).subspan(i * cells_.size(), cells_.size());
      const bool complete = !has_missing_value(row);
      for (LevelCounts& census : censuses_) {
        if (std::isnan(row[census.place])) {
          census.has_gaps = true;
        } else if (!census.identifier) {
          add_string(census, batch.word(row[census.place]), batch.lines[i], complete);
        }
      }
    }
  }

  void add_string(LevelCounts& census, std::string_view word, Index line, bool complete) {
    const FeatureColumn& feature = features_[census.place];
    const std::size_t id = census.labels.add(word, table_, line, feature.cells.column);
    if (id < census.in_complete_row.size()) {
      if (complete) census.in_complete_row[id] = true;
      return;
    }
    census.in_complete_row.push_back(complete);
    census.identifier = id == kMaxLevels && !feature.asked_for;
    if (id > 0 && ++terms_ > kMaxColumns) {
      throw InvalidArgument(
          fmt::format("{}: too many levels; a fit takes at most {} columns, and each level is one",
                      table_.locate(line, feature.cells.column), kMaxColumns));
    }
    if (census.identifier) terms_ -= kMaxLevels;
  }

  TableFile& table_;
  std::vector<FeatureColumn>& features_;
  std::vector<CellReader> cells_;
  std::vector<LevelCounts> censuses_;
  Index terms_ = 0;
};

}  // namespace

void find_levels(TableFile& table, ChosenColumns& chosen, Warnings& warnings) {
  while (!LevelFinder(table, chosen).run(warnings)) {
  }
  for (const FeatureColumn& feature : chosen.features) {
    warn_of_lookalikes(feature.source.name, feature.source.levels, warnings);
    const std::vector<std::string>& levels = feature.source.levels;
    if (const auto level = std::ranges::find_if(levels, is_missing); level != levels.end()) {
      warnings.add(fmt::format(
          "column {}: {} is read as a level; if it marks a missing value, add it to --missing",
          quote(feature.source.name), quote(*level)));
    }
    if (levels.size() != 1) continue;
    warnings.add(fmt::format("column {} gives no term: every complete row has {}",
                             quote(feature.source.name), quote(feature.source.levels.front())));
  }
}

// The indicators of all of one column's levels add up to a constant, which takes the intercept's
// place. Those of a second column would then be collinear.
void remove_reference_levels(const TableFile& table, const ColumnSelection& roles,
                             ChosenColumns& chosen) {
  if (roles.intercept) return;
  const std::set<std::size_t> endogenous = table.names().find_all(roles.endogenous);
  const std::set<std::size_t> instruments = table.names().find_all(roles.instruments);
  const auto remove_first = [&](bool is_endogenous, bool is_instrument) {
    for (FeatureColumn& feature : chosen.features) {
      const std::size_t column = feature.cells.column;
      if (feature.source.levels.size() < 2 || endogenous.contains(column) != is_endogenous ||
          instruments.contains(column) != is_instrument) {
        continue;
      }
      feature.source.has_reference_level = false;
      return true;
    }
    return false;
  };
  if (remove_first(/*is_endogenous=*/false, /*is_instrument=*/false)) return;
  remove_first(/*is_endogenous=*/true, /*is_instrument=*/false);
  remove_first(/*is_endogenous=*/false, /*is_instrument=*/true);
}

}  // namespace warpfit::table
