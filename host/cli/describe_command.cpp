#include <fmt/core.h>

#include "commands.hpp"
#include "describe/describe.hpp"
#include "table/console.hpp"
#include "table/text.hpp"

namespace warpfit::table {

void run_command(const DescribeArguments& arguments) {
  Warnings warnings;
  const std::vector<ColumnDescription> columns =
      describe_columns(ColumnScan(arguments.file, arguments.read, warnings));
  if (arguments.json) return write_output(description_json(columns, warnings.messages()));
  std::string text = fmt::format("{}, {}\n", count_of(count_rows(columns), "row"),
                                 count_of(std::ssize(columns), "column"));
  for (const Table& table : description_tables(columns)) text += '\n' + to_text(table);
  write_output(text);
}

}  // namespace warpfit::table
