// A block of rows is read from memory for its predictions, and from cache for its gradient.
#include "cpu/mixed_precision/gradient_pass.hpp"

#include <array>

#include "cpu/mixed_precision/kernels.hpp"

namespace warpfit::cpu {
namespace {

constexpr Index kMaxBlockRows = 256;

// A row-major block fits the first-level cache. Any other fits the second, in runs of some length.
Index choose_block_rows(const InputView& x) {
  const bool is_row_major = x.layout == Layout::row_major;
  const Index block_bytes = is_row_major ? 8 << 10 : 128 << 10;
  const Index multiple = is_row_major ? 4 : 64;
  const Index rows = divide_up(block_bytes, x.cols * value_bytes(x.type));
  return std::min(round_up(rows, multiple), kMaxBlockRows);
}

// Replaces the predictions of `rows` by their weighted residuals, and returns their totals.
template <class T>
ResidualTotals compute_weighted_residuals(const Dataset& data, const ResidualModel& model,
                                          Range rows, double* values) {
  const T* targets = column_start<const T>(data.y, model.target);
  const T* weights = data.weighted() ? column_start<const T>(data.weights, 0) : nullptr;
  const Index target_step = row_step(data.y);
  const Index weight_step = row_step(data.weights);
  const double shift = model.shifts[data.x.cols + model.target];
  const double intercept = model.intercept;
  ResidualTotals totals;
  for (Index i = 0; i < rows.count; ++i) {
    const Index row = rows.first + i;
    const double target = targets[row * target_step] - shift;
    const double residual = target - intercept - values[i];
    const double weight = weights == nullptr ? 1 : weights[row * weight_step];
    totals.add_row(target, residual, weight);
    values[i] = weight * residual;
  }
  return totals;
}

}  // namespace

Gradient run_gradient_pass(CpuContext& cpu_context, const Dataset& data,
                           const ResidualModel& model) {
  const MixedPrecisionKernels& kernels = get_mixed_precision_kernels(cpu_context.kernels());
  const Index column_count = data.x.cols;
  const Index block_rows = choose_block_rows(data.x);
  const Segments segments(data.rows(), 2 * kMaxBlockRows, column_count);
  // A slot holds the gradient, the totals and the prefetch list.
  const Index lines_offset = column_count + ResidualTotals::kValueCount;
  const Index line_capacity = Lookahead::memory_values(Panel::shaped(block_rows, column_count));

  const auto compute = [&](Index segment, double* slot) {
    std::fill_n(slot, column_count, 0.0);
    ResidualTotals& totals = *new (slot + column_count) ResidualTotals;
    const Range segment_rows = segments[segment];
    std::array<double, kMaxBlockRows> values;
    for (Index first = segment_rows.first; first < segment_rows.end(); first += block_rows) {
      const Range rows = segment_rows.take(first, block_rows);
      Lookahead lookahead(slot + lines_offset, line_capacity);
      lookahead.add(data.x, {segment_rows.take(rows.end(), block_rows), {0, column_count}});
      const Lines lines = lookahead.lines();
      std::fill_n(values.begin(), rows.count, 0.0);
      kernels.add_predictions(data.x, rows, model.shifts.data(), model.coefficients.data(),
                              values.data(), lines.first(lines.size() / 2));
      totals.add(with_scalar(data.x.type, [&]<class T>(T) {
        return compute_weighted_residuals<T>(data, model, rows, values.data());
      }));
      kernels.add_gradient(data.x, rows, model.shifts.data(), values.data(), slot,
                           lines.subspan(lines.size() / 2));
    }
  };
  Gradient gradient{std::vector<double>(column_count)};
  const auto fold = [&](Index /*segment*/, double* slot) {
    std::transform(slot, slot + column_count, gradient.products.begin(), gradient.products.begin(),
                   std::plus());
    gradient.totals.add(*std::launder(reinterpret_cast<ResidualTotals*>(slot + column_count)));
  };
  cpu_context.run(segments.count(), lines_offset + line_capacity, compute, fold);
  return gradient;
}

}  // namespace warpfit::cpu
