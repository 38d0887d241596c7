// Residuals, and their products with every column, in double-double.
//
// A block takes a strip of rows at a time. First a thread forms one row's residuals, in shared
// memory. Then layers of threads sum the products, while the strip is still in cache.
#include "kernels/gram/residual_sums.hpp"

#include "backend/backend.hpp"
#include "kernels/common/sums.cuh"

namespace warpfit::cuda {
namespace {

constexpr int kStripRows = 256;
constexpr int kResidualBlocksPerMultiprocessor = 3;
constexpr int kTermsInFlight = 4;
static_assert(2 * sizeof(DoubleDouble) * kStripRows * kMaxCombinations <= 64 << 10,
              "the residuals must fit the shared memory of compute capability 7.5");

// One column of Z, before weighting.
template <class T>
class TermColumn {
 public:
  __device__ TermColumn(const DeviceData& data, const ScaledTerm& term)
      : term_(term),
        is_ones_(term.term.column == data.columns()),
        source_(data.column<T>(is_ones_ ? 0 : term.term.column)) {}

  __device__ double load(Index row) const { return is_ones_ ? 1 : load_input(source_.at(row)); }

  __device__ DoubleDouble compute_entry(double value) const {
    const DoubleDouble power = raise_to(rounded_product(value, term_.scale), term_.term.power);
    return term_.shift == 0 ? power : power - DoubleDouble{term_.shift};
  }

 private:
  ScaledTerm term_;
  bool is_ones_;
  Column<const T> source_;
};

// Zero for a row that is past the end, or is not used.
template <class T>
__device__ double read_weight(const DeviceData& data, const ResidualProblem& problem, Index row) {
  if (row >= data.rows) return 0;
  bool has_missing_value = false;
#pragma unroll 4
  for (int j = 0; j < (problem.drops_missing ? data.columns() : 0); ++j) {
    has_missing_value |= std::isnan(load_input(data.column<T>(j).at(row)));
  }
  const double weight =
      data.weights.cols == 0 ? 1 : load_input(data.weights.column<const T>(0).at(row));
  return weight > 0 && !has_missing_value ? weight * problem.weight_scale : 0;
}

template <class T>
__device__ DoubleDouble compute_residual(const DeviceData& data, const ResidualProblem& problem,
                                         int combination, Index row, bool is_used) {
  const DoubleDouble* coefficients = problem.combinations + Index{combination} * problem.order;
  DoubleDouble sum;
  for (int first = 0; first < problem.order && row < data.rows; first += kTermsInFlight) {
    const auto is_needed = [&](int j) { return j < problem.order && coefficients[j].high != 0; };
    double values[kTermsInFlight];
#pragma unroll
    for (int i = 0; i < kTermsInFlight; ++i) {
      const int j = first + i;
      values[i] = is_needed(j) ? TermColumn<T>(data, problem.terms[j]).load(row) : 0;
    }
#pragma unroll
    for (int i = 0; i < kTermsInFlight; ++i) {
      const int j = first + i;
      if (!is_needed(j)) continue;
      add_product(sum, coefficients[j],
                  is_used ? TermColumn<T>(data, problem.terms[j]).compute_entry(values[i])
                          : DoubleDouble{get_unused_row_entry(values[i], problem.drops_missing)});
    }
  }
  return two_sum(sum.high, sum.low);
}

// Shared memory holds r and then w r, each by combination and row.
template <class T>
__global__ void __launch_bounds__(kStripRows, kResidualBlocksPerMultiprocessor)
    residual_products_kernel(const DeviceData data, const ResidualProblem problem, int layer_count,
                             TripleWordSum* partials) {
  auto* residuals = shared_memory<DoubleDouble>();
  DoubleDouble* weighted = residuals + Index{problem.combination_count} * kStripRows;
  const int sum_count = problem.count_sums();
  const int sums_per_combination = sum_count / problem.combination_count;
  TripleWordSum* block_partials = partials + Index{blockIdx.x} * layer_count * sum_count;
  const Index start = Index{blockIdx.x} * kStripRows;
  for (Index first = start; first < data.rows; first += Index{gridDim.x} * kStripRows) {
    const Index row = first + thread_index();
    const double weight = read_weight<T>(data, problem, row);
    for (int k = 0; k < problem.combination_count; ++k) {
      const DoubleDouble residual = compute_residual<T>(data, problem, k, row, weight > 0);
      residuals[k * kStripRows + thread_index()] = residual;
      weighted[k * kStripRows + thread_index()] = residual * DoubleDouble{weight};
    }
    __syncthreads();

    const auto row_count = static_cast<int>(std::min(data.rows - first, Index{kStripRows}));
    for (int slot = thread_index(); slot < layer_count * sum_count; slot += kStripRows) {
      const int offset = slot % sum_count / sums_per_combination * kStripRows;
      const int j = slot % sums_per_combination;
      const bool is_square = j + 1 == sums_per_combination;
      const TermColumn<T> column(data, problem.terms[is_square ? 0 : j]);
      TripleWordSum sum = first == start ? TripleWordSum() : block_partials[slot];
#pragma unroll 2
      for (int r = slot / sum_count; r < row_count; r += layer_count) {
        const DoubleDouble factor = weighted[offset + r];
        const DoubleDouble entry =
            is_square ? residuals[offset + r] : column.compute_entry(column.load(first + r));
        // The entries of an unused row may be NaN or out of range.
        if (factor.high != 0) sum.add(first_product(factor, entry));
      }
      block_partials[slot] = sum;
    }
    __syncthreads();
  }
}

// A block takes one sum.
__global__ void __launch_bounds__(kStripRows)
    add_residual_partials_kernel(const TripleWordSum* partials, Index partial_count,
                                 bool accumulates, TripleWordSum* totals) {
  TripleWordSum sum;
  for (Index partial = thread_index(); partial < partial_count; partial += kStripRows) {
    sum.add(partials[partial * gridDim.x + blockIdx.x]);
  }
  sum = sum_layers(sum, 1, kStripRows, shared_memory<TripleWordSum>());
  if (thread_index() > 0) return;
  if (accumulates) sum.add(totals[blockIdx.x]);
  totals[blockIdx.x] = sum;
}

}  // namespace

GramLaunch<TripleWordSum> sum_residual_products(const LaunchContext& queue, const DeviceData& data,
                                                const ResidualProblem& problem) {
  const int layer_count = std::clamp(kStripRows / problem.count_sums(), 1, kWarpSize);
  const unsigned block_count =
      resident_blocks(queue, kResidualBlocksPerMultiprocessor, data.rows, kStripRows);
  const auto kernel = data.type == ScalarType::float32 ? residual_products_kernel<float>
                                                       : residual_products_kernel<double>;
  return {Index{block_count} * layer_count, [=](TripleWordSum* partials) {
            const cudaError_t status = cudaFuncSetAttribute(
                kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, queue.shared_bytes);
            if (status != cudaSuccess) return status;
            return launch(
                {block_count, kStripRows,
                 2 * sizeof(DoubleDouble) * kStripRows * problem.combination_count, queue.stream},
                kernel, data, problem, layer_count, partials);
          }};
}

cudaError_t add_residual_partials(const LaunchContext& queue, const TripleWordSum* partials,
                                  Index partial_count, int sum_count, bool accumulates,
                                  TripleWordSum* totals) {
  return launch({static_cast<unsigned>(sum_count), kStripRows, kStripRows * sizeof(TripleWordSum),
                 queue.stream},
                add_residual_partials_kernel, partials, partial_count, accumulates, totals);
}

}  // namespace warpfit::cuda
