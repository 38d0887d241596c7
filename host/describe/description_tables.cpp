#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "describe/describe.hpp"
#include "report/range.hpp"
#include "table/text.hpp"

namespace warpfit::table {
namespace {

// With every digit before the point, and no zeros after the last one.
std::string significant(double value, int digits) {
  if (std::isnan(value)) return "";
  const bool long_whole = std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e15;
  return long_whole ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value + 0.0, digits);
}

// Six, or as many as tell apart the values of a narrow range far from zero.
int digits_for(const ColumnDescription& column) {
  const report::Range range{column.quartiles.front(), column.quartiles.back()};
  if (!(range.span() > 0)) return 15;
  return std::clamp(static_cast<int>(std::log10(range.magnitude() / range.span())) + 4, 6, 17);
}

void add_numeric_cells(const ColumnDescription& column, std::vector<std::string>& cells) {
  const bool date = column.kind == ColumnKind::date;
  const auto text = [&](double value) {
    return date && column.count > 0 ? column.date_text(value)
                                    : significant(value, digits_for(column));
  };
  cells.push_back(text(column.mean));
  cells.push_back(significant(column.deviation, 6) + (date && column.count > 1 ? " days" : ""));
  for (const double value : column.quartiles) cells.push_back(text(value));
}

void add_text_cells(const WordSummary& words, std::vector<std::string>& cells) {
  cells.push_back(fmt::format("{}{}", words.complete ? "" : ">", words.distinct));
  if (words.frequency == 0) return;
  cells.push_back(quote(words.commonest));
  cells.push_back(std::to_string(words.frequency));
}

}  // namespace

std::vector<Table> description_tables(const std::vector<ColumnDescription>& columns) {
  const Table numeric{.heading = {"Column", "Type", "Count", "Missing", "Mean", "Std. dev.", "Min",
                                  "25%", "50%", "75%", "Max"}};
  const Table text{
      .heading = {"Column", "Type", "Count", "Missing", "Distinct", "Commonest", "Times"}};
  std::vector<Table> tables{numeric, numeric, text};
  for (const ColumnDescription& column : columns) {
    Table& table = tables[column.kind == ColumnKind::number ? 0 : is_numeric(column.kind) ? 1 : 2];
    table.rows.push_back(
        {column.name, column.type(), std::to_string(column.count), std::to_string(column.missing)});
    if (is_numeric(column.kind)) {
      add_numeric_cells(column, table.rows.back());
    } else {
      add_text_cells(column.words, table.rows.back());
    }
    if (!column.words.complete)
      table.note = "> marks a column with too many distinct values to count.";
  }
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace warpfit::table
