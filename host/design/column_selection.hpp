#pragma once

#include <optional>
#include <string>
#include <vector>

#include "warpfit/source_column.hpp"

namespace warpfit::table {

/// What a table's columns are for, and what is asked of its rows.
struct ColumnSelection {
  std::vector<std::string> targets;
  std::vector<std::string> features;  ///< Empty means every column with no other role.
  std::vector<std::string> ignored;
  /// The features of a model or a training file, in place of `features`. They keep their kinds and
  /// levels, and any other level is an error. If none has a name, they are the file's columns in
  /// order.
  std::vector<SourceColumn> known_features;
  bool intercept_only = false;  ///< The model is known to have no feature.

  // Each of these is a feature too only if `features` lists it.
  std::optional<std::string> weights;  ///< Numbers; a negative one is an error.
  std::vector<std::string> keys;       ///< Columns of any kind that put the rows into groups.
  std::optional<std::string> time;     ///< Numbers or dates.

  /// Without an intercept, the first text feature has no reference level. In a two-stage fit that
  /// is the first exogenous one; if there is none, the first of each of these two lists.
  bool intercept = true;
  std::vector<std::string> endogenous;
  std::vector<std::string> instruments;

  bool weights_may_be_absent = false;  ///< Whether the table may lack the column `weights`.
  bool float32 = false;                ///< A value that float32 cannot hold is an error.
  bool keep_totals = false;            ///< Else a row that looks like totals or codes is an error.
  /// Keeps a row that lacks a value, with NaN there, or kMissingLabel for a key.
  bool keep_incomplete = false;
  bool keep_empty_rows = false;  ///< With `keep_incomplete`, keeps a row with no value at all.
  bool replay = false;  ///< The rows will be read more than once, so a pipe must be spooled.
};

}  // namespace warpfit::table
