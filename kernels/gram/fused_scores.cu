// The fused pass for the meat of a sandwich covariance: see math/row_transform.hpp.
#include "kernels/gram/fused_scores.hpp"

#include "kernels/common/sums.cuh"
#include "kernels/gram/fused.cuh"

namespace warpfit::cuda {
namespace {

// In sums over rows, a lane takes the columns lane and lane + 32.
constexpr int kLaneColumns = divide_up(kMaxFusedTerms, kWarpSize);

// Output group g of the triangular transform needs 2 g + 2 fragments of four input columns.
WARPFIT_HOST_DEVICE constexpr int count_fragments(int group_count) {
  return group_count * (group_count + 1);
}

// Replaces groups [kFirst, kEnd) of each row u of the tile by those of M u. `matrix` holds the
// lower triangle M in fragments, so earlier groups can follow.
template <int kFirst, int kEnd>
__device__ __forceinline__ void transform_groups(const WarpTile& tile, const double* matrix) {
  const int k = lane_index() % kFragmentRows;
  const int last_term = tile.term_count() - 1;
#pragma unroll 1
  for (int first_row = 0; first_row < WarpTile::kRows; first_row += 16) {
    const int top = first_row + lane_column(0) % 4 * 4 + lane_column(0) / 4;
    const int bottom = top + 2;
    double outputs[kEnd - kFirst][4] = {};
#pragma unroll
    for (int step = 0; step < 2 * kEnd; ++step) {
      if (step == 2 * kEnd - 1 && 4 * step > last_term) break;
      const int term = step < 2 * kEnd - 2 ? 4 * step + k : std::min(4 * step + k, last_term);
      const double top_value = tile(top, term);
      const double bottom_value = tile(bottom, term);
#pragma unroll
      for (int g = step / 2 > kFirst ? step / 2 : kFirst; g < kEnd; ++g) {
        mma_m16n8k4(outputs[g - kFirst], top_value, bottom_value,
                    matrix[(count_fragments(g) + step) * kWarpSize + lane_index()]);
      }
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < 4 * (kEnd - kFirst); ++i) {
      const int term = (kFirst + i / 4) * kGroupColumns + 2 * k + i % 2;
      if (kFirst + i / 4 + 1 < kEnd || term <= last_term) {
        tile(i % 4 < 2 ? top : bottom, term) = outputs[i / 4][i % 4];
      }
    }
  }
}

struct ScorePass : ScoreProblem {
  static constexpr bool kClearsMissing = false;

  struct State {
    double leverage;
    double unit_leverage_rows;
    double sums[kLaneColumns];        // Of the open cluster, or of the window.
    double fresh_sums[kLaneColumns];  // Since the ring last wrapped.
    Index row_count;                  // That have entered the ring.
    bool has_head;
  };

  __device__ ScaledTerm get_term(int j) const {
    return {terms[j].term, terms[j].scale, terms[j].centre};
  }

  __device__ Index get_source_row(Index position) const {
    const Index index = std::clamp<Index>(position, 0, row_count - 1);
    const Index row = rows == nullptr ? index : rows[index];
    return row < 0 ? ~row : row;
  }

  // The first rows of M give z, and its last row gives the residual.
  template <int kGroups>
  __device__ void prepare_block(double* matrix) const {
    const auto warp_count = static_cast<int>(blockDim.x) / kWarpSize;
    for (int g = 0; g < kGroups; ++g) {
      for (int step = warp_index(); step < 2 * g + 2; step += warp_count) {
        const Index i = lane_column(g);
        const Index j = 4 * step + lane_index() % kFragmentRows;
        double entry = 0;
        if (j <= i && i < params.rank) entry = numbers[params.terms + i * params.rank + j].high;
        if (j <= i && i == params.terms - 1) entry = numbers[j].high;
        matrix[(count_fragments(g) + step) * kWarpSize + lane_index()] = entry;
      }
    }
  }

