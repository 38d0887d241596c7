// The moments of wider data on tensor cores.
//
// A block converts and centres a stage of rows once, into shared memory, while the loads for the
// next stage are in flight. Its warps then share out the tiles. Each warp's list is fixed at
// compile time, so that its sums stay in registers and each fragment is read once.
//
// When the triangle outgrows one block's registers, the columns are cut into panels.
// A block then takes two panels, and forms either their product or their two triangles.
// Both cost the same, so the blocks that share rows keep in step and share them through L2.
#pragma once

#include "kernels/common/async_copy.cuh"
#include "kernels/gram/block_shape.cuh"
#include "kernels/gram/block_stager.cuh"
#include "kernels/gram/gram.hpp"

namespace warpfit::cuda::block {

/// Calls body.operator()<job>().
template <int kFirst, int kEnd, class Body>
__device__ __forceinline__ void with_job(int job, Body body) {
  if constexpr (kEnd - kFirst == 1) {
    body.template operator()<kFirst>();
  } else if (job < (kFirst + kEnd) / 2) {
    with_job<kFirst, (kFirst + kEnd) / 2>(job, body);
  } else {
    with_job<(kFirst + kEnd) / 2, kEnd>(job, body);
  }
}

/// The two panels of a block.
struct PanelPair {
  int first = 0;
  int second = 0;
  bool square = false;
};

/// The first blocks take the triangles, two each, and the others the squares below them.
__device__ inline PanelPair panels_of_block(int block, int panels) {
  const int triangle_blocks = (panels + 1) / 2;
  if (block < triangle_blocks) return {2 * block, 2 * block + 1, false};
  const Cell below = unpack_index(block - triangle_blocks);
  return {below.row + 1, below.column, true};
}

/// Adds a job's tiles of one stage. `z` is the lane's place in its team's first step.
template <class Shape, int kJob>
__device__ __forceinline__ void multiply(const double* z, double (&sums)[Shape::kTilesPerWarp][4]) {
  constexpr TileList kList = kJobTiles<Shape, kJob>;
  constexpr int kDepth = Shape::kDepth;
  constexpr int kStepValues = Shape::kGroups * kWarpSize;
  // Kept rolled: the warps run different code, and it must all fit the instruction cache.
#pragma unroll 1
  for (int step = 0; step < Shape::kSteps; step += Shape::kTeams * kDepth) {
#pragma unroll
    for (int i = 0; i < kList.count; ++i) {
      const MmaTile tile = kList.tiles[i];
      double top[kDepth];
      double bottom[kDepth];
      double right[kDepth];
#pragma unroll
      for (int s = 0; s < kDepth; ++s) {
        top[s] = z[s * kStepValues + tile.top * kWarpSize];
        bottom[s] = z[s * kStepValues + tile.bottom * kWarpSize];
        right[s] = z[s * kStepValues + tile.right * kWarpSize];
      }
      mma(sums[i], top, bottom, right);
    }
    z += Shape::kTeams * kDepth * kStepValues;
  }
}

// Shared memory holds two stages, each [step][group][lane], and then their rows' factors.
template <class T, class Shape, bool kWeighted>
__global__ void __launch_bounds__(Shape::kWarps* kWarpSize, Shape::kBlocks)
    gram_block_mma_kernel(const DeviceData data, const double* shifts,
                          const SqrtWeights sqrt_weights, int panels,
                          const __grid_constant__ TileLists lists, double* partials) {
  const PanelPair pair =
      Shape::kPanelled ? panels_of_block(static_cast<int>(blockIdx.x), panels) : PanelPair{};
  const auto data_group = [&](int group) {
    return group +
           Shape::kPanelGroups * (group < Shape::kPanelGroups ? pair.first : pair.second - 1);
  };
  const int job = warp_index() % Shape::kRoles + (pair.square ? Shape::kRoles : 0);
  const int team = warp_index() / Shape::kRoles;
  // Staggered, half of the warps on a tensor core stage before they multiply, and half after.
  const bool stages_first = !Shape::kStagger || warp_index() / 4 % 2 == 0;
  const int stride = Shape::kStageRows * static_cast<int>(gridDim.y);
  const Index first_row = Index{Shape::kStageRows} * blockIdx.y;
  const auto rounds = static_cast<int>(divide_up(data.rows - first_row, stride));
  const Index last_rows = data.rows - first_row - Index{rounds - 1} * stride;
  const int whole_rounds = last_rows < Shape::kStageRows ? rounds - 1 : rounds;
  Stager<T, Shape> stager(data, shifts, first_row, data_group);
  if (whole_rounds > 0) stager.load(stride);
  const auto get_factors = [&](int round) {
    return shared_memory<double>() + 2 * Shape::kStageValues + round % 2 * Shape::kStageRows;
  };
  const auto start_factors = [&](int round) {
    const Index row = first_row + Index{round} * stride + thread_index();
    if (thread_index() < Shape::kStageRows && row < data.rows) {
      start_copy(get_factors(round) + thread_index(), sqrt_weights.values + row);
    }
  };
  if constexpr (kWeighted) {
    start_factors(0);
    finish_copies();
    __syncthreads();
  }

  // Each round stages its rows, and multiplies those of the round before.
  double sums[Shape::kTilesPerWarp][4] = {};
  for (int round = 0; round <= rounds; ++round) {
    double* stages = shared_memory<double>();
    if constexpr (kWeighted) start_factors(round + 1);
    const auto weigh = [&](int row, double value, double centred) {
      return kWeighted ? sqrt_weights.apply(get_factors(round)[row], value, centred) : centred;
    };
    const auto stage = [&] {
      double* next = stages + round % 2 * Shape::kStageValues;
      if (round < whole_rounds) {
        stager.store(next, weigh);
        if (round + 1 < whole_rounds) stager.load(stride);
      } else if (round < rounds) {
        stager.stage_rest(static_cast<int>(last_rows), next, weigh);
      }
    };
    if (stages_first) stage();
    if (round > 0) {
      const double* z = stages + (round - 1) % 2 * Shape::kStageValues +
                        team * Shape::kDepth * Shape::kGroups * kWarpSize + lane_index();
      with_job<0, Shape::kJobs>(job, [&]<int kJob>() { multiply<Shape, kJob>(z, sums); });
    }
    if (!stages_first) stage();
    if constexpr (kWeighted) finish_copies();
    __syncthreads();
  }

  const int columns = data.columns();
  double* partial =
      partials + (Index{blockIdx.y} * Shape::kTeams + team) * packed_index(columns + 1, 0);
  const TileList& list = pair.square ? lists.square : lists.triangles;
  const Share share = share_of(job % Shape::kRoles, Shape::kRoles, list.count);
#pragma unroll
  for (int i = 0; i < Shape::kTilesPerWarp; ++i) {
    if (share.first + i >= share.end) break;
    store_tile(partial, columns + 1, list.tiles[share.first + i], sums[i], data_group);
  }
}

/// The blocks that share each row.
constexpr int team_size(int panels) { return panels * (panels - 1) / 2 + (panels + 1) / 2; }

/// The teams that share out the rows. Where one wave of blocks would leave many multiprocessors
/// idle, a few waves fill them better.
inline Index slab_count(Index resident_blocks, int team) {
  Index best = std::max<Index>(1, resident_blocks / team);
  const auto time = [&](Index slabs) {
    return static_cast<double>(divide_up(slabs * team, resident_blocks)) /
           static_cast<double>(slabs);
  };
  for (const int waves : {2, 3}) {
    const Index slabs = waves * resident_blocks / team;
    if (slabs > 0 && time(slabs) < 0.95 * time(best)) best = slabs;
  }
  return best;
}

template <class T, class Shape, bool kWeighted = false>
GramLaunch<double> make_launch(const LaunchContext& queue, const DeviceData& data,
                               const double* shift, SqrtWeights sqrt_weights) {
  const int panels = static_cast<int>(divide_up(group_count(data), Shape::kPanelGroups));
  const int team = team_size(panels);
  const Index slabs = std::min(slab_count(Index{queue.multiprocessors} * Shape::kBlocks, team),
                               divide_up(data.rows, Shape::kStageRows));
  return {slabs * Shape::kTeams, [=](double* partials) {
            constexpr std::size_t kBytes = Shape::kSharedBytes;
            const cudaError_t status =
                cudaFuncSetAttribute(gram_block_mma_kernel<T, Shape, kWeighted>,
                                     cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
            if (status != cudaSuccess) return status;
            return launch({dim3(team, slabs), Shape::kWarps * kWarpSize, kBytes, queue.stream},
                          gram_block_mma_kernel<T, Shape, kWeighted>, data, shift, sqrt_weights,
                          panels, Shape::kLists, partials);
          }};
}

}  // namespace warpfit::cuda::block
