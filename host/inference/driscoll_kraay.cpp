#include "inference/driscoll_kraay.hpp"

#include <algorithm>

#include "linalg/row_sums.hpp"

namespace warpfit {
namespace {

// One GPU thread sums a column of a range, so long periods are split.
constexpr Index kMaxRangeRows = 256;

// Row-major, with the map's outputs for each period.
std::vector<double> sum_scores_by_period(Backend& backend, const RowTransform& map, RowList& rows,
                                         std::span<const Index> starts) {
  RowPasses& passes = backend.row_passes();
  const Index width = map.recipe.outputs();
  const Index block_rows = rows.block_rows(map.recipe.tile_columns());
  std::vector<double> sums((starts.size() - 1) * width);
  std::vector<RowRange> ranges;
  std::vector<Index> range_periods;
  std::vector<double> range_sums;
  Index period = 0;
  for (Index first = 0; first < rows.size(); first += block_rows) {
    const Index end = std::min(rows.size(), first + block_rows);
    ranges.clear();
    range_periods.clear();
    for (Index row = first; row < end; row = first + ranges.back().end) {
      if (row == starts[period + 1]) ++period;
      ranges.push_back(
          {row - first, std::min({row + kMaxRangeRows, starts[period + 1], end}) - first});
      range_periods.push_back(period);
    }
    const Index count = std::ssize(ranges);
    range_sums.resize(count * width);
    const InputView scores = passes.map_rows(map, rows.take(first, end - first));
    passes.store(passes.sum_ranges(scores, {count, ranges.data()}, 1),
                 MatrixView<double>::row_major(range_sums.data(), count, width), 0, 0);
    for (Index i = 0; i < count; ++i) {
      subtract_multiple(std::span(sums).subspan(range_periods[i] * width, width),
                        &range_sums[i * width], -1);
    }
  }
  return sums;
}

}  // namespace

// Two periods that are d apart share lags + 1 - d windows of lags + 1 periods: Bartlett's weight.
Meat compute_driscoll_kraay_meat(Backend& backend, const RowTransform& map, RowList rows,
                                 std::span<const Index> starts, Index lags) {
  const std::vector<double> sums = sum_scores_by_period(backend, map, rows, starts);
  const Index rank = map.recipe.rank;
  const Index width = map.recipe.outputs();
  const Index period_count = std::ssize(starts) - 1;
  Meat meat{std::vector<double>(packed_index(rank, 0))};
  std::vector<double> window(rank);
  const auto add_period = [&](Index period, double sign) {
    if (period >= 0 && period < period_count)
      subtract_multiple(window, &sums[period * width], -sign);
  };
  for (Index last = 0; last < period_count + lags; ++last) {
    if (last % (lags + 1) == 0) {
      // Restarting bounds the sliding sum's rounding error.
      std::ranges::fill(window, 0.0);
      for (Index period = last - lags; period < last; ++period) add_period(period, 1);
    } else {
      add_period(last - lags - 1, -1);
    }
    add_period(last, 1);
    for (Index i = 0; i < rank; ++i) {
      subtract_multiple(std::span(meat.products).subspan(packed_index(i, 0), i + 1), window.data(),
                        -window[i] / static_cast<double>(lags + 1));
    }
    if (last < period_count) meat.leverage += sums[last * width + rank];
  }
  return meat;
}

}  // namespace warpfit
