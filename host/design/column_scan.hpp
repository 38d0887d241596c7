// Each column of a table by itself, with its gaps, for describing it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "table/console.hpp"
#include "table/read_options.hpp"
#include "table/row_batch.hpp"

namespace warpfit::table {

class TableFile;

class ColumnScan {
 public:
  struct Column {
    std::string name;
    ColumnKind kind;
  };

  /// Every column but a row index, and but those with neither a name nor a value. Throws
  /// InvalidArgument for a fault in the file, or if it has no rows. `warnings` must outlive it.
  ColumnScan(const std::string& path, const ReadOptions& options, Warnings& warnings);
  /// The columns at these places in a table that is open.
  ColumnScan(std::shared_ptr<TableFile> table, std::vector<std::size_t> places);

  const std::vector<Column>& columns() const { return columns_; }

  /// Hands `consume` every row, in file order and in constant memory. It can be called again.
  void read(const BatchConsumer& consume) const;

 private:
  std::shared_ptr<TableFile> table_;
  std::vector<std::size_t> places_;
  std::vector<Column> columns_;
};

}  // namespace warpfit::table
