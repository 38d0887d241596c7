#include "cpu/copy.hpp"

#include "base/views.hpp"
#include "cpu/panel.hpp"

namespace warpfit::cpu {
namespace {

constexpr Index kTaskValues = Index{1} << 17;
/// Keeps the runs of a wide column-major matrix long.
constexpr Index kMinColumnRun = 1024;

template <class T>
void copy_rows(const InputView& from, const OutputView& to, Range rows) {
  const Index from_step = row_step(from);
  const Index to_step = row_step(to);
  // Row-major views are copied as one column of wide values.
  const Index width = from.layout == Layout::row_major ? from.cols : 1;
  for (Index column = 0; column < from.cols; column += width) {
    const T* source = column_start<const T>(from, column) + rows.first * from_step;
    T* destination = column_start<T>(to, column) + rows.first * to_step;
    if (from_step == width && to_step == width) {
      std::copy_n(source, rows.count * width, destination);
      continue;
    }
    for (Index row = 0; row < rows.count; ++row) {
      std::copy_n(source + row * from_step, width, destination + row * to_step);
    }
  }
}

}  // namespace

void copy(Workers& workers, const InputView& from, const OutputView& to) {
  if (from.cols == 0) return;
  const Index task_rows =
      std::max(kTaskValues / from.cols, from.layout == Layout::row_major ? 1 : kMinColumnRun);
  workers.run(divide_up(from.rows, task_rows), [&](Index task) {
    const Range rows = Range{0, from.rows}.take(task * task_rows, task_rows);
    with_scalar(from.type, [&]<class T>(T) { copy_rows<T>(from, to, rows); });
  });
}

}  // namespace warpfit::cpu
