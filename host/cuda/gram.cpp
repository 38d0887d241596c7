#include "cuda/gram.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/gram/residual_sums.hpp"
#include "kernels/rows/column_passes.hpp"
#include "math/shift.hpp"
#include "warpfit/error.hpp"

namespace warpfit::cuda {
namespace {

// From this width, cuBLAS has enough output tiles to fill a GPU, and the extra pass that centres
// its input costs little beside the arithmetic.
constexpr Index kMinCublasColumns = 2048;
// Long enough to hide the cost of a tile's launches.
constexpr Index kTileBytes = 128 << 20;
// cuBLAS may add a tile's rows one after another, and rounding grows with their number.
constexpr Index kMaxCublasTileRows = 2048;
// The rounding errors of a running sum of float32 products are biased, so they grow almost linearly
// with its rows. This many leave about 13 digits.
constexpr double kMaxRowsPerSum = 16384;
// Float64 operations in one double-double product and sum.
constexpr double kDoubleDoubleFlops = 50;

// A tile as the kernels read untransformed data.
DeviceData make_tile_view(const TermTile<double>& tile) {
  return {.x = {.data = tile.values,
                .row_step = tile.by_rows() ? tile.order : 1,
                .column_step = tile.by_rows() ? 1 : tile.rows,
                .cols = tile.order},
          .rows = tile.rows};
}

double count_gram_flops(const Dataset& data) {
  return 2 * static_cast<double>(packed_index(count_columns(data), 0));
}

// The rows of one launch: few enough for a display's watchdog, and for each running sum. Each warp
// of a narrow kernel has sums of its own, and wide data shares one set among several blocks.
Index get_max_slice_rows(const Gpu& gpu, const Dataset& data) {
  constexpr double kColumnsPerBlock = 184;
  constexpr double kWarpsPerMultiprocessor = 12;
  const auto order = static_cast<double>(count_columns(data));
  const double sums_per_multiprocessor = order <= kMaxFusedTerms
                                             ? kWarpsPerMultiprocessor
                                             : std::min(1.0, std::pow(kColumnsPerBlock / order, 2));
  const double sum_count = std::max(1.0, gpu.queue().multiprocessors * sums_per_multiprocessor);
  // A thread of the narrowest kernel has sums of its own.
  const double thread_factor = order <= kMaxPerThreadColumns + 1 ? 32 : 1;
  return std::min(gpu.get_max_launch_rows(count_gram_flops(data)),
                  static_cast<Index>(kMaxRowsPerSum * sum_count * thread_factor));
}

bool scans_weights(const Dataset& data) { return data.weighted() && !data.normalized; }

}  // namespace

bool uses_tensor_cores(const Gpu& gpu, GpuKernel kernel) {
  const bool available = has_tensor_cores(gpu.compute_capability());
  if (kernel == GpuKernel::tensor_core && !available) {
    throw InvalidArgument(
        "gpu_kernel is tensor_core, which needs a card and a build for compute capability 8.0 or "
        "later");
  }
  return kernel == GpuKernel::tensor_core ||
         (kernel == GpuKernel::automatic && available && gpu.has_fast_float64_mma());
}

GramOperations::GramOperations(DeviceContext& device_context, Scans& scans)
    : gpu_(device_context.gpu),
      arguments_(device_context.arguments),
      uploader_(device_context.uploader),
      partial_sums_(device_context.partial_sums),
      scans_(scans),
      forces_cublas_(device_context.kernel == GpuKernel::cublas),
      uses_tensor_cores_(uses_tensor_cores(gpu_, device_context.kernel)) {}

ShiftedGram GramOperations::compute_gram(const Dataset& data) {
  const Index order = count_columns(data);
  const bool uses_cublas = forces_cublas_ || order > kMinCublasColumns;
  const bool is_fused = uses_tensor_cores_ && order <= kMaxFusedTerms &&
                        (data.drops_missing || !data.degrees.empty());
  const bool uses_tiles = uses_cublas || (!is_fused && !data.degrees.empty());
  // The kernels add a column of ones, which a tile has already.
  const Index stride = uses_tiles && !uses_cublas ? order + 1 : order;
  // Kernels write the result straight to pinned memory, which saves a copy's latency.
  auto* products = gram_result_.reserve<double>(stride * stride + data.columns());
  const std::span<double> host_shifts(products + stride * stride, data.columns());
  const double* shifts = pick_shifts(data, host_shifts);
  if (data.weighted() || data.drops_missing) scans_.start_weight_scan();
  if (uses_tiles) {
    sum_tiles(data, shifts, uses_cublas, products);
  } else if (is_fused) {
    sum_fused_terms(data, shifts, products);
  } else {
    sum_columns(data, shifts, products);
  }
  gpu_.synchronize();
  return {host_shifts,
          {products, order, stride},
          scans_weights(data) ? scans_.finish_weight_scan() : WeightScan()};
}

std::vector<DoubleDouble> GramOperations::compute_gram_double_double(const Dataset& data,
                                                                     const TermScaling& scaling) {
  const Index order = count_columns(data);
  auto* total = partial_sums_.reserve_total<TripleWordSum>(order * order);
  gpu_.zero(total, order * order * sizeof(TripleWordSum));
  for_each_tile<DoubleDouble>(
      data, scaling, nullptr,
      gpu_.get_max_launch_rows(kDoubleDoubleFlops / 2 * count_gram_flops(data)),
      [&](const TermTile<DoubleDouble>& tile, const Slice& slice, RowMask /*dropped*/) {
        const auto make_launch = [&](const LaunchContext& queue) {
          return gram_double_double(queue, tile);
        };
        partial_sums_.accumulate(partial_sums_.plan(make_launch, packed_index(order, 0)), order,
                                 slice.position, total);
      });

  std::vector<TripleWordSum> square(order * order);
  gpu_.download(total, std::span(square));
  std::vector<DoubleDouble> packed;
  packed.reserve(packed_index(order, 0));
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j <= i; ++j) packed.push_back(square[i * order + j].value());
  }
  return packed;
}