  template <int kGroups>
  __device__ __forceinline__ void process(const WarpTile& tile, const fused::RowContext& row,
                                          State& state) const {
    __syncwarp();
    // Registers hold the outputs of a few groups at a time.
    constexpr int kSplit = kGroups > 4 ? kGroups - 3 : 0;
    transform_groups<kSplit, kGroups>(tile, row.block_memory);
    if constexpr (kSplit > 0) transform_groups<0, kSplit>(tile, row.block_memory);
    __syncwarp();

    const int lane = lane_index();
    double squares = 0;
#pragma unroll 4
    for (int j = 0; j < static_cast<int>(params.rank); ++j)
      squares += tile(lane, j) * tile(lane, j);
    const bool exists = row.position >= 0 && row.position < row_count;
    const double weight = exists ? tile.weight(lane) * params.weight_scale : 0;
    const double leverage = weight * squares;
    double& residual = tile(lane, tile.term_count() - 1);
    const double factor = compute_score_factor(params, weight, residual, leverage);
    if (row.is_owned) {
      state.leverage += leverage;
      state.unit_leverage_rows += has_unit_leverage(params, leverage) ? 1 : 0;
    }
    if (!has_clusters && lags == 0) {
      // A tiny weight comes with a huge z, and the square of its factor alone would underflow.
      const bool is_tiny = factor != 0 && std::fabs(factor) < 0x1p-200;
#pragma unroll 1
      for (int j = 0; is_tiny && j < params.rank; ++j) tile(lane, j) *= factor;
      tile.weight(lane) = is_tiny ? 1 : factor * factor;
      return;
    }

    // A row becomes the sum that ends at it, with a weight of one if that sum is complete.
    residual = factor;
    tile.weight(lane) = row.is_owned && (!has_clusters || rows[row.position] < 0) ? 1 : 0;
    __syncwarp();
    has_clusters ? sum_clusters(tile, totals[row.warp], state)
                 : sum_windows(tile, row.warp_memory, state);
  }

  __device__ void finish(const State& state, Index warp) const {
    WarpScoreTotals& result = totals[warp];
    const double leverage = warp_sum(state.leverage);
    const double unit_leverage_rows = warp_sum(state.unit_leverage_rows);
    if (lane_index() == 0) {
      result.leverage = leverage;
      result.unit_leverage_rows = unit_leverage_rows;
      result.has_head = state.has_head ? 1 : 0;
    }
    if (has_clusters) for_each_column([&](int i, int j) { result.tail[j] = state.sums[i]; });
  }

 private:
  template <class Body>
  __device__ __forceinline__ void for_each_column(Body body) const {
#pragma unroll
    for (int i = 0; i < kLaneColumns; ++i) {
      const int j = i * kWarpSize + lane_index();
      if (j < params.rank) body(i, j);
    }
  }

  __device__ __forceinline__ void sum_clusters(const WarpTile& tile, WarpScoreTotals& result,
                                               State& state) const {
#pragma unroll 1
    for (int row = 0; row < WarpTile::kRows; ++row) {
      const double factor = tile(row, tile.term_count() - 1);
      const bool ends_cluster = tile.weight(row) != 0;
      const bool ends_head = ends_cluster && !state.has_head;
      for_each_column([&](int i, int j) {
        const double sum = state.sums[i] + factor * tile(row, j);
        if (ends_head) result.head[j] = sum;
        tile(row, j) = ends_head ? 0 : sum;
        state.sums[i] = ends_cluster ? 0 : sum;
      });
      state.has_head |= ends_cluster;
    }
  }

  // `ring` holds the last lags + 1 scores. Each time it wraps, a sum without subtractions replaces
  // the sliding one, which bounds the rounding error.
  __device__ __forceinline__ void sum_windows(const WarpTile& tile, double* ring,
                                              State& state) const {
    auto slot = static_cast<int>(state.row_count % (lags + 1));
#pragma unroll 1
    for (int row = 0; row < WarpTile::kRows; ++row, ++state.row_count) {
      const double factor = tile(row, tile.term_count() - 1);
      const bool wraps = slot == lags;
      for_each_column([&](int i, int j) {
        const double score = factor * tile(row, j);
        double& oldest = ring[slot * params.rank + j];
        const double fresh_sum = state.fresh_sums[i] + score;
        const double slid_sum = state.sums[i] + score - (state.row_count > lags ? oldest : 0);
        tile(row, j) = state.sums[i] = wraps ? fresh_sum : slid_sum;
        state.fresh_sums[i] = wraps ? 0 : fresh_sum;
        oldest = score;
      });
      slot = wraps ? 0 : slot + 1;
    }
  }
};

}  // namespace

GramLaunch<double> gram_fused_scores(const LaunchContext& queue, const DeviceData& data,
                                     const ScoreProblem& problem) {
  const auto term_count = static_cast<int>(problem.params.terms);
  const auto rank = static_cast<int>(problem.params.rank);
  const int lags = problem.lags;
  return fused::make_launch(
      queue,
      {.data = data,
       .term_count = term_count,
       .order = rank,
       .has_powers = problem.has_powers,
       .position_count = problem.row_count + lags,
       .is_sequential = problem.has_clusters || lags > 0,
       .lead_positions = divide_up(lags, WarpTile::kRows) * WarpTile::kRows,
       .block_values =
           count_fragments(static_cast<int>(divide_up(term_count, kGroupColumns))) * kWarpSize,
       .warp_values = lags > 0 ? (lags + 1) * rank : 0},
      ScorePass{problem});
}

}  // namespace warpfit::cuda
