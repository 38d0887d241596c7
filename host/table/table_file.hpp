#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "table/column_names.hpp"
#include "table/console.hpp"
#include "table/input_text.hpp"
#include "table/layout.hpp"
#include "table/read_options.hpp"
#include "table/row_batch.hpp"
#include "table/survey.hpp"

namespace warpfit::table {

/// A table in a text file. Every fault in it is thrown as InvalidArgument, with its place.
class TableFile {
 public:
  /// Opens the file and finds its layout, helped by the column names that are `expected`.
  TableFile(const std::string& path, ReadOptions options, const std::vector<std::string>& expected,
            Warnings& warnings);
  TableFile(const TableFile&) = delete;
  TableFile& operator=(const TableFile&) = delete;

  const std::string& name() const { return head_.file; }
  const ReadOptions& options() const { return options_; }
  /// Whether it is a regular file, which can be read again without a spool.
  bool is_seekable() const { return input_.file().size().has_value(); }
  const TableLayout& layout() const { return layout_; }
  const ColumnNames& names() const { return names_; }
  const Tally& tally(std::size_t column) const { return survey_.tally(column); }
  /// Whether any cell that was surveyed has a value.
  bool has_rows() const;
  /// A guess from the first lines; low for a pipe.
  Index likely_rows() const { return likely_rows_; }
  /// "FILE, line N, column 'NAME'", to start a message with.
  std::string locate(Index line, std::size_t column) const;

  /// The kinds that --text and --numeric give to columns.
  std::map<std::size_t, ColumnKind> find_declared_kinds() const;
  /// Makes the tallies of `columns` good for the whole file, which may take a pass over it.
  void settle(const std::vector<std::size_t>& columns);
  /// How to read a column as `type`. Warns, once, of what that presumes.
  CellReader reader(std::size_t column, CellType type);

  /// Hands `consume` the values of `cells`, batch by batch in file order.
  void read(const std::vector<CellReader>& cells, const Pass& pass, const BatchConsumer& consume);

 private:
  void run(const Pass& pass, const ParserFactory& make_parser);

  ReadOptions options_;
  Warnings& warnings_;
  InputText input_;
  TextHead head_;
  Index likely_rows_;
  TableLayout layout_;
  ColumnNames names_;
  Survey survey_;
  bool warned_of_points_ = false;
  bool warned_of_years_ = false;
};

}  // namespace warpfit::table
