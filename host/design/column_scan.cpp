#include "design/column_scan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "table/table_file.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {

ColumnScan::ColumnScan(const std::string& path, const ReadOptions& options, Warnings& warnings)
    : table_(std::make_shared<TableFile>(path, options, std::vector<std::string>(), warnings)) {
  const TableLayout& layout = table_->layout();
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < layout.names.size(); ++place) {
    if (!layout.names[place].empty()) places.push_back(place);
  }
  table_->settle(places);
  const auto is_empty = [&](std::size_t place) {
    return table_->tally(place).kind() == ColumnKind::empty;
  };
  if (std::ranges::all_of(places, is_empty)) {
    throw InvalidArgument(fmt::format("{} has no rows of data", table_->name()));
  }
  std::erase_if(places, [&](std::size_t place) { return is_empty(place) && !layout.named[place]; });
  *this = ColumnScan(table_, std::move(places));
}

ColumnScan::ColumnScan(std::shared_ptr<TableFile> table, std::vector<std::size_t> places)
    : table_(std::move(table)), places_(std::move(places)) {
  const std::map<std::size_t, ColumnKind> declared_kinds = table_->find_declared_kinds();
  for (const std::size_t column : places_) {
    const auto declared = declared_kinds.find(column);
    columns_.push_back({table_->layout().names[column], declared == declared_kinds.end()
                                                            ? table_->tally(column).kind()
                                                            : declared->second});
  }
}

void ColumnScan::read(const BatchConsumer& consume) const {
  std::vector<CellReader> cells;
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const ColumnKind kind = columns_[i].kind;
    CellType type = kind == ColumnKind::date ? CellType::date : CellType::number;
    if (kind == ColumnKind::text || kind == ColumnKind::identifier) type = CellType::word;
    cells.push_back(table_->reader(places_[i], type));
    cells.back().type_advice = kTextAdvice;
  }
  table_->read(cells, {.task = "Describing"}, consume);
}

}  // namespace warpfit::table
