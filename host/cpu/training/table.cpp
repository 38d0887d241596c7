#include "cpu/training/table.hpp"

#include "cpu/training/buffer.hpp"
#include "cpu/training/kernels.hpp"
#include "cpu/training/scale_rows.hpp"

namespace warpfit::cpu {
namespace {

/// The rows that are scaled at a time.
Index block_rows(Index columns) { return std::clamp<Index>(4096 / columns, 16, 256); }

}  // namespace

std::vector<ColumnSums> column_sums(CpuContext& cpu_context, const RowSet& rows,
                                    const ColumnMap& map) {
  const Index columns = rows.data.columns();
  const Index height = block_rows(columns);
  const Segments segments(rows.count, height, 3 * columns);
  // A slot holds the sums, and then a block with room to read past its last row.
  const Index block_at = columns * Index{sizeof(ColumnSums) / sizeof(double)};
  const auto compute = [&](Index task, double* slot) {
    auto* sums = new (slot) ColumnSums[columns];
    const Range segment = segments[task];
    double* block = slot + block_at;
    for (Index first = segment.first; first < segment.end(); first += height) {
      const Range part = segment.take(first, height);
      scale_rows(rows, part, map, block, columns);
      std::fill_n(block + part.count * columns, kLineValues, 0.0);
      cpu_context.kernels().training->add_column_sums(block, part.count, columns, sums);
    }
  };
  std::vector<ColumnSums> totals(columns);
  cpu_context.run(segments.count(), block_at + height * columns + kLineValues, compute,
                  [&](Index, double* slot) {
                    const auto* sums = std::launder(reinterpret_cast<ColumnSums*>(slot));
                    for (Index j = 0; j < columns; ++j) merge(totals[j], sums[j]);
                  });
  return totals;
}

std::shared_ptr<void> TableMemory::take(Index bytes) {
  constexpr Index kMaxKeptBytes = Index{256} << 20;
  if (bytes > kMaxKeptBytes) return allocate_pages(bytes);
  if (bytes > kept_bytes_ || kept_.use_count() != 1) {
    kept_.reset();
    kept_ = allocate_pages(bytes);
    kept_bytes_ = bytes;
  }
  return kept_;
}

TrainingTable prepare_table(CpuContext& cpu_context, TableMemory& memory, const RowSet& training,
                            const RowSet& validation, const ColumnMap& map, ScalarType precision) {
  const Index columns = training.data.columns();
  const Index rows = training.count + validation.count;
  const Index height = block_rows(columns);
  std::shared_ptr<void> storage = memory.take(rows * columns * value_bytes(precision) + kLineBytes);
  return with_scalar(precision, [&]<class T>(T) {
    T* const values = static_cast<T*>(storage.get());
    T* to = values;
    for (const RowSet* set : {&training, &validation}) {
      if (set->count == 0) continue;
      const Segments segments(set->count, height, 2 * columns);
      cpu_context.run(segments.count(), 0, [&](Index task, double*) {
        const Range segment = segments[task];
        for (Index first = segment.first; first < segment.end(); first += height) {
          scale_rows(*set, segment.take(first, height), map, to + first * columns, columns);
        }
      });
      to += set->count * columns;
    }
    std::fill_n(to, kLineBytes / sizeof(T), T{0});
    return TrainingTable{MatrixView<T>::row_major(values, rows, columns), storage};
  });
}

}  // namespace warpfit::cpu
