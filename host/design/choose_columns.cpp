#include "design/choose_columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>
#include <set>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

using Columns = std::vector<std::size_t>;
using Kind = SourceColumn::Kind;

template <class Container, class More>
void extend(Container& container, const More& more) {
  container.insert(container.end(), more.begin(), more.end());
}

std::vector<std::string> feature_names(const ColumnSelection& roles) {
  std::vector<std::string> names = roles.features;
  for (const SourceColumn& column : roles.known_features) {
    if (!column.name.empty()) names.push_back(column.name);
  }
  return names;
}

CellType cell_type(Kind kind) {
  if (kind == Kind::text) return CellType::word;
  return kind == Kind::date ? CellType::date : CellType::number;
}

class Chooser {
 public:
  Chooser(TableFile& table, const ColumnSelection& roles, Warnings& warnings)
      : table_(table),
        roles_(roles),
        warnings_(warnings),
        features_(find(feature_names(roles))),
        targets_(find(roles.targets)),
        keys_(find(roles.keys)) {
    if (roles.weights && (!roles.weights_may_be_absent || table.names().contains(*roles.weights))) {
      weights_ = table.names().find(*roles.weights);
    }
    if (roles.time) time_ = table.names().find(*roles.time);
    if (roles.known_features.empty()) declared_kinds_ = table.find_declared_kinds();
    const Columns others = unassigned_columns();
    listed_ = !features_.empty();
    if (!listed_ && !roles.intercept_only) features_ = others;
  }

  ChosenColumns choose() {
    check_known_count();
    table_.settle(columns_to_survey());
    if (roles_.known_features.empty()) check_for_rows();
    ChosenColumns chosen;
    for (const std::size_t column : targets_) chosen.targets.push_back(numbers(column, "--target"));
    if (weights_) {
      // Rows that are only predicted may all lack a weight.
      const bool is_unused = targets_.empty() && kind(*weights_) == ColumnKind::empty;
      chosen.weights =
          is_unused ? reader(*weights_, CellType::number) : numbers(*weights_, "--weights");
    }
    if (time_) {
      // Dates such as 20240105 have the same order as numbers, and are then printed as written.
      chosen.time = kind(*time_) == ColumnKind::date && !table_.tally(*time_).is_mostly_numbers()
                        ? table_.reader(*time_, CellType::date)
                        : numbers(*time_, "--time", "numbers or dates");
      chosen.time->largest = std::numeric_limits<double>::max();
    }
    for (const std::size_t column : keys_) chosen.keys.push_back(make_key_reader(column));
    for (std::size_t i = 0; i < features_.size(); ++i) {
      const std::size_t column = features_[i];
      const std::optional<SourceColumn> source =
          roles_.known_features.empty() ? new_feature(column) : roles_.known_features[i];
      if (!source) continue;
      chosen.features.push_back(
          {make_feature_reader(column, *source), *source, listed_ || is_declared_text(column)});
    }
    return chosen;
  }

 private:
  const std::string& name(std::size_t column) const { return table_.layout().names[column]; }
  ColumnKind kind(std::size_t column) const { return table_.tally(column).kind(); }

  bool is_declared_text(std::size_t column) const {
    const auto declared = declared_kinds_.find(column);
    return declared != declared_kinds_.end() && declared->second == ColumnKind::text;
  }

  Columns find(const std::vector<std::string>& names) const {
    Columns columns;
    for (const std::string& wanted : names) columns.push_back(table_.names().find(wanted));
    return columns;
  }

  // The columns that no flag names, a row index aside. Rejects roles that clash.
  Columns unassigned_columns() const {
    const std::set<std::size_t> ignored = table_.names().find_all(roles_.ignored);
    std::set<std::size_t> assigned;
    Columns asked = features_;
    extend(asked, targets_);
    for (const std::size_t column : asked) {
      if (ignored.contains(column)) {
        throw InvalidArgument(
            fmt::format("column {} is both asked for and in --ignore", quote(name(column))));
      }
      if (!assigned.insert(column).second) {
        throw InvalidArgument(fmt::format(
            "{}: column {} is asked for twice; each column can be one target or one feature",
            table_.name(), quote(name(column))));
      }
    }
    assigned.insert(keys_.begin(), keys_.end());
    Columns columns;
    for (std::size_t column = 0; column < table_.layout().names.size(); ++column) {
      if (assigned.contains(column) || ignored.contains(column) || name(column).empty()) continue;
      if (column != weights_ && column != time_) columns.push_back(column);
    }
    return columns;
  }

  // A model that the library saved without names takes the file's columns in order.
  void check_known_count() const {
    const std::vector<SourceColumn>& known = roles_.known_features;
    if (known.empty() || known.size() == features_.size()) return;
    throw InvalidArgument(fmt::format("the model has {} without names, but {} has {}",
                                      count_of(std::ssize(known), "feature"), table_.name(),
                                      count_of(std::ssize(features_), "column")));
  }

  Columns columns_to_survey() const {
    Columns columns = targets_;
    for (std::size_t i = 0; i < features_.size(); ++i) {
      const bool text = roles_.known_features.empty() ? is_declared_text(features_[i])
                                                      : roles_.known_features[i].kind == Kind::text;
      if (!text) columns.push_back(features_[i]);
    }
    if (weights_) columns.push_back(*weights_);
    if (time_) columns.push_back(*time_);
    return columns;
  }

