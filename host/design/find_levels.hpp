#pragma once

#include "design/choose_columns.hpp"
#include "table/console.hpp"
#include "table/table_file.hpp"

namespace warpfit::table {

/// Gives each text feature the levels that it has in complete rows, in a pass over the table. One
/// with a single value is left out, and so is an identifier that was not asked for.
void find_levels(TableFile& table, ChosenColumns& chosen, Warnings& warnings);

/// Without an intercept, gives a term to every level of the text features that `roles` selects.
void remove_reference_levels(const TableFile& table, const ColumnSelection& roles,
                             ChosenColumns& chosen);

}  // namespace warpfit::table
