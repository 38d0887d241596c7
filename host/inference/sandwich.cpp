#include "inference/sandwich.hpp"

#include <algorithm>
#include <cmath>

#include "base/target_clones.hpp"
#include "least_squares/coordinates.hpp"

namespace warpfit {
namespace {

// A cluster of this many rows is summed by a sweep, which shares it among threads.
constexpr Index kMinLargeCluster = 8192;
// A sliding sum starts afresh this often at least, which bounds its rounding.
constexpr Index kMinWindowRun = 64;
// A pivot below this share of its diagonal entry is rounding; below the second, it has too few
// digits to divide by.
constexpr double kMinRelativePivot = 0x1p-46;
constexpr double kMinRelativeWaldPivot = 1e-10;

// Adds up the cross-products of blocks of scores, by the backend's sweep.
class MeatSums {
 public:
  MeatSums(Backend& backend, const RowTransform& map, RowList& rows)
      : backend_(backend),
        map_(map),
        rows_(rows),
        rank_(map.recipe.rank),
        meat_{std::vector<double>(packed_index(rank_, 0))} {}

  Index block_rows() const { return rows_.block_rows(map_.recipe.tile_columns()); }

  InputView scores(Index first, Index end) {
    return backend_.row_passes().map_rows(map_, rows_.take(first, end - first));
  }

  // With s = d + shift: s s' = d d' + shift s' + d shift'.
  void add_products(const InputView& block) {
    const auto [shift, products, weights] = sweep(block);
    const Index ones = block.cols;
    const auto total = [&, &p = products, &c = shift](Index j) {
      return p(ones, j) + static_cast<double>(block.rows) * c[j];
    };
    for (Index i = 0; i < rank_; ++i) {
      for (Index j = 0; j <= i; ++j) {
        meat_.products[packed_index(i, j)] +=
            products(i, j) + shift[i] * total(j) + products(ones, i) * shift[j];
      }
    }
    meat_.leverage += total(rank_);
    meat_.unit_leverage_rows += total(rank_ + 1);
  }

  void add_ranges(Index first, Index end, const RowRanges& ranges, Index run) {
    add_products(backend_.row_passes().sum_ranges(scores(first, end), ranges, run));
  }

  void add_long_range(Index first, Index end) {
    std::vector<double> sums(rank_ + 1);
    for (; first < end; first += block_rows()) {
      const InputView block = scores(first, std::min(end, first + block_rows()));
      const auto [shift, products, weights] = sweep(block);
      for (Index j = 0; j <= rank_; ++j) {
        sums[j] += products(block.cols, j) + static_cast<double>(block.rows) * shift[j];
      }
    }
    for (Index i = 0; i < rank_; ++i) {
      for (Index j = 0; j <= i; ++j) meat_.products[packed_index(i, j)] += sums[i] * sums[j];
    }
    meat_.leverage += sums[rank_];
  }

  Meat& meat() { return meat_; }

 private:
  ShiftedGram sweep(const InputView& block) {
    Dataset data{block, block};
    data.x.cols = block.cols - 1;
    data.y.cols = 1;
    data.y.data = column_bytes(block, data.x.cols);
    return backend_.compute_gram(data);
  }

