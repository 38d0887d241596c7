// The steps of a second pass. Their maths is in math/row_transform.hpp.
#include "kernels/rows/map_rows.hpp"

#include "base/views.hpp"
#include "kernels/common/items.cuh"

namespace warpfit::cuda {
namespace {

// A thread takes a row, so a warp reads and writes the tile in whole lines, and its lanes all read
// the same entry of the root. Each term that a thread loads serves a band of the root's rows.
template <class T, bool kDoubleDouble>
__global__ void __launch_bounds__(kItemThreads, 2)
    map_rows_kernel(const RowTransformParams recipe, const MapTerm* terms,
                    const DoubleDouble* numbers, const DeviceData data, const RowTile rows) {
  const Index row = item_index();
  if (row >= data.rows) return;
  const RowTile tile = rows.from(row);
  for (Index j = 0; j < recipe.terms; ++j) {
    const MapTerm term = terms[j];
    load_term(recipe, j, term, data.column<T>(term.term.column).at(row), 0, 1, tile);
  }
  *tile[recipe.terms] = data.weights.cols == 0 ? 1 : *data.weights.column<const T>(0).at(row);
  map_tile<kDoubleDouble, kRootBand, 1>(recipe, numbers, tile);
}

// A thread takes one run of ranges in one column.
__global__ void __launch_bounds__(kItemThreads)
    sum_ranges_kernel(const DeviceMatrix block, const RowRanges ranges, Index run,
                      const RowTile sums) {
  const Index runs = divide_up(ranges.count, run);
  const Index column = item_index() / runs;
  const Index first = item_index() % runs * run;
  if (column >= block.cols) return;
  sum_over_ranges(block.column<const double>(static_cast<int>(column)).start, ranges, first, run,
                  sums[column]);
}

// A thread takes a value, in the order of `to`.
template <class From, class To>
__global__ void __launch_bounds__(kItemThreads)
    copy_rows_kernel(const DeviceMatrix from, const Index* rows, Index count,
                     const DeviceMatrix to) {
  const Index item = item_index();
  if (item >= count * from.cols) return;
  const bool by_rows = to.row_step > 1;
  const Index row = by_rows ? item / from.cols : item % count;
  const auto column = static_cast<int>(by_rows ? item % from.cols : item / count);
  *to.column<To>(column).at(row) =
      static_cast<To>(*from.column<const From>(column).at(rows == nullptr ? row : rows[row]));
}

}  // namespace

cudaError_t map_rows(const LaunchContext& queue, const RowTransformParams& recipe,
                     const MapTerm* terms, const DoubleDouble* numbers, const DeviceData& data,
                     RowTile tile) {
  return with_scalar(data.type, [&]<class T>(T) {
    return launch(for_items(queue, data.rows),
                  recipe.careful ? map_rows_kernel<T, true> : map_rows_kernel<T, false>, recipe,
                  terms, numbers, data, tile);
  });
}

cudaError_t sum_ranges(const LaunchContext& queue, const DeviceMatrix& block,
                       const RowRanges& ranges, Index run, RowTile sums) {
  return launch(for_items(queue, divide_up(ranges.count, run) * block.cols), sum_ranges_kernel,
                block, ranges, run, sums);
}

cudaError_t copy_rows(const LaunchContext& queue, const DeviceMatrix& from, ScalarType from_type,
                      const Index* rows, Index count, const DeviceMatrix& to, ScalarType to_type) {
  auto* kernel = copy_rows_kernel<double, double>;
  if (to_type == ScalarType::float32) {
    kernel =
        from_type == to_type ? copy_rows_kernel<float, float> : copy_rows_kernel<double, float>;
  }
  return launch(for_items(queue, count * from.cols), kernel, from, rows, count, to);
}

}  // namespace warpfit::cuda
