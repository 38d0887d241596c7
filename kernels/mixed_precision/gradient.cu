// A block keeps a tile of x - shifts in registers between its two uses: the rows' predictions,
// which are summed across threads in shared memory, and the products with the weighted residuals.
// The next tile's loads are in flight meanwhile.
#include "kernels/mixed_precision/gradient.hpp"

#include <bit>

#include "base/views.hpp"
#include "kernels/common/grid.cuh"
#include "math/residual_totals.hpp"

namespace warpfit::cuda {
namespace {

constexpr int kMaxGradientThreads = 512;
constexpr int kMaxRowLanes = 32;
constexpr int kSectorBytes = 32;

// The part of a tile that one thread holds. Adjacent threads read adjacent addresses.
template <class T, bool kIsRowMajor>
struct Fragment {
  using Scalar = T;
  static constexpr bool kRowMajor = kIsRowMajor;
  static constexpr int kRows = kRowMajor ? 4 : 1;
  static constexpr int kColumns = kRowMajor ? 4 : (sizeof(T) == 4 ? 16 : 8);
};

template <class Body>
auto with_fragment(const DeviceData& data, Body body) {
  return with_scalar(data.type, [&]<class T>(T) {
    return data.by_rows() ? body(Fragment<T, true>()) : body(Fragment<T, false>());
  });
}

// The arrays in a block's shared memory.
template <class F>
struct GradientScratch {
  using T = typename F::Scalar;

  int tile_rows;
  int tile_columns;
  int pitch;  // Odd, so that a column of `dots` has no bank conflicts.

  __host__ __device__ explicit GradientScratch(const GradientShape& shape)
      : tile_rows(shape.row_lanes * F::kRows),
        tile_columns(shape.column_lanes * F::kColumns),
        pitch(shape.column_lanes | 1) {}

  std::size_t get_bytes() const {
    return sizeof(double) * (3 * tile_columns + tile_rows * (pitch + 1)) +
           sizeof(ResidualTotals) * tile_rows;
  }

