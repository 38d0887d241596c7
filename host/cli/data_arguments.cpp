#include "data_arguments.hpp"

#include "table/field_scanner.hpp"

namespace warpfit::table {

void add_reading_flags(Flags& flags, DataArguments& data) {
  ReadOptions& read = data.read;
  flags.positional("FILE", data.file, "The table, or - for standard input");
  flags.section("Reading");
  flags.names("--names", read.names, "Column names (default: the header's, or c1, c2, ...)");
  flags.value("--encoding", "NAME", "Such as windows-1252 (default: UTF-8)",
              [&read](const std::string& name) { read.encoding = name; });
  flags.choice<char>(
      "--separator", read.separator,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", kBlanks}},
      "What divides the fields (default: recognised)");
  flags.choice<char>("--decimal", read.decimal_mark, {{"point", '.'}, {"comma", ','}},
                     "The decimal mark (default: recognised)");
  flags.choice<DateOrder>(
      "--dates", read.date_order,
      {{"day-first", DateOrder::day_first}, {"month-first", DateOrder::month_first}},
      "How to read 01/02/2024 (default: recognised)");
  flags.list(
      "--missing", "A,B", "Codes of missing values, such as ND or -999",
      [&read](const std::string& code) {
        if (!read.missing_codes) read.missing_codes.emplace();
        read.missing_codes->add(code);
      },
      /*allows_empty_item=*/true);
  flags.names("--skip-rows", read.skipped_labels, "Skip each row that has one of these as a field");
  flags.choice<QuoteMode>(
      "--quotes", read.quote_mode,
      {{"single-line", QuoteMode::single_line}, {"multi-line", QuoteMode::multi_line}},
      "Whether a quoted field may span lines (default: recognised)");
  flags.number("--threads", read.threads, Limits<int>{"a count from 1 to 1024", 1, 1024},
               "CPU threads, for computing too (default: one a core)");
}

void add_column_kind_flags(Flags& flags, DataArguments& data) {
  flags.names("--text", data.read.text_columns, "Read these columns' numbers as categories");
  flags.names("--numeric", data.read.numeric_columns,
              "Read these columns as numbers, even if like 20240105");
}

void add_device_flag(Flags& flags, DataArguments& data) {
  flags.value("--device", "auto|cpu|cuda[:N]", "Where to compute (default: auto)",
              [&data](const std::string& text) { data.device = Device::parse(text); });
}

}  // namespace warpfit::table
