// What each column holds: judged from the first rows, or from all where those leave doubt.
#pragma once

#include <cstddef>
#include <vector>

#include "table/layout.hpp"
#include "table/parallel_parse.hpp"
#include "table/tally.hpp"

namespace warpfit::table {

class Survey {
 public:
  /// Tallies the first rows. `layout` and `options` must outlive the survey. Throws
  /// InvalidArgument.
  Survey(const TextHead& head, const TableLayout& layout, const ReadOptions& options);

  /// Tallies every row of those `columns` that are in doubt, if any, in one call of `run_pass`.
  void settle(const std::vector<std::size_t>& columns,
              const std::function<void(const ParserFactory&)>& run_pass);

  const Tally& tally(std::size_t column) const { return tallies_[column]; }
  /// Reads the column with the decimal mark and the order of dates that were found or given.
  CellReader reader(std::size_t column, CellType type) const;

 private:
  void find_shared_mark();

  const TableLayout& layout_;
  const ReadOptions& options_;
  std::vector<Tally> tallies_;
  std::vector<bool> settled_;
  DecimalSeparator shared_mark_ =
      DecimalSeparator::unknown;  // For a column whose values show none.
};

}  // namespace warpfit::table
