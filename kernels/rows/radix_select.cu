// A weighted order statistic by radix selection. Each level fixes 11 more bits of the answer's key,
// from a histogram of the rows that match so far. Weights are rounded to multiples of 2^-61 of
// their total, so that integer atomics can add them and every run gives the same bits.
#include "kernels/rows/radix_select.hpp"

#include "kernels/common/grid.cuh"

namespace warpfit::cuda {
namespace {

using State = RadixSelectState;
using Word = State::Word;

constexpr int kSelectThreads = 256;
constexpr int kBinsPerThread = State::kBins / kSelectThreads;
constexpr int kRowsInFlight = 8;
constexpr Word kSignBit = Word{1} << 63;

// The bits of a key below a level's digit. The last digit has 9 bits.
__device__ int get_digit_shift(int level) { return std::max(53 - 11 * level, 0); }

// Keys are in the order of their values. Adding zero removes the sign of a zero.
__device__ Word encode_key(double value) {
  const auto bits = std::bit_cast<Word>(value + 0.0);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

__device__ double decode_key(Word key) {
  return std::bit_cast<double>((key & kSignBit) != 0 ? key ^ kSignBit : ~key);
}

struct Bin {
  Word index;
  Word weight_below;
  Word weight;
};

// The first bin at which the cumulative weight reaches `target`, or else the last that is not
// empty. Every thread of the block calls it. It builds a tree of sums in shared memory, and then
// descends it.
__device__ Bin find_bin(const Word* histogram, Word target) {
  constexpr int kFanOut = 16;
  static_assert(kFanOut * kFanOut == kSelectThreads);
  auto* thread_sums = shared_memory<Word>();
  Word* top_sums = thread_sums + kSelectThreads;
  const auto store_sum = [](const Word* weights, int count, Word* sums) {
    Word sum = 0;
    for (int i = 0; i < count; ++i) sum += weights[thread_index() * count + i];
    sums[thread_index()] = sum;
  };
  store_sum(histogram, kBinsPerThread, thread_sums);
  __syncthreads();
  if (thread_index() < kFanOut) store_sum(thread_sums, kFanOut, top_sums);
  __syncthreads();

  const auto descend = [&](const Bin& parent, const Word* weights, int count) {
    Bin bin{0, parent.weight_below, 0};
#pragma unroll 8
    for (int i = 0; i < count; ++i) {
      const Word index = parent.index * count + i;
      const Word weight = weights[index];
      const Word weight_below = bin.weight_below + bin.weight;
      if (weight > 0 && weight_below < target) bin = {index, weight_below, weight};
    }
    return bin;
  };
  const Bin bin = descend(descend(descend({}, top_sums, kFanOut), thread_sums, kFanOut), histogram,
                          kBinsPerThread);
  __syncthreads();
  return bin;
}

struct SelectProblem {
  const double* values;
  const double* weights;
  Index row_count;
  bool absolute;
  double total_weight;
  double weight_scale;
  double fraction;  // Of the rounded total, so that equal weights tie exactly.

  __device__ Word get_remaining_weight(const State::Prefix& prefix) const {
    const double target = std::ceil(fraction * static_cast<double>(prefix.total_weight));
    return static_cast<Word>(std::max(target, 1.0)) - prefix.weight_below;
  }
};

// Shared memory has native atomics only on 32 bits, so a bin is two halves with a carry.
__device__ void add_to_bin(unsigned* bins, Word bin, Word weight) {
  const auto low = static_cast<unsigned>(weight);
  const bool carries = low != 0 && atomicAdd(&bins[bin], low) + low < low;
  atomicAdd(&bins[State::kBins + bin], static_cast<unsigned>(weight >> 32) + (carries ? 1 : 0));
}

// Every block derives the prefix from the level before, which saves a launch for each level.
__global__ void __launch_bounds__(kSelectThreads, 4)
    radix_histogram_kernel(const SelectProblem problem, int level, State* state) {
  State::Prefix prefix{};
  if (level > 0) {
    prefix = state->prefixes[level - 1];
    const Word* histogram = state->histograms[level - 1];
    if (level == 1) {
      const Bin last = find_bin(histogram, ~Word{0});
      prefix.total_weight = last.weight_below + last.weight;
    }
    const Bin bin = find_bin(histogram, problem.get_remaining_weight(prefix));
    prefix.key |= bin.index << get_digit_shift(level - 1);
    prefix.weight_below += bin.weight_below;
    if (blockIdx.x == 0 && thread_index() == 0) state->prefixes[level] = prefix;
  }
  auto* bins = shared_memory<unsigned>();
  for (int i = thread_index(); i < 2 * State::kBins; i += kSelectThreads) bins[i] = 0;
  __syncthreads();

  const Word suffix_mask = level == 0 ? ~Word{0} : (Word{1} << get_digit_shift(level - 1)) - 1;
  const int digit_shift = get_digit_shift(level);
  Word next_key = ~Word{0};
  constexpr Index kBlockRows = Index{kSelectThreads} * kRowsInFlight;
  for (Index first = blockIdx.x * kBlockRows + thread_index(); first < problem.row_count;
       first += gridDim.x * kBlockRows) {
    double values[kRowsInFlight] = {};
    double weights[kRowsInFlight];
    const auto get_key = [&](int i) {
      return encode_key(problem.absolute ? std::fabs(values[i]) : values[i]);
    };
#pragma unroll
    for (int i = 0; i < kRowsInFlight; ++i) {
      const Index row = first + Index{i} * kSelectThreads;
      values[i] = load_input(problem.values + std::min(row, problem.row_count - 1));
    }
#pragma unroll
    for (int i = 0; i < kRowsInFlight; ++i) {
      const Index row = first + Index{i} * kSelectThreads;
      const Word key = get_key(i);
      const bool matches = row < problem.row_count && (key & ~suffix_mask) == prefix.key;
      weights[i] = matches ? load_input(problem.weights + row) : 0;
      if (key > (prefix.key | suffix_mask)) next_key = std::min(next_key, key);
    }
#pragma unroll
    for (int i = 0; i < kRowsInFlight; ++i) {
      if (weights[i] == 0) continue;
      add_to_bin(bins, (get_key(i) & suffix_mask) >> digit_shift,
                 static_cast<Word>(std::max(weights[i] * problem.weight_scale + 0.5, 1.0)));
    }
  }
  __syncthreads();

  for (int i = thread_index(); i < State::kBins; i += kSelectThreads) {
    const Word weight = Word{bins[State::kBins + i]} << 32 | bins[i];
    if (weight > 0) atomicAdd(&state->histograms[level][i], weight);
  }
  if (level + 1 < State::kLevels) return;
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    next_key = std::min(next_key, __shfl_xor_sync(kAllLanes, next_key, distance));
  }
  if (lane_index() == 0) atomicMax(&state->inverted_next_key, ~next_key);
}

__global__ void __launch_bounds__(kSelectThreads)
    radix_result_kernel(const SelectProblem problem, State* state, OrderStatistic* result) {
  const State::Prefix prefix = state->prefixes[State::kLevels - 1];
  const Word* histogram = state->histograms[State::kLevels - 1];
  const Bin bin = find_bin(histogram, problem.get_remaining_weight(prefix));
  const Word weight = bin.weight_below + bin.weight;
  const Bin next_bin = find_bin(histogram, weight + 1);
  if (thread_index() == 0) {
    const bool is_past_prefix = next_bin.index == bin.index && state->inverted_next_key != 0;
    *result = {
        decode_key(prefix.key | bin.index),
        static_cast<double>(prefix.weight_below + weight) /
            static_cast<double>(prefix.total_weight) * problem.total_weight,
        decode_key(is_past_prefix ? ~state->inverted_next_key : prefix.key | next_bin.index)};
  }
  __syncthreads();
  auto* words = reinterpret_cast<Word*>(state);
  for (std::size_t i = threadIdx.x; i < sizeof(State) / sizeof(Word); i += kSelectThreads) {
    words[i] = 0;
  }
}

}  // namespace

cudaError_t select_residual(const LaunchContext& queue, const SolverWorkspace& workspace,
                            const Selection& selection, RadixSelectState* state,
                            OrderStatistic* result) {
  const SelectProblem problem{workspace[WorkspaceColumn::r],
                              workspace[WorkspaceColumn::w],
                              workspace.rows,
                              selection.absolute,
                              selection.total_weight,
                              std::ldexp(1.0, 61 - std::ilogb(selection.total_weight)),
                              selection.weight / selection.total_weight};
  Launch shape{resident_blocks(queue, 4, workspace.rows, Index{kSelectThreads} * kRowsInFlight),
               kSelectThreads, State::kBins * sizeof(Word), queue.stream};
  for (int level = 0; level < State::kLevels; ++level) {
    const cudaError_t status = launch(shape, radix_histogram_kernel, problem, level, state);
    if (status != cudaSuccess) return status;
  }
  shape.grid = 1;
  return launch(shape, radix_result_kernel, problem, state, result);
}

}  // namespace warpfit::cuda
