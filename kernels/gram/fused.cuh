// The fused pass: a per-row functor and the weighted Gram matrix of its output, in one read.
//
// Each warp has two tiles, and loads one while it works on the other:
//
//   copy rows ── convert to terms ── pass edits terms and weight ── tensor cores
//
// A Pass has these members:
//
//   kClearsMissing              See WarpTile::convert_row.
//   get_term(j)                 The ScaledTerm of tile column j.
//   get_source_row(position)    The input row at a position of the schedule.
//   prepare_block<kGroups>(m)   Fills the block's `block_values` values of shared memory.
//   State                       One lane's registers, value-initialised.
//   process<kGroups>(...)       Edits a tile. Every lane calls it.
//   finish(state, warp)         Writes the results that are not products.
#pragma once

#include "kernels/gram/gram.hpp"
#include "kernels/gram/warp_tile.cuh"

namespace warpfit::cuda::fused {

struct Problem {
  DeviceData data;
  int term_count = 0;
  int order = 0;  ///< Of the Gram matrix, which takes the first tile columns.
  bool has_powers = false;
  Index position_count = 0;
  /// Whether each warp takes one range of positions, in order. Otherwise warps alternate by tile.
  bool is_sequential = false;
  Index lead_positions = 0;  ///< Read before a sequential range. A multiple of the tile's rows.
  int block_values = 0;      ///< The pass's shared memory, for a block and for each warp.
  int warp_values = 0;
};

/// The lane's tile row, as a pass sees it.
struct RowContext {
  Index position;
  bool is_owned;  ///< False before and after the warp's range.
  bool has_missing_value;
  Index warp;
  const double* block_memory;
  double* warp_memory;
};

/// The registers of the sums bound the warps of a block, which has a multiprocessor to itself.
constexpr int get_max_warps(int group_count) {
  return group_count == 1 ? 20 : (group_count <= 3 ? 16 : (group_count <= 5 ? 12 : 8));
}

WARPFIT_HOST_DEVICE constexpr int count_warp_values(const Problem& problem) {
  return 2 * WarpTile::count_values(problem.term_count) + problem.warp_values;
}

// Shared memory: the terms, the pass's block memory, then each warp's two tiles and pass memory.
template <class Pass, int kGroups>
__global__ void __launch_bounds__(get_max_warps(kGroups) * kWarpSize, 1)
    gram_fused_kernel(const Problem problem, const Pass pass, double* partials) {
  const DeviceData& data = problem.data;
  const int term_count = problem.term_count;
  auto* terms = shared_memory<TileTerm>();
  auto* block_memory = reinterpret_cast<double*>(terms + term_count);
  for (int j = thread_index(); j < term_count; j += static_cast<int>(blockDim.x)) {
    terms[j] = make_tile_term(data, pass.get_term(j));
  }
  pass.template prepare_block<kGroups>(block_memory);
  __syncthreads();

  const int tile_values = WarpTile::count_values(term_count);
  const int tiles_offset = problem.block_values + warp_index() * count_warp_values(problem);
  const auto get_tile = [&](int slot) {
    return WarpTile(&block_memory[tiles_offset + slot * tile_values], term_count);
  };
  const Index warp = Index{blockIdx.x} * (blockDim.x / kWarpSize) + warp_index();
  const Index round_rows = Index{gridDim.x} * blockDim.x;
  const Index span = problem.is_sequential
                         ? divide_up(problem.position_count, round_rows) * WarpTile::kRows
                         : problem.position_count;
  const Index begin = warp * (problem.is_sequential ? span : WarpTile::kRows);
  const Index end = std::min(begin + span, problem.position_count);
  const Index stride = problem.is_sequential ? WarpTile::kRows : round_rows;
  const auto start_load = [&](Index first, int slot) {
    if (first >= end) return;
    const Index row = pass.get_source_row(first + lane_index());
    data.type == ScalarType::float32 ? get_tile(slot).template start_load<float>(data, terms, row)
                                     : get_tile(slot).template start_load<double>(data, terms, row);
  };

  constexpr TileList kList = kTriangle<kGroups, false>;
  double sums[kList.count][4] = {};
  typename Pass::State state{};
  Index first = begin < end ? begin - problem.lead_positions : end;
  start_load(first, 0);
  for (int slot = 0; first < end; first += stride, slot ^= 1) {
    finish_copies();
    __syncwarp();
    start_load(first + stride, slot ^ 1);
    const WarpTile tile = get_tile(slot);
    const bool has_missing_value =
        data.type == ScalarType::float32
            ? tile.convert_row<float, Pass::kClearsMissing>(data, terms, problem.has_powers)
            : tile.convert_row<double, Pass::kClearsMissing>(data, terms, problem.has_powers);
    const Index position = first + lane_index();
    pass.template process<kGroups>(
        tile,
        RowContext{position, position >= begin && position < end, has_missing_value, warp,
                   block_memory, &block_memory[tiles_offset + 2 * tile_values]},
        state);
    __syncwarp();
    tile.add_products<kGroups>(sums);
  }

  pass.finish(state, warp);
  double* partial = partials + warp * packed_index(problem.order, 0);
#pragma unroll
  for (int i = 0; i < kList.count; ++i) {
    store_tile(partial, problem.order, kList.tiles[i], sums[i], [](int group) { return group; });
  }
}

/// One partial for each warp. The launch has no partials if shared memory cannot hold one warp.
template <class Pass>
GramLaunch<double> make_launch(const LaunchContext& queue, const Problem& problem,
                               const Pass& pass) {
  const auto group_count = static_cast<int>(divide_up(problem.term_count, kGroupColumns));
  const Index block_bytes =
      problem.term_count * Index{sizeof(TileTerm)} + problem.block_values * Index{sizeof(double)};
  const Index warp_bytes = count_warp_values(problem) * Index{sizeof(double)};
  // A range is at least as long as its lead, so that no more than half of the reads repeat.
  const Index range_count =
      divide_up(problem.position_count, std::max<Index>(WarpTile::kRows, problem.lead_positions));
  const Index warp_count =
      std::min({Index{get_max_warps(group_count)}, (queue.shared_bytes - block_bytes) / warp_bytes,
                divide_up(range_count, queue.multiprocessors)});
  if (warp_count < 1) return {};
  const unsigned block_count = resident_blocks(queue, 1, range_count, warp_count);
  const auto kernel = with_constant<1, kMaxFusedTerms / kGroupColumns + 1>(
      group_count, [&]<int kGroups>() { return gram_fused_kernel<Pass, kGroups>; });
  return {block_count * warp_count, [=](double* partials) {
            // Always the device's limit: the attribute is shared with other threads' launches.
            const cudaError_t status = cudaFuncSetAttribute(
                kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, queue.shared_bytes);
            if (status != cudaSuccess) return status;
            return launch(
                {block_count, static_cast<unsigned>(warp_count * kWarpSize),
                 static_cast<std::size_t>(block_bytes + warp_count * warp_bytes), queue.stream},
                kernel, problem, pass, partials);
          }};
}

}  // namespace warpfit::cuda::fused