  __device__ const T** columns() const { return shared_memory<const T*>(); }
  __device__ double* shifts() const { return shared_memory<double>() + tile_columns; }
  __device__ double* coefficients() const { return shifts() + tile_columns; }
  __device__ double* weighted_residuals() const { return coefficients() + tile_columns; }
  __device__ double* dots(int row) const {
    return weighted_residuals() + (tile_rows + row * pitch);
  }
  __device__ ResidualTotals* totals() const {
    return reinterpret_cast<ResidualTotals*>(dots(tile_rows));
  }
};

enum class GradientPhase {
  fused,     // One column block.
  predict,   // Each column block writes its part of the predictions.
  multiply,  // Each column block reads all those parts.
};

template <class F>
__global__ void __launch_bounds__(kMaxGradientThreads)
    gradient_kernel(DeviceData data, DeviceResidualModel model, GradientShape shape, int team_size,
                    GradientPhase phase, double* predictions, double* partials) {
  using T = typename F::Scalar;
  const GradientScratch<F> scratch(shape);
  const int thread = thread_index();
  const int first_column = static_cast<int>(blockIdx.y) * scratch.tile_columns;
  // A column past the end reads the last one, with a coefficient of zero.
  for (int k = thread; k < scratch.tile_columns; k += static_cast<int>(blockDim.x)) {
    const int j = std::min(first_column + k, data.x.cols - 1);
    scratch.columns()[k] = data.x.column<const T>(j).start;
    scratch.shifts()[k] = model.shifts[j];
    scratch.coefficients()[k] = first_column + k == j ? model.coefficients[j] : 0;
  }
  // A team of lanes sums each row's dot products, and its leader forms the residual.
  const int team_row = thread / team_size;
  const bool is_leader = team_row < scratch.tile_rows && thread % team_size == 0;
  if (is_leader) scratch.totals()[team_row] = {};
  const double target_shift = model.shifts[data.x.cols + model.target];
  __syncthreads();

  // Threads that only fill the last warp duplicate the first threads' work, and store nothing.
  const bool is_active = thread < shape.row_lanes * shape.column_lanes;
  const int row_lane = (F::kRowMajor ? thread / shape.column_lanes : thread) % shape.row_lanes;
  const int column_lane = (F::kRowMajor ? thread : thread / shape.row_lanes) % shape.column_lanes;
  const auto get_column = [&](int k) { return column_lane + k * shape.column_lanes; };
  const auto get_row = [&](int m) { return row_lane + m * shape.row_lanes; };

  T next_values[F::kRows][F::kColumns];
  T next_target = 0;
  T next_weight = 1;
  // A row past the end reads the last one, with a weight of zero.
  const auto load_tile = [&](Index first_row) {
#pragma unroll
    for (int m = 0; m < F::kRows; ++m) {
      const Index offset = std::min(first_row + get_row(m), data.rows - 1) * data.x.row_step;
#pragma unroll
      for (int k = 0; k < F::kColumns; ++k) {
        next_values[m][k] = load_input(scratch.columns()[get_column(k)] + offset);
      }
    }
    if (!is_leader) return;
    const Index row = std::min(first_row + team_row, data.rows - 1);
    next_target = load_input(data.y.column<const T>(model.target).at(row));
    if (data.weights.cols > 0) next_weight = load_input(data.weights.column<const T>(0).at(row));
  };

  double products[F::kColumns] = {};
  const Index row_stride = Index{gridDim.x} * scratch.tile_rows;
  Index first_row = Index{blockIdx.x} * scratch.tile_rows;
  load_tile(first_row);
  for (; first_row < data.rows; first_row += row_stride) {
    double values[F::kRows][F::kColumns];
    double dots[F::kRows] = {};
#pragma unroll
    for (int k = 0; k < F::kColumns; ++k) {
      const double shift = scratch.shifts()[get_column(k)];
      const double coefficient = scratch.coefficients()[get_column(k)];
#pragma unroll
      for (int m = 0; m < F::kRows; ++m) {
        values[m][k] = next_values[m][k] - shift;
        dots[m] += values[m][k] * coefficient;
      }
    }
#pragma unroll
    for (int m = 0; m < F::kRows; ++m) {
      if (is_active) scratch.dots(get_row(m))[column_lane] = dots[m];
    }
    const Index row = first_row + team_row;
    const double target = next_target - target_shift;
    const double weight = row < data.rows ? next_weight : 0;
    if (first_row + row_stride < data.rows) load_tile(first_row + row_stride);
    __syncthreads();

    double prediction = 0;
    if (team_row < scratch.tile_rows) {
      for (int lane = thread % team_size; lane < shape.column_lanes; lane += team_size) {
        prediction += scratch.dots(team_row)[lane];
      }
    }
    for (int distance = team_size / 2; distance > 0; distance /= 2) {
      prediction += __shfl_xor_sync(kAllLanes, prediction, distance);
    }
    if (is_leader) {
      if (phase == GradientPhase::predict && row < data.rows) {
        predictions[blockIdx.y * data.rows + row] = prediction;
      } else if (phase == GradientPhase::multiply && row < data.rows) {
        prediction = 0;
#pragma unroll 1
        for (int block = 0; block < shape.column_block_count; ++block) {
          prediction += predictions[block * data.rows + row];
        }
      }
      const double residual = target - model.intercept - prediction;
      scratch.weighted_residuals()[team_row] = weight * residual;
      scratch.totals()[team_row].add_row(target, residual, weight);
    }
    __syncthreads();

#pragma unroll
    for (int m = 0; m < F::kRows; ++m) {
      const double weighted_residual = scratch.weighted_residuals()[get_row(m)];
#pragma unroll
      for (int k = 0; k < F::kColumns; ++k) products[k] += values[m][k] * weighted_residual;
    }
  }

  double* partial = partials + Index{blockIdx.x} * (data.x.cols + ResidualTotals::kValueCount);
#pragma unroll
  for (int k = 0; k < F::kColumns; ++k) {
    if (is_active) scratch.dots(row_lane)[column_lane] = products[k];
    __syncthreads();
    const int column = first_column + thread + k * shape.column_lanes;
    if (thread < shape.column_lanes && column < data.x.cols) {
      double sum = 0;
#pragma unroll 1
      for (int lane = 0; lane < shape.row_lanes; ++lane) sum += scratch.dots(lane)[thread];
      partial[column] = sum;
    }
    __syncthreads();
  }
  if (thread != 0 || blockIdx.y != 0) return;
  ResidualTotals totals;
#pragma unroll 1
  for (int row = 0; row < scratch.tile_rows; ++row) totals.add(scratch.totals()[row]);
  *reinterpret_cast<ResidualTotals*>(partial + data.x.cols) = totals;
}

int count_threads(const GradientShape& shape) {
  return static_cast<int>(divide_up(Index{shape.row_lanes} * shape.column_lanes, kWarpSize)) *
         kWarpSize;
}

}  // namespace

GradientShape plan_gradient(const LaunchContext& queue, const DeviceData& data) {
  return with_fragment(data, [&]<class F>(F) {
    // Column-major input is read in whole sectors.
    constexpr int kMinRowLanes = F::kRowMajor ? 1 : kSectorBytes / sizeof(typename F::Scalar);
    const Index lane_count = divide_up(data.x.cols, F::kColumns);
    // The widest row-major tile needs just over 64 KiB of shared memory.
    const int max_lane_count =
        kMaxGradientThreads / std::max(kMinRowLanes, queue.shared_bytes > (64 << 10) ? 1 : 2);
    const Index block_count = divide_up(lane_count, max_lane_count);
    // Every row of a tile needs a thread to lead it.
    const auto column_lanes =
        static_cast<int>(std::max<Index>(divide_up(lane_count, block_count), F::kRows));
    int row_lanes = std::min(kMaxGradientThreads / column_lanes, kMaxRowLanes);
    if (!F::kRowMajor) row_lanes -= row_lanes % kMinRowLanes;
    // Two blocks on a multiprocessor hide each other's barriers.
    if (F::kRowMajor && row_lanes % 2 == 0) row_lanes /= 2;
    GradientShape shape{row_lanes, column_lanes, static_cast<int>(block_count)};
    shape.partial_count =
        static_cast<int>(resident_blocks(queue, kMaxGradientThreads / count_threads(shape),
                                         data.rows, Index{row_lanes} * F::kRows, block_count));
    return shape;
  });
}

cudaError_t compute_gradient_partials(const LaunchContext& queue, const DeviceData& data,
                                      const DeviceResidualModel& model, const GradientShape& shape,
                                      double* predictions, double* partials) {
  return with_fragment(data, [&]<class F>(F) {
    const auto team_size = static_cast<int>(
        std::bit_floor<unsigned>(std::min(shape.column_lanes / F::kRows, kWarpSize)));
    const Launch configuration{dim3(shape.partial_count, shape.column_block_count),
                               dim3(count_threads(shape)), GradientScratch<F>(shape).get_bytes(),
                               queue.stream};
    const auto run_phase = [&](GradientPhase phase) {
      return launch(configuration, gradient_kernel<F>, data, model, shape, team_size, phase,
                    predictions, partials);
    };
    // Always the card's limit, because contexts on other threads share the setting.
    cudaError_t status = cudaFuncSetAttribute(
        gradient_kernel<F>, cudaFuncAttributeMaxDynamicSharedMemorySize, queue.shared_bytes);
    if (status != cudaSuccess) return status;
    if (shape.column_block_count == 1) return run_phase(GradientPhase::fused);
    status = run_phase(GradientPhase::predict);
    return status == cudaSuccess ? run_phase(GradientPhase::multiply) : status;
  });
}

}  // namespace warpfit::cuda
