#include "cpu/rows/solver_pass.hpp"

#include <cstdint>
#include <numeric>

#include "base/ivdep.hpp"
#include "base/target_clones.hpp"

namespace warpfit::cpu {
namespace {

/// A strip's columns are long enough to prefetch, and stay in cache from predictors to gradients.
constexpr Index kStripRows = 512;
/// Totals are kept in this many lanes, whatever the vectors' width, so every machine agrees.
constexpr Index kLanes = 16;

struct Strip {
  double predictors[kMaxPredictors][kStripRows];
  double values[kMaxPassScalars + kMaxPassGradients][kStripRows];
};

template <bool kMaximum, class Value>
WARPFIT_FORCE_INLINE void add_rows(Index rows, double& total, Value value) {
  double lanes[kLanes];
  for (double& lane : lanes) lane = get_empty_total(kMaximum);
  Index first = 0;
  for (; first + kLanes <= rows; first += kLanes) {
    _Pragma("GCC unroll 4") for (Index i = 0; i < kLanes; ++i) {
      lanes[i] = add_to_total(kMaximum, lanes[i], value(first + i));
    }
  }
  double sum = get_empty_total(kMaximum);
  for (; first < rows; ++first) sum = add_to_total(kMaximum, sum, value(first));
  for (const double lane : lanes) sum = add_to_total(kMaximum, sum, lane);
  total = add_to_total(kMaximum, total, sum);
}

template <class Pass>
WARPFIT_FORCE_INLINE void apply_to_rows(const Pass pass, const SolverWorkspace rows, Strip& strip) {
  WARPFIT_IVDEP
  for (Index r = 0; r < rows.rows; ++r) {
    const PassValues<Pass> values =
        apply_pass(pass, {rows, r, {strip.predictors[0][r], strip.predictors[1][r]}});
    for (int i = 0; i < Pass::kShape.count_values(); ++i) strip.values[i][r] = values[i];
  }
}

// Unlike std::visit, this is inlined into each of the caller's instruction sets.
template <class... Passes>
WARPFIT_FORCE_INLINE void apply_any(const std::variant<Passes...>& pass,
                                    const SolverWorkspace& rows, Strip& strip) {
  ((std::holds_alternative<Passes>(pass) ? apply_to_rows(*std::get_if<Passes>(&pass), rows, strip)
                                         : void()),
   ...);
}

WARPFIT_TARGET_CLONES void run_strip(const SolverPass& pass, const PassShape shape,
                                     const SolverWorkspace& workspace, const double* vectors,
                                     Strip& strip, double* totals) {
  const Index rows = workspace.rows;
  const Index rank = workspace.rank;
  for (int k = 0; k < shape.predictors; ++k) {
    double* __restrict predictor = strip.predictors[k];
    const double* factors = vectors + k * rank;
    std::fill_n(predictor, rows, 0.0);
    Index j = 0;
    for (; j + 4 <= rank; j += 4) {
      const RowTile z{workspace.columns[j], workspace.columns.stride};
      for (Index r = 0; r < rows; ++r) {
        predictor[r] += (factors[j] * z[0][r] + factors[j + 1] * z[1][r]) +
                        (factors[j + 2] * z[2][r] + factors[j + 3] * z[3][r]);
      }
    }
    for (; j < rank; ++j) {
      for (Index r = 0; r < rows; ++r) predictor[r] += factors[j] * workspace.columns[j][r];
    }
  }

  apply_any(pass, workspace, strip);

  const int scalar_count = shape.count_scalars();
  for (int i = 0; i < scalar_count; ++i) {
    const auto value = [&](Index r) { return strip.values[i][r]; };
    shape.is_maximum(i) ? add_rows<true>(rows, totals[i], value)
                        : add_rows<false>(rows, totals[i], value);
  }
  for (Index i = 0; i < shape.gradients * rank; ++i) {
    const double* f = strip.values[scalar_count + i / rank];
    const double* z = workspace.columns[i % rank];
    add_rows<false>(rows, totals[scalar_count + i], [&](Index r) { return f[r] * z[r]; });
  }
}

// Halfway through the doubles from `low` to `high`, which takes a search to any scale in few steps.
double find_middle_double(double low, double high) {
  if (low < 0 && high >= 0) return high > 0 ? 0 : low / 2;
  const auto bits = [](double value) { return std::bit_cast<std::int64_t>(std::abs(value)); };
  const auto middle = std::bit_cast<double>(std::midpoint(bits(low), bits(high)));
  return low < 0 ? -middle : middle;
}

}  // namespace

double* SolverPasses::get_totals(const SolverWorkspace& workspace, Index pass_index) {
  const Index stride = get_totals_stride(workspace.rank);
  totals_.resize(kSolverPassCount * stride);
  return &totals_[pass_index * stride];
}

void SolverPasses::run(const SolverWorkspace& workspace, SolverPass pass,
                       std::span<const double> vectors) {
  const PassShape shape = std::visit(
      [&]<class Pass>(Pass& typed) {
        if constexpr (DependentPass<Pass>) {
          using Predecessor = typename Pass::Predecessor;
          typed.bind(read_result<Predecessor>(get_totals(workspace, kPassIndex<Predecessor>)));
        }
        return Pass::kShape;
      },
      pass);
  const Index total_count = shape.count_totals(workspace.rank);
  const auto clear = [&](double* totals) {
    for (Index i = 0; i < total_count; ++i) totals[i] = get_empty_total(shape.is_maximum(i));
  };
  double* totals = get_totals(workspace, static_cast<Index>(pass.index()));
  clear(totals);
  const Segments segments(workspace.rows, kStripRows,
                          10 + (shape.predictors + shape.gradients) * workspace.rank);
  cpu_context_.run(
      segments.count(), total_count + 1,
      [&](Index task, double* slot) {
        clear(slot);
        Strip strip;
        const Range segment = segments[task];
        for (Index first = segment.first; first < segment.end(); first += kStripRows) {
          const Index rows = segment.take(first, kStripRows).count;
          run_strip(pass, shape, {workspace.columns.from(first), rows, workspace.rank},
                    vectors.data(), strip, slot);
        }
      },
      [&](Index, const double* slot) {
        for (Index i = 0; i < total_count; ++i) {
          totals[i] = add_to_total(shape.is_maximum(i), totals[i], slot[i]);
        }
      });
}

// Each pass counts the weight up to a pivot, and moves one end of the range to a row's value. The
// pivot follows the secant through the last two counts; where that stalls, it halves the range.
OrderStatistic SolverPasses::select_residual(const SolverWorkspace& workspace,
                                             const Selection& selection) {
  using passes::CountBelow;
  const auto count_below = [&](double pivot) {
    cpu_context_.workers().poll();
    run(workspace, CountBelow{pivot, selection.absolute}, {});
    return read_result<CountBelow>(get_totals(workspace, kPassIndex<CountBelow>));
  };
  const CountBelow::Result all = count_below(HUGE_VAL);
  OrderStatistic high{all.max_below, all.weight, all.max_below};
  double low = -count_below(-HUGE_VAL).negated_min_above;
  double last_pivot = low;
  double last_weight = 0;
  double pivot = selection.guess;
  for (int pass = 1; low < high.value; ++pass) {
    constexpr int kMaxConsecutiveSecants = 7;
    if (!(pivot >= low && pivot <= high.value) || pass % (kMaxConsecutiveSecants + 1) == 0) {
      pivot = find_middle_double(low, high.value);
    }
    pivot = std::clamp(pivot, low, std::nextafter(high.value, low));
    const CountBelow::Result split = count_below(pivot);
    if (split.weight >= selection.weight) {
      high = {split.max_below, split.weight, -split.negated_min_above};
    } else {
      low = -split.negated_min_above;
    }
    const double slope = (pivot - last_pivot) / (split.weight - last_weight);
    last_pivot = pivot;
    last_weight = split.weight;
    pivot += slope * (selection.weight - last_weight);
  }
  return high;
}

}  // namespace warpfit::cpu
