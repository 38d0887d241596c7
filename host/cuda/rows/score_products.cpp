#include "cuda/rows/score_products.hpp"

#include <algorithm>

#include "cuda/gram.hpp"
#include "kernels/gram/fused_scores.hpp"

namespace warpfit::cuda {
namespace {

// No card's shared memory holds a longer window.
constexpr Index kMaxFusedLags = 1 << 15;

// Completes the clusters that the warps left out, in the order of their ranges.
void add_boundary_clusters(std::span<const WarpScoreTotals> warps, Index rank, Meat& meat) {
  std::vector<double> sums(rank);
  for (const WarpScoreTotals& warp : warps) {
    for (Index i = 0; i < rank && warp.has_head != 0; ++i) {
      sums[i] += warp.head[i];
      for (Index j = 0; j <= i; ++j) meat.products[packed_index(i, j)] += sums[i] * sums[j];
    }
    for (Index j = 0; j < rank; ++j) sums[j] = (warp.has_head != 0 ? 0 : sums[j]) + warp.tail[j];
  }
}

}  // namespace

std::optional<Meat> ScoreProducts::compute(const RowTransform& transform, const Dataset& data,
                                           const ScoreRanges& ranges) {
  const Gpu& gpu = device_context_.gpu;
  const Index rank = transform.recipe.rank;
  const auto list_bytes = static_cast<Index>(ranges.rows.size_bytes());
  // The upload bounds host input, so its blocks cost no time.
  if (data.x.memory == Memory::host || transform.recipe.careful ||
      transform.recipe.terms > kMaxFusedTerms || rank >= transform.recipe.terms ||
      ranges.lags > kMaxFusedLags || gpu.working_bytes(list_bytes) < list_bytes ||
      !uses_tensor_cores(gpu, device_context_.kernel)) {
    return std::nullopt;
  }

  DeviceData rows;
  device_context_.uploader.read(data, [&](const Chunk& chunk) { rows = chunk.data; });
  ScoreProblem problem{
      .params = transform.recipe,
      .has_powers = std::ranges::any_of(transform.terms,
                                        [](const MapTerm& term) { return term.term.power > 1; }),
      .row_count = ranges.rows.empty() ? data.rows() : std::ssize(ranges.rows),
      .has_clusters = !ranges.cluster_starts.empty(),
      .lags = static_cast<int>(ranges.lags)};
  const auto plan = [&] {
    return device_context_.partial_sums.plan(
        [&](const LaunchContext& queue) { return gram_fused_scores(queue, rows, problem); },
        packed_index(rank, 0));
  };
  const Index warp_count = plan().partials;
  if (warp_count == 0) return std::nullopt;

  auto* numbers = numbers_.reserve<DoubleDouble>(std::ssize(transform.numbers));
  gpu.copy(numbers, transform.numbers.data(), std::span(transform.numbers).size_bytes());
  problem.numbers = numbers;
  problem.terms = device_context_.arguments.send<MapTerm>(transform.terms);
  problem.rows = upload_rows(ranges);
  problem.totals = totals_.reserve<WarpScoreTotals>(warp_count);
  auto* products = products_.reserve<double>(rank * rank);
  device_context_.partial_sums.accumulate(plan(), rank, {}, products);
  gpu.synchronize();
  marked_rows_ = std::vector<Index>();

  Meat meat;
  for (Index i = 0; i < rank; ++i) {
    meat.products.insert(meat.products.end(), products + i * rank, products + i * rank + i + 1);
  }
  const std::span<const WarpScoreTotals> warps(problem.totals, warp_count);
  for (const WarpScoreTotals& warp : warps) {
    meat.leverage += warp.leverage;
    meat.unit_leverage_rows += warp.unit_leverage_rows;
  }
  if (problem.has_clusters) add_boundary_clusters(warps, rank, meat);
  return meat;
}

const Index* ScoreProducts::upload_rows(const ScoreRanges& ranges) {
  if (ranges.rows.empty()) return nullptr;
  marked_rows_.assign(ranges.rows.begin(), ranges.rows.end());
  for (std::size_t i = 1; i < ranges.cluster_starts.size(); ++i) {
    const Index last = ranges.cluster_starts[i] - 1;
    marked_rows_[last] = ~ranges.rows[last];
  }
  auto* rows = rows_.reserve<Index>(std::ssize(marked_rows_));
  device_context_.gpu.copy(rows, marked_rows_.data(), ranges.rows.size_bytes());
  return rows;
}

}  // namespace warpfit::cuda