  void check_for_rows() const {
    if (table_.has_rows()) return;
    throw InvalidArgument(fmt::format("{} has no rows of data", table_.name()));
  }

  void check_for_values(std::size_t column) const {
    if (kind(column) != ColumnKind::empty) return;
    throw InvalidArgument(
        fmt::format("{}: column {} has no values", table_.name(), quote(name(column))));
  }

  CellReader reader(std::size_t column, CellType type) {
    CellReader cells = table_.reader(column, type);
    if (roles_.float32) cells.largest = std::numeric_limits<float>::max();
    return cells;
  }

  // Among numbers or dates, None and - are missing keys.
  CellReader make_key_reader(std::size_t column) {
    CellReader cells = reader(column, CellType::word);
    cells.is_categorical = !roles_.known_features.empty() || is_declared_text(column) ||
                           (kind(column) != ColumnKind::number && kind(column) != ColumnKind::date);
    return cells;
  }

  CellReader make_feature_reader(std::size_t column, const SourceColumn& source) {
    CellReader cells = reader(column, cell_type(source.kind));
    if (!roles_.known_features.empty()) {
      std::ranges::copy_if(source.levels, std::back_inserter(cells.missing_like_levels.emplace()),
                           is_missing);
    } else if (source.kind == Kind::date && table_.tally(column).is_mostly_numbers()) {
      cells.type_advice = "; if the column holds plain numbers, use --numeric";
    } else if (!declared_kinds_.contains(column)) {
      cells.type_advice = kTextAdvice;
    }
    return cells;
  }

  CellReader numbers(std::size_t column, std::string_view flag,
                     std::string_view takes = "numbers") {
    check_for_values(column);
    if (kind(column) == ColumnKind::number || table_.tally(column).is_mostly_numbers()) {
      return reader(column, CellType::number);
    }
    const Example& word = table_.tally(column).word;
    const bool has_dates = kind(column) == ColumnKind::date;
    throw InvalidArgument(fmt::format(
        "{}: the column holds {}, such as {}; {} takes {}{}", table_.locate(word.line, column),
        has_dates ? "dates" : "text", quote(word.text), flag, takes,
        has_dates ? "" : ". If that text marks a missing value, add it to --missing"));
  }

  // Nothing for a column that is left out.
  std::optional<SourceColumn> new_feature(std::size_t column) {
    std::optional<Kind> found = is_declared_text(column) ? Kind::text : Kind::number;
    if (!declared_kinds_.contains(column)) found = feature_kind(column);
    if (!found) return {};
    table_.names().find(name(column));  // A model finds its features by name, so it must be unique.
    SourceColumn source{name(column), *found};
    if (const auto& codes = table_.options().missing_codes)
      source.missing_codes = codes->spellings();
    return source;
  }

  std::optional<Kind> feature_kind(std::size_t column) {
    const Tally& tally = table_.tally(column);
    if (listed_) check_for_values(column);
    switch (tally.kind()) {
      case ColumnKind::number:
        return Kind::number;
      case ColumnKind::date:
        return Kind::date;
      case ColumnKind::text:
        if (tally.is_mostly_quantities()) {
          warnings_.add(fmt::format("{}: {} is not a plain number, so the column is read as text",
                                    table_.locate(tally.word.line, column),
                                    quote(tally.word.text)));
        }
        return Kind::text;
      case ColumnKind::identifier:
        if (listed_) return Kind::text;
        leave_out_identifier(name(column), tally.word.text, warnings_);
        break;
      case ColumnKind::empty:
        if (table_.layout().named[column]) leave_out(name(column), "it has no values", warnings_);
    }
    return {};
  }

  TableFile& table_;
  const ColumnSelection& roles_;
  Warnings& warnings_;
  Columns features_;
  Columns targets_;
  Columns keys_;
  std::optional<std::size_t> weights_;
  std::optional<std::size_t> time_;
  std::map<std::size_t, ColumnKind> declared_kinds_;
  bool listed_ = false;  // The features were asked for by name.
};

}  // namespace

std::vector<CellReader> ChosenColumns::cells() const {
  std::vector<CellReader> all;
  all.reserve(features.size());
  for (const FeatureColumn& feature : features) all.push_back(feature.cells);
  extend(all, targets);
  if (weights) all.push_back(*weights);
  if (time) all.push_back(*time);
  extend(all, keys);
  return all;
}

std::vector<std::string> expected_names(const ColumnSelection& roles) {
  std::vector<std::string> names = feature_names(roles);
  extend(names, roles.targets);
  if (roles.weights && !roles.weights_may_be_absent) names.push_back(*roles.weights);
  if (roles.time) names.push_back(*roles.time);
  extend(names, roles.keys);
  return names;
}

ChosenColumns choose_columns(TableFile& table, const ColumnSelection& roles, Warnings& warnings) {
  return Chooser(table, roles, warnings).choose();
}

void leave_out(const std::string& column, std::string_view reason, Warnings& warnings) {
  warnings.add(fmt::format("column {} is left out: {}", quote(column), reason));
}

void leave_out_identifier(const std::string& column, std::string_view example, Warnings& warnings) {
  leave_out(column, fmt::format("it looks like an identifier, such as {}", quote(example)),
            warnings);
}

}  // namespace warpfit::table
