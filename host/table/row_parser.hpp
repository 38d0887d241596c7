#pragma once

#include <memory>
#include <vector>

#include "table/cell_reader.hpp"
#include "table/layout.hpp"
#include "table/parallel_parse.hpp"
#include "table/row_batch.hpp"

namespace warpfit::table {

/// A parser that hands `consume` rows with a value for each of `cells`, in that order. A column may
/// be read in several ways. The arguments must outlive it.
std::unique_ptr<BlockParser> make_row_parser(const TableLayout& layout,
                                             const std::vector<CellReader>& cells, const Pass& pass,
                                             const BatchConsumer& consume);

}  // namespace warpfit::table
