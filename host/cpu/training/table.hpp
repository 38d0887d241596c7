// The passes over the caller's data that come before training. See TrainingBackend.
#pragma once

#include "backend/training.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

std::vector<ColumnSums> column_sums(CpuContext& cpu_context, const RowSet& rows,
                                    const ColumnMap& map);

/// Keeps a table's memory for the next, unless it is large. Fresh pages cost more than filling
/// them.
class TableMemory {
 public:
  /// Uninitialised.
  std::shared_ptr<void> take(Index bytes);

 private:
  std::shared_ptr<void> kept_;
  Index kept_bytes_ = 0;
};

/// The table is dense, and is followed by a cache line of zeros.
TrainingTable prepare_table(CpuContext& cpu_context, TableMemory& memory, const RowSet& training,
                            const RowSet& validation, const ColumnMap& map, ScalarType precision);

}  // namespace warpfit::cpu
