// Groups in float64. A block takes up to 32. Its warps sum them in turn, into shared memory, and
// then a thread solves each on the spot, so only the input and the results cross the memory bus.
//
// A warp brings a panel of rows into shared memory with every copy in flight at once. A lane for
// each row shifts and weighs it; then a lane for each 2 x 2 tile of the triangle multiplies. With 8
// features that is about 1,000 instructions for 64 rows, and five blocks share a multiprocessor.
#include <bit>

#include "base/views.hpp"
#include "kernels/batched/fits.hpp"
#include "kernels/common/async_copy.cuh"
#include "kernels/common/sums.cuh"
#include "math/batched/passes.hpp"

namespace warpfit::cuda {
namespace {

using many::Job;
using many::Reach;
using GroupFit = many::FastFits<double>;

constexpr int kMaxGroupWarps = 4;
constexpr int kGroupBlocks = 5;

// Shared memory is the panels, which the solves reuse; then each group's state; then its rows.
struct GroupShape {
  int groups = 0;
  int warps = 0;
  int panel_rows = 0;
  int panel_size = 0;
  int scratch_size = 0;  // This and the next are odd, which keeps lanes on different banks.
  int state_size = 0;
  int x_lane_bits = 0;  // 2^bits lanes copy neighbouring values of one row.
  int y_lane_bits = 0;
  int tiles = 0;
  int tile_lanes = 0;  // The lanes that share a pair of rows.

  // Two more than the rows, so that neighbouring columns start on different banks.
  WARPFIT_HOST_DEVICE int column_stride() const { return panel_rows + 2; }
  WARPFIT_HOST_DEVICE int states_at() const {
    return std::max(warps * panel_size, groups * scratch_size);
  }
  WARPFIT_HOST_DEVICE int rows_at() const { return states_at() + groups * state_size; }
  std::size_t bytes() const { return rows_at() * sizeof(double) + groups * sizeof(Reach); }
};

struct alignas(16) RowPair {
  double first;
  double second;
};

// One warp's sums of one group or chunk. The panel is column-major, and a float32 value arrives in
// the first half of its place.
template <class T>
class WarpSums {
 public:
  __device__ WarpSums(const Job& job, const GroupShape& shape, double* panel)
      : job_(job),
        table_(job.table),
        shape_(shape),
        panel_(panel),
        first_tile_(unpack_index(lane_index() & (shape.tile_lanes - 1))) {}

  __device__ void sum(const Reach& rows, double* sums) const {
    const int triangle = table_.triangle();
    double* shifts = sums + triangle + 1;
    const auto total = static_cast<int>(rows.loose_rows());
    const Index first = rows.loose_position(0);
    fetch(first, std::min(total, shape_.panel_rows));
    for (int j = lane_index(); j < table_.order(); j += kWarpSize) {
      shifts[j] = job_.shift(job_.shift_rows(rows), j);
    }
    for (int e = lane_index(); e < triangle; e += kWarpSize) sums[e] = 0;
    double counted = 0;
    for (int done = 0; done < total; done += shape_.panel_rows) {
      const int count = std::min(total - done, shape_.panel_rows);
      if (done > 0) fetch(first + done, count);
      finish_copies();
      __syncwarp();
      const int padded = (count + kWarpSize - 1) / kWarpSize * kWarpSize;
      for (int r = lane_index(); r < padded; r += kWarpSize) counted += weigh(r, r < count, shifts);
      __syncwarp();
      multiply(padded, sums);
      __syncwarp();
    }
    counted = warp_sum(counted);
    if (lane_index() == 0) sums[triangle] = counted;
  }

 private:
  __device__ double* place(int j, int r) const { return &panel_[j * shape_.column_stride() + r]; }
  __device__ double arrived(int j, int r) const { return *reinterpret_cast<T*>(place(j, r)); }

  __device__ void fetch(Index position, int count) const {
    fetch_columns(1, 1 + table_.features, shape_.x_lane_bits, position, count);
    fetch_columns(1 + table_.features, table_.order(), shape_.y_lane_bits, position, count);
    if (table_.weighted) fetch_columns(0, 1, 0, position, count);
  }

  __device__ void fetch_columns(int first, int end, int bits, Index position, int count) const {
    const Index step = table_.step(first);
    for (int j = first + (lane_index() & ((1 << bits) - 1)); j < end; j += 1 << bits) {
      const T* column = table_.column<T>(j);
      for (int r = lane_index() >> bits; r < count; r += kWarpSize >> bits) {
        start_copy(reinterpret_cast<T*>(place(j, r)), column + job_.row_at(position + r) * step);
      }
    }
  }

  // Returns one if the row counts.
  __device__ double weigh(int r, bool exists, const double* shifts) const {
    const int order = table_.order();
    double root = exists ? 1 : 0;
    for (int j = 1; exists && j < order; ++j) root = many::zero_if_nan(root, arrived(j, r));
    if (exists && table_.weighted) root = std::sqrt(many::counted_weight(root, arrived(0, r)));
    *place(0, r) = root;
    for (int j = 1; j < order; ++j) {
      *place(j, r) = many::summed_entry(exists ? arrived(j, r) : 0, shifts[j], root);
    }
    return root > 0 ? 1 : 0;
  }

