#pragma once

#include <optional>
#include <string>
#include <vector>

#include "design/column_selection.hpp"
#include "table/console.hpp"
#include "table/table_file.hpp"

namespace warpfit::table {

struct FeatureColumn {
  CellReader cells;
  SourceColumn source;
  bool asked_for = true;  ///< Else it is left out if it turns out to be an identifier.
};

/// The columns in use, and how each is read.
struct ChosenColumns {
  std::vector<FeatureColumn> features;
  std::vector<CellReader> targets;
  std::optional<CellReader> weights;
  std::optional<CellReader> time;
  std::vector<CellReader> keys;

  /// All of them, in the order above.
  std::vector<CellReader> cells() const;
};

/// The names that the header should hold.
std::vector<std::string> expected_names(const ColumnSelection& roles);

/// Finds the columns of each role, and their kinds. New text features have no levels yet.
ChosenColumns choose_columns(TableFile& table, const ColumnSelection& roles, Warnings& warnings);

/// Warns that a column is no feature, and why.
void leave_out(const std::string& column, std::string_view reason, Warnings& warnings);
void leave_out_identifier(const std::string& column, std::string_view example, Warnings& warnings);

}  // namespace warpfit::table
