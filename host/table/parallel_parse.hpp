#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "table/field_scanner.hpp"
#include "table/input_text.hpp"
#include "table/layout.hpp"
#include "table/read_options.hpp"

namespace warpfit::table {

/// What one thread does with the blocks of text that it takes.
class BlockParser {
 public:
  virtual ~BlockParser() = default;
  /// Starts afresh, and takes all the scanner's whole records. Throws RowError.
  virtual void parse(FieldScanner& scanner) = 0;
  /// Hands on what the last `parse` found. These calls come in file order, one at a time.
  virtual void deliver(Index first_line) = 0;
};

using ParserFactory = std::function<std::unique_ptr<BlockParser>()>;

/// How many threads parse, or format, a table.
int text_threads(const ReadOptions& options);

/// Parses the rest of `input`, which stands at the table's first row, on several threads. The fault
/// that is thrown is the first in the file. `task` names the pass in reports of progress.
void parse_in_parallel(InputText& input, const TableLayout& layout, const ReadOptions& options,
                       std::string_view task, const ParserFactory& make_parser);

}  // namespace warpfit::table