  // A narrow triangle has few tiles, so several lanes take each, on different rows.
  __device__ void multiply(int rows, double* sums) const {
    const int last = table_.order() - 1;
    const int lanes = shape_.tile_lanes;
    const int slice = lane_index() / lanes;
    const int slices = kWarpSize / lanes;
    Cell tile = first_tile_;
    for (int done = 0; done < shape_.tiles; done += lanes) {
      const int i = 2 * tile.row;
      const int j = 2 * tile.column;
      const auto pairs = [&](int column) {
        return reinterpret_cast<const RowPair*>(place(std::min(column, last), 0));
      };
      const RowPair* left[] = {pairs(i), pairs(i + 1)};
      const RowPair* right[] = {pairs(j), pairs(j + 1)};
      double products[4] = {};
#pragma unroll 4
      for (int pair = slice; pair < rows / 2; pair += slices) {
        const RowPair a[] = {left[0][pair], left[1][pair]};
        const RowPair b[] = {right[0][pair], right[1][pair]};
#pragma unroll
        for (int e = 0; e < 4; ++e) {
          products[e] += a[e / 2].first * b[e % 2].first;
          products[e] += a[e / 2].second * b[e % 2].second;
        }
      }
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        for (int distance = lanes; distance < kWarpSize; distance *= 2) {
          products[e] += __shfl_xor_sync(kAllLanes, products[e], distance);
        }
        const int row = i + e / 2;
        const int column = j + e % 2;
        if (slice == 0 && row <= last && column <= row) {
          sums[packed_index(row, column)] += products[e];
        }
      }
      if (done + lanes >= shape_.tiles) break;
      for (tile.column += lanes; tile.column > tile.row;) tile.column -= ++tile.row;
    }
  }

  const Job& job_;
  const many::Table& table_;
  const GroupShape& shape_;
  double* panel_;
  Cell first_tile_;
};

__global__ void __launch_bounds__(kMaxGroupWarps* kWarpSize, kGroupBlocks)
    warp_fits_kernel(const __grid_constant__ Job job, const __grid_constant__ GroupShape shape,
                     many::Step step) {
  double* shared = shared_memory<double>();
  double* states = shared + shape.states_at();
  auto* reaches = reinterpret_cast<Reach*>(shared + shape.rows_at());
  const Index first = Index{blockIdx.x} * shape.groups;
  const auto count = static_cast<int>(std::min<Index>(shape.groups, job.count(step) - first));
  const int thread = thread_index();
  const Index item = first + thread;
  if (thread < count) reaches[thread] = job.part_of(step, item).rows;
  __syncthreads();

  const auto piece = [](double* pieces, int index, int size) {
    const int offset = index * size;
    return pieces + offset;
  };
  const auto sum_groups = [&](const auto& warp) {
    for (int g = warp_index(); g < count; g += shape.warps) {
      warp.sum(reaches[g], piece(states, g, shape.state_size));
    }
  };
  double* panel = piece(shared, warp_index(), shape.panel_size);
  job.table.type == ScalarType::float32 ? sum_groups(WarpSums<float>(job, shape, panel))
                                        : sum_groups(WarpSums<double>(job, shape, panel));
  __syncthreads();

  if (step == many::Step::chunks) {
    const int sums = GroupFit::sum_count(job.table);
    for (int e = thread; e < count * sums; e += shape.warps * kWarpSize) {
      job.nodes[first * sums + e] = states[e / sums * shape.state_size + e % sums];
    }
  } else if (thread < count) {
    GroupFit summed(job, piece(states, thread, shape.state_size),
                    piece(shared, thread, shape.scratch_size));
    const many::Fit fit{reaches[thread], item, item};
    many::finish_step(job, many::Step::items, summed, &fit, 1);
  }
}

int lane_bits(int columns, Index step) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(columns - 1)));
  return step > 1 ? std::min(bits, 5) : 0;
}

// Only `groups` and `warps` depend on the device, and they change no bit of a result.
GroupShape shape_for(const LaunchContext& queue, const many::Table& table, Index count) {
  constexpr std::size_t kMaxBytes = 48 << 10;
  const int order = table.order();
  const auto tiles = static_cast<unsigned>(packed_index((order + 1) / 2, 0));
  const Index spread = divide_up(count, Index{queue.multiprocessors} * kGroupBlocks);
  GroupShape shape{.groups = static_cast<int>(std::clamp<Index>(spread, kMaxGroupWarps, kWarpSize)),
                   .warps = kMaxGroupWarps,
                   .panel_rows = order <= 12 ? 2 * kWarpSize : kWarpSize,
                   .scratch_size = many::SmallFit<double>::kScratchPerColumn * order | 1,
                   .state_size = GroupFit::state_size(table) | 1,
                   .x_lane_bits = lane_bits(table.features, table.x_step),
                   .y_lane_bits = lane_bits(table.targets, table.y_step),
                   .tiles = static_cast<int>(tiles),
                   .tile_lanes = std::min(static_cast<int>(std::bit_ceil(tiles)), int{kWarpSize})};
  shape.panel_size = order * shape.column_stride();
  while (shape.bytes() > kMaxBytes) shape.warps = std::min(shape.warps, --shape.groups);
  return shape;
}

}  // namespace

cudaError_t step_by_warps(const LaunchContext& queue, const Job& job, many::Step step) {
  const Index count = job.count(step);
  const GroupShape shape = shape_for(queue, job.table, count);
  return launch({static_cast<unsigned>(divide_up(count, shape.groups)),
                 static_cast<unsigned>(shape.warps * kWarpSize), shape.bytes(), queue.stream},
                warp_fits_kernel, job, shape, step);
}

}  // namespace warpfit::cuda