std::vector<DoubleDouble> GramOperations::residual_sums(const Dataset& data,
                                                        const TermScaling& scaling,
                                                        std::span<const DoubleDouble> combinations,
                                                        ResidualSums requested) {
  const Index order = count_columns(data);
  const ResidualProblem problem{
      .terms = arguments_.send<ScaledTerm>(scaled_terms(data, scaling)),
      .order = static_cast<int>(order),
      .weight_scale = scaling.weight_scale,
      .drops_missing = data.drops_missing,
      .combinations = arguments_.send(combinations),
      .combination_count = static_cast<int>(std::ssize(combinations) / order),
      .squares_only = requested == ResidualSums::squares};
  const int sum_count = problem.count_sums();
  auto* totals = residual_result_.reserve<TripleWordSum>(sum_count);
  const double row_flops = 2 * kDoubleDoubleFlops * static_cast<double>(combinations.size());
  for_each_slice(data, gpu_.get_max_launch_rows(row_flops), [&](const Slice& slice) {
    const auto kernel = partial_sums_.plan(
        [&](const LaunchContext& queue) {
          return sum_residual_products(queue, slice.data, problem);
        },
        sum_count);
    check(add_residual_partials(gpu_.queue(),
                                partial_sums_.launch(kernel, sum_count, "the residual kernel"),
                                kernel.partials, sum_count, !slice.position.first, totals),
          "the add_residual_partials kernel");
  });
  gpu_.synchronize();

  std::vector<DoubleDouble> sums(problem.combination_count * (order + 1));
  for (Index i = 0; i < sum_count; ++i) {
    sums[problem.squares_only ? i * (order + 1) + order : i] = totals[i].value();
  }
  return sums;
}

// Calls use(slice) for the data in device memory, up to `max_rows` at a time.
template <class Use>
void GramOperations::for_each_slice(const Dataset& data, Index max_rows, Use use) {
  uploader_.read(data, [&](const Chunk& chunk) {
    for (Index first = 0; first < chunk.data.rows; first += max_rows) {
      const Index row_count = std::min(max_rows, chunk.data.rows - first);
      use(Slice{
          chunk.data.slice(first, row_count),
          chunk.first_row + first,
          {chunk.first_row + first == 0, chunk.last && first + row_count == chunk.data.rows}});
    }
  });
}

// Calls use(tile, slice, dropped rows) for the matrix of scaled_terms.hpp, up to `max_rows` at a
// time. `shifts`, in device memory, may take the place of the scaling's.
template <class Value, class Use>
void GramOperations::for_each_tile(const Dataset& data, const TermScaling& scaling,
                                   const double* shifts, Index max_rows, Use use) {
  const std::vector<ScaledTerm> list = scaled_terms(data, scaling);
  const DeviceTerms terms{arguments_.send<ScaledTerm>(list), scaling.weight_scale, shifts};
  const Index order = std::ssize(list);
  const Index fitting_rows = gpu_.working_bytes(kTileBytes) / Index{sizeof(Value)} / order;
  for_each_slice(data, std::clamp<Index>(fitting_rows, 1, max_rows), [&](const Slice& slice) {
    // A float64 tile has its source's layout. The double-double kernel reads down columns.
    const TermTile<Value> tile{tile_.reserve<Value>(slice.data.rows * order), slice.data.rows,
                               static_cast<int>(order),
                               std::is_same_v<Value, double> && slice.data.by_rows()};
    const RowMask dropped = scans_.mark_dropped(data, slice.data);
    check(stage_terms(gpu_.queue(), slice.data, terms, dropped, tile), "the staging kernel");
    use(tile, slice, dropped);
  });
}

// Returns the shifts in device memory, or null for zeros. `host_shifts` has them after a wait.
const double* GramOperations::pick_shifts(const Dataset& data, std::span<double> host_shifts) {
  if (data.normalized) {
    std::ranges::fill(host_shifts, 0.0);
    return nullptr;
  }
  auto* shifts = shifts_.reserve<double>(data.columns());
  if (data.x.memory == Memory::host) {
    pick_host_shifts(data, host_shifts);
    gpu_.copy(shifts, host_shifts.data(), host_shifts.size_bytes());
    return shifts;
  }
  uploader_.read(data, [&](const Chunk& chunk) {
    check(cuda::pick_shifts(gpu_.queue(), chunk.data, shifts, host_shifts.data()),
          "the shift kernel");
  });
  return shifts;
}

