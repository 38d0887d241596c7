#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "design/column_scan.hpp"
#include "design/column_selection.hpp"
#include "design/encoded_chunk.hpp"
#include "table/console.hpp"
#include "table/read_options.hpp"
#include "warpfit/source_column.hpp"

namespace warpfit::table {

/// One name a feature: a column's own, or `column=level` for each level of text but the reference
/// level.
std::vector<std::string> term_names(const std::vector<SourceColumn>& columns);

/// A table in a file, as the rows of a regression. Every fault in it is thrown as InvalidArgument,
/// with its line and column.
class TableReader {
 public:
  /// `path` is "-" for standard input. Text features cost a pass over the file here, for the
  /// levels of its complete rows. `warnings` must outlive the dataset.
  TableReader(const std::string& path, const ReadOptions& options, const ColumnSelection& roles,
              Warnings& warnings);
  TableReader(TableReader&&) noexcept;
  ~TableReader();

  /// The path, or "standard input".
  const std::string& name() const;
  /// "NAME, line N", to start a message with.
  std::string locate(Index line) const;

  /// Where the features come from, in their order.
  const std::vector<SourceColumn>& columns() const;
  /// As the file spells them.
  const std::vector<std::string>& target_names() const;
  /// The label of each id of a key column, in order of first appearance. Reading fills it.
  const std::vector<std::string>& key_labels(std::size_t key) const;
  /// As the file spells it.
  const std::string& key_name(std::size_t key) const;
  bool times_are_dates() const;
  /// Whether the rows can be read again: they are in a regular file, or `ColumnSelection::replay`
  /// is set.
  bool can_replay() const;
  /// Appends the columns and spellings of the missing values of the last read to `message`.
  std::string explain_missing_values(const std::string& message) const;

  /// Hands `consume` the rows in file order, in constant memory. Calls come one at a time, from any
  /// thread. No chunk is empty, and their sizes depend on nothing but the count of terms. A table
  /// with targets but no row to use is an error. A second call needs `can_replay`.
  template <Scalar T>
  void read(const std::function<void(const EncodedChunk<T>&)>& consume);

  /// As `read`, but all the rows at once.
  template <Scalar T>
  EncodedChunk<T> load();

  /// The columns of the features and then the targets, with all their rows. Needs
  /// `ColumnSelection::replay`.
  ColumnScan scan() const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace warpfit::table