  Backend& backend_;
  const RowTransform& map_;
  RowList& rows_;
  Index rank_;
  Meat meat_;
};

std::optional<Meat> try_fused_pass(Backend& backend, const RowTransform& map, const RowList& rows,
                                   std::span<const Index> cluster_starts = {}, Index lags = 0) {
  return backend.row_passes().sum_score_products(map, rows.data(),
                                                 {rows.indices(), cluster_starts, lags});
}

// Each row's leverage is in lags + 1 windows.
Meat sum_windows_in_blocks(Backend& backend, const RowTransform& map, RowList& rows, Index lags) {
  MeatSums sums(backend, map, rows);
  // Window w ends at row w, and is cut short where it overhangs the list.
  const Index windows = rows.size() + lags;
  const Index step = std::max(sums.block_rows() - lags, lags + 1);
  for (Index from = 0; from < windows; from += step) {
    const Index to = std::min(windows, from + step);
    const Index first = std::max<Index>(0, from - lags);
    const Index end = std::min(rows.size(), to);
    const RowRanges ranges{.count = to - from,
                           .first_window = {from - lags - first, from + 1 - first},
                           .rows = end - first};
    sums.add_ranges(first, end, ranges, std::max(kMinWindowRun, lags));
  }
  sums.meat().leverage /= static_cast<double>(lags + 1);
  return std::move(sums.meat());
}

// to += factor * from.
WARPFIT_TARGET_CLONES void add_multiple(DoubleDouble* to, const DoubleDouble* from, Index count,
                                        double factor, bool careful) {
  if (careful) {
    for (Index j = 0; j < count; ++j) to[j] = to[j] + from[j] * DoubleDouble{factor};
  } else {
    for (Index j = 0; j < count; ++j) {
      to[j] = {to[j].high + from[j].high * factor, to[j].low + from[j].low * factor};
    }
  }
}

}  // namespace

Meat meat_of_rows(Backend& backend, const RowTransform& map, RowList rows) {
  if (std::optional<Meat> meat = try_fused_pass(backend, map, rows)) return std::move(*meat);
  MeatSums sums(backend, map, rows);
  for (Index first = 0; first < rows.size(); first += sums.block_rows()) {
    sums.add_products(sums.scores(first, std::min(rows.size(), first + sums.block_rows())));
  }
  return std::move(sums.meat());
}

Meat meat_of_clusters(Backend& backend, const RowTransform& map, RowList rows,
                      std::span<const Index> starts) {
  if (std::optional<Meat> meat = try_fused_pass(backend, map, rows, starts))
    return std::move(*meat);
  MeatSums sums(backend, map, rows);
  const Index block_rows = sums.block_rows();
  std::vector<RowRange> ranges;
  for (std::size_t next = 0; next + 1 < starts.size();) {
    // As many small clusters as fit a block.
    const Index first = starts[next];
    for (ranges.clear(); next + 1 < starts.size() && starts[next + 1] - first <= block_rows &&
                         starts[next + 1] - starts[next] < kMinLargeCluster;
         ++next) {
      ranges.push_back({starts[next] - first, starts[next + 1] - first});
    }
    if (ranges.empty()) {
      sums.add_long_range(first, starts[++next]);
    } else {
      sums.add_ranges(first, starts[next], {std::ssize(ranges), ranges.data()}, 1);
    }
  }
  return std::move(sums.meat());
}

Meat meat_of_lags(Backend& backend, const RowTransform& map, RowList rows, Index lags) {
  std::optional<Meat> fused = try_fused_pass(backend, map, rows, {}, lags);
  Meat meat = fused ? std::move(*fused) : sum_windows_in_blocks(backend, map, rows, lags);
  for (double& product : meat.products) product /= static_cast<double>(lags + 1);
  return meat;
}

// Cholesky from the last row up, which keeps R lower, and R's trailing block the root of M's.
MeatFactor::MeatFactor(std::vector<double> meat, Index order)
    : order_(order), root_(std::move(meat)) {
  for (Index i = 0; i < order; ++i) diagonal_.push_back(root_[packed_index(i, i)]);
  for (Index i = order - 1; i >= 0; --i) {
    double* row = &root_[packed_index(i, 0)];
    const double scale =
        row[i] <= kMinRelativePivot * std::abs(diagonal_[i]) ? 0 : 1 / std::sqrt(row[i]);
    for (Index j = 0; j <= i; ++j) row[j] *= scale;
    for (Index j = 0; j < i; ++j) {
      double* earlier = &root_[packed_index(j, 0)];
      const double factor = row[j];
      for (Index l = 0; l <= j; ++l) earlier[l] -= factor * row[l];
    }
  }
}

std::vector<DoubleDouble> MeatFactor::times(std::span<const DoubleDouble> root,
                                            bool careful) const {
  std::vector<DoubleDouble> product(root.size());
  for (Index i = 0; i < order_; ++i) {
    for (Index j = 0; j <= i; ++j) {
      add_multiple(&product[packed_index(i, 0)], &root[packed_index(j, 0)], j + 1,
                   root_[packed_index(i, j)], careful);
    }
  }
  return product;
}

double MeatFactor::wald(std::vector<double> v, Index first) const {
  double sum = 0;
  for (Index i = order_ - 1; i >= first; --i) {
    const double* row = &root_[packed_index(i, 0)];
    if (row[i] * row[i] <= kMinRelativeWaldPivot * diagonal_[i]) return kUndefined;
    const double solved = v[i] / row[i];
    for (Index j = first; j < i; ++j) v[j] -= row[j] * solved;
    sum += solved * solved;
  }
  return sum;
}

}  // namespace warpfit
