#include "cuda/training/table.hpp"

#include <algorithm>

#include "cuda/copy.hpp"

namespace warpfit::cuda::training {
namespace {

OutputView rows_from(OutputView table, Index first) {
  table.data = column_bytes(table, 0) + first * table.stride * value_bytes(table.type);
  return table;
}

}  // namespace

ScaledData ScaledTable::describe(const RowSet& rows, const ColumnMap& map) {
  ArgumentArena& arguments = device_context_.arguments;
  const DeviceData data{arguments.describe(rows.data.x), arguments.describe(rows.data.y), 0,
                        rows.data.x.type};
  Index* list = nullptr;
  if (rows.list != nullptr) {
    list = list_.reserve<Index>(rows.count);
    gpu_.upload(std::span(rows.list, rows.count), list);
  }
  return {data.slice(list == nullptr ? rows.first : 0, rows.count),
          arguments.send<double>(map.offsets), arguments.send<double>(map.factors), list};
}

std::vector<ColumnSums> ScaledTable::column_sums(const RowSet& rows, const ColumnMap& map) {
  if (rows.data.x.memory == Memory::host)
    return device_context_.host.training().column_sums(rows, map);
  const Index columns = rows.data.columns();
  const Index count = slab_count(gpu_.queue(), columns) * columns;
  auto* slabs = slab_sums_.reserve<ColumnSums>(count);
  std::fill_n(slabs, count, ColumnSums());
  check(sum_columns(gpu_.queue(), describe(rows, map), slabs), "the column sums kernel");
  gpu_.synchronize();
  std::vector<ColumnSums> sums(columns);
  for (Index i = 0; i < count; ++i) merge(sums[i % columns], slabs[i]);
  return sums;
}

OutputView ScaledTable::reserve(Index rows, Index columns, ScalarType precision) {
  return {.data = values_.reserve<std::byte>(rows * columns * value_bytes(precision)),
          .rows = rows,
          .cols = columns,
          .stride = columns,
          .type = precision,
          .memory = Memory::device};
}

void ScaledTable::fill(const RowSet& rows, const ColumnMap& map, const OutputView& table,
                       Index first) {
  if (rows.count == 0) return;
  const OutputView to = rows_from(table, first);
  if (rows.data.x.memory == Memory::host) {
    upload(rows, map, to);
    return;
  }
  check(scale_rows(gpu_.queue(), describe(rows, map), {to.data, to.cols, to.type}),
        "the scaling kernel");
}

// In parts, so that the host never holds a second copy of the data.
void ScaledTable::upload(const RowSet& rows, const ColumnMap& map, OutputView to) {
  constexpr Index kPartBytes = 16 << 20;
  const Index part_rows = divide_up(gpu_.working_bytes(kPartBytes), to.cols * value_bytes(to.type));
  for (Index done = 0; done < rows.count; done += part_rows) {
    to.rows = std::min(part_rows, rows.count - done);
    const RowSet part{rows.data, rows.first + done, to.rows,
                      rows.list == nullptr ? nullptr : rows.list + done};
    const TrainingTable scaled =
        device_context_.host.training().prepare(part, {rows.data}, map, to.type);
    enqueue_copy(as_input(scaled.values), rows_from(to, done), gpu_.stream());
    gpu_.synchronize();  // The next part takes the same host memory.
  }
}

}  // namespace warpfit::cuda::training
