#include "cuda/mixed_precision/float16_gram.hpp"

#include <algorithm>
#include <bit>

#include "kernels/mixed_precision/sum_batches.hpp"

namespace warpfit::cuda {
namespace {

// Enough batches to fill the GPU, and to hide the cost of a tile's launches.
constexpr Index kFloat16TileBytes = Index{512} << 20;
// Tensor cores truncate their float32 sums, so the bias grows with a batch's rows. Short batches
// of wide data would write more sums than they read values.
constexpr Index kMinBatchRows = 1024;
constexpr Index kMaxBatchRows = 8192;
constexpr Index kBatchRowsPerColumn = 4;
// The triangle is formed in block columns of about this width.
constexpr int kGemmBlockWidth = 256;

Index round_up_to(Index value, Index multiple) { return divide_up(value, multiple) * multiple; }

struct TilePlan {
  Index batch_rows;
  Index batch_count;

  Index rows() const { return batch_rows * batch_count; }
};

// The largest tile that the memory limit allows, with its batches' sums.
TilePlan plan_largest_tile(const Gpu& gpu, Index columns) {
  const Index bytes = gpu.working_bytes(kFloat16TileBytes);
  const Index fitting_rows = std::max<Index>(bytes / (2 * columns), Float16Tile::kAlignment);
  const Index preferred_rows =
      std::clamp(kBatchRowsPerColumn * columns, kMinBatchRows, kMaxBatchRows);
  const auto batch_rows =
      static_cast<Index>(std::bit_floor<std::size_t>(std::min(preferred_rows, fitting_rows)));
  const Index fitting_sums = bytes / (4 * columns * columns);
  return {batch_rows, std::max<Index>(std::min(fitting_rows / batch_rows, fitting_sums), 1)};
}

// Equal batches, none longer than those of `largest`, that cover `rows`.
TilePlan plan_tile(const TilePlan& largest, Index rows) {
  const Index batch_count = divide_up(rows, largest.batch_rows);
  return {round_up_to(divide_up(rows, batch_count), Float16Tile::kAlignment), batch_count};
}

}  // namespace

DatasetScaling Float16Gram::estimate_scaling(const Dataset& data, bool centre) {
  if (data.x.memory == Memory::host) return estimate_host_scaling(data, centre);
  auto* scalings = scalings_.reserve<SampledScaling>(data.columns() + 1);
  device_.uploader.read(data, [&](const Chunk& chunk) {
    check(estimate_scalings(device_.gpu.queue(), chunk.data, centre, scalings),
          "the scaling kernel");
  });
  device_.gpu.synchronize();
  return {{scalings, scalings + data.columns()}, scalings[data.columns()].scale};
}

ApproximateGram Float16Gram::compute(const Dataset& data, const DatasetScaling& scaling) {
  const Gpu& gpu = device_.gpu;
  if (!blas_) blas_ = make_blas(gpu.stream());
  const int order = static_cast<int>(data.columns()) + 1;
  const auto stride = static_cast<int>(round_up_to(order, Float16Tile::kAlignment));
  const Trapezoid triangle{.rows = stride, .stride = stride};
  const TilePlan largest = plan_largest_tile(gpu, stride);
  auto* total = total_.reserve<double>(triangle.size());
  auto* result = result_.reserve<double>(triangle.size());
  const SampledScaling* scalings = device_.arguments.send<SampledScaling>(scaling.columns);

  device_.uploader.read(data, [&](const Chunk& chunk) {
    for (Index first = 0; first < chunk.data.rows; first += largest.rows()) {
      const DeviceData rows =
          chunk.data.slice(first, std::min(largest.rows(), chunk.data.rows - first));
      const TilePlan plan = plan_tile(largest, rows.rows);
      const auto batch_count = static_cast<int>(plan.batch_count);
      const Float16Tile tile{tile_.reserve<std::uint32_t>(plan.rows() * stride / 2),
                             static_cast<int>(plan.rows()), stride, rows.by_rows()};
      auto* sums = batch_sums_.reserve<float>(batch_count * triangle.size());
      check(convert_to_float16(gpu.queue(), rows, scalings, scaling.weight_scale, tile),
            "the float16 conversion kernel");
      multiply_batches(tile, batch_count, sums);
      const bool is_first = chunk.first_row + first == 0;
      const bool is_last = chunk.last && first + rows.rows == chunk.data.rows;
      check(sum_batches(gpu.queue(), sums, batch_count, triangle, is_first ? nullptr : total,
                        is_last ? result : total),
            "the sum_batches kernel");
    }
  });
  gpu.synchronize();
  return {
      .products = {result, order, stride}, .unit_roundoff = 0x1p-11, .min_mean_square = 0x1p-28};
}

// cuBLAS is column-major: our lower triangle is its upper, and a row-major tile its transpose.
void Float16Gram::multiply_batches(const Float16Tile& tile, int batch_count, float* sums) {
  const auto* values = reinterpret_cast<const std::uint16_t*>(tile.pairs);
  const int order = tile.columns;
  const int batch_rows = tile.rows / batch_count;
  const int leading_dimension = tile.row_major ? order : tile.rows;
  const Index batch_stride = tile.row_major ? Index{batch_rows} * order : batch_rows;
  const Index column_stride = tile.row_major ? 1 : tile.rows;
  const float one = 1;
  const float zero = 0;
  for (int first = 0, end = 0; first < order; first = end) {
    // A narrow remainder joins the last block.
    end = order - first < kGemmBlockWidth * 3 / 2 ? order : first + kGemmBlockWidth;
    check(
        cublasGemmStridedBatchedEx(
            blas_.get(), tile.row_major ? CUBLAS_OP_N : CUBLAS_OP_T,
            tile.row_major ? CUBLAS_OP_T : CUBLAS_OP_N, end, end - first, batch_rows, &one, values,
            CUDA_R_16F, leading_dimension, batch_stride, values + first * column_stride, CUDA_R_16F,
            leading_dimension, batch_stride, &zero, sums + Index{first} * order, CUDA_R_32F, order,
            Index{order} * order, batch_count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
  }
}

}  // namespace warpfit::cuda
