#include <fmt/core.h>

#include <limits>

#include "describe/describe.hpp"
#include "table/json_writer.hpp"

namespace warpfit::table {
namespace {

void write_column(const ColumnDescription& column, const std::string& path, JsonWriter& json) {
  const auto set = [&](const char* key, const JsonWriter::Value& value, bool known = true) {
    json.set(path + key, known ? value : std::numeric_limits<double>::quiet_NaN());
  };
  set("name", column.name);
  set("type", std::string(column.type()));
  set("count", column.count);
  set("missing", column.missing);
  if (!is_numeric(column.kind)) {
    const WordSummary& words = column.words;
    set("distinct", words.distinct, words.complete);
    set("commonest", words.commonest, words.frequency > 0);
    set("commonest_count", words.frequency, words.frequency > 0);
    return;
  }
  const auto value = [&column](double number) -> JsonWriter::Value {
    if (column.kind == ColumnKind::date && column.count > 0) return column.date_text(number);
    return number;
  };
  set("mean", value(column.mean));
  set("std", column.deviation);
  const std::array keys{"min", "q1", "median", "q3", "max"};
  for (std::size_t i = 0; i < keys.size(); ++i) set(keys[i], value(column.quartiles[i]));
}

}  // namespace

std::string description_json(const std::vector<ColumnDescription>& columns,
                             const std::vector<std::string>& warnings) {
  JsonWriter json;
  json.set("/rows", count_rows(columns));
  json.set("/warnings", warnings);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    write_column(columns[i], fmt::format("/columns/{}/", i), json);
  }
  return json.text();
}

}  // namespace warpfit::table