void GramOperations::sum_columns(const Dataset& data, const double* shifts, double* result) {
  Index max_rows = get_max_slice_rows(gpu_, data);
  if (data.drops_missing || (data.weighted() && data.columns() > get_max_narrow_columns())) {
    max_rows = std::clamp<Index>(gpu_.working_bytes(kTileBytes) / 8, 1, max_rows);
  }
  for_each_slice(data, max_rows, [&](const Slice& slice) {
    const bool needs_roots = data.drops_missing || (data.weighted() && !takes_weights(slice.data));
    double* roots = needs_roots ? tile_.reserve<double>(slice.data.rows) : nullptr;
    if (needs_roots || scans_weights(data)) {
      scans_.add_to_weight_scan(slice.data, slice.first_row, scans_.mark_dropped(data, slice.data),
                                roots);
    }
    accumulate(slice.data, shifts, {roots, data.drops_missing}, slice.position, result);
  });
}

void GramOperations::sum_fused_terms(const Dataset& data, const double* shifts, double* result) {
  const Index order = count_columns(data);
  GramTerms terms{.count = static_cast<int>(order - 1), .drops_missing = data.drops_missing};
  if (!data.degrees.empty()) {
    terms.list = arguments_.send<Term>(list_terms(data.columns(), data.degrees));
  }
  for_each_slice(data, get_max_slice_rows(gpu_, data), [&](const Slice& slice) {
    if (scans_weights(data) && data.drops_missing) {
      terms.dropped = scans_.make_empty_mask(slice.data.rows);
    }
    const auto make_launch = [&](const LaunchContext& queue) {
      return gram_fused_terms(queue, slice.data, shifts, terms);
    };
    partial_sums_.accumulate(partial_sums_.plan(make_launch, packed_index(order, 0)), order,
                             slice.position, result);
    if (scans_weights(data)) scans_.add_to_weight_scan(slice.data, slice.first_row, terms.dropped);
  });
}

void GramOperations::sum_tiles(const Dataset& data, const double* shifts, bool uses_cublas,
                               double* result) {
  Index max_rows = get_max_slice_rows(gpu_, data);
  if (uses_cublas) max_rows = std::min(max_rows, kMaxCublasTileRows);
  for_each_tile<double>(data, {}, shifts, max_rows,
                        [&](const TermTile<double>& tile, const Slice& slice, RowMask dropped) {
                          if (scans_weights(data))
                            scans_.add_to_weight_scan(slice.data, slice.first_row, dropped);
                          uses_cublas ? accumulate_with_cublas(tile, slice.position, result)
                                      : accumulate(make_tile_view(tile), nullptr, {},
                                                   slice.position, result);
                        });
}

// Whether the kernel for these rows reads their weights itself.
bool GramOperations::takes_weights(const DeviceData& rows) const {
  return rows.short_steps() && rows.columns() <= get_max_narrow_columns();
}

void GramOperations::accumulate(const DeviceData& rows, const double* shifts,
                                SqrtWeights sqrt_weights, ChunkPosition position, double* result) {
  const auto make_launch = [&](const LaunchContext& queue) {
    if (sqrt_weights.values == nullptr && takes_weights(rows)) {
      return rows.columns() <= kMaxPerThreadColumns ? gram_per_thread(queue, rows, shifts)
                                                    : gram_warp_mma(queue, rows, shifts);
    }
    return uses_tensor_cores_ && rows.short_steps() && rows.columns() > kMaxWarpColumns
               ? gram_block_mma(queue, rows, shifts, sqrt_weights)
               : gram_fma(queue, rows, shifts, sqrt_weights);
  };
  const Index order = rows.columns() + 1;
  partial_sums_.accumulate(partial_sums_.plan(make_launch, packed_index(order, 0)), order, position,
                           result);
}

void GramOperations::accumulate_with_cublas(const TermTile<double>& tile, ChunkPosition position,
                                            double* result) {
  if (!blas_) blas_ = make_blas(gpu_.stream());
  const int order = tile.order;
  const int rows = static_cast<int>(tile.rows);
  auto* total = partial_sums_.reserve_total<double>(Index{order} * order);
  const std::size_t total_bytes = sizeof(double) * order * order;
  if (position.first) gpu_.zero(total, total_bytes);
  // cuBLAS is column-major: our lower triangle is its upper, and a row-major tile its transpose.
  const double one = 1;
  check(cublasDsyrk(blas_.get(), CUBLAS_FILL_MODE_UPPER, tile.by_rows() ? CUBLAS_OP_N : CUBLAS_OP_T,
                    order, rows, &one, tile.values, tile.by_rows() ? order : rows, &one, total,
                    order),
        "cublasDsyrk");
  if (position.last) gpu_.copy(result, total, total_bytes);
}

}  // namespace warpfit::cuda
