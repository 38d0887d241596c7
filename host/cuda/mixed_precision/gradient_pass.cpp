#include "cuda/mixed_precision/gradient_pass.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/mixed_precision/gradient.hpp"
#include "kernels/mixed_precision/sum_batches.hpp"

namespace warpfit::cuda {
namespace {

constexpr Index kPredictionBytes = 32 << 20;

Index get_max_slice_rows(const Gpu& gpu, const DeviceData& data) {
  const Index watchdog_rows = gpu.get_max_launch_rows(8.0 * data.columns());
  const Index block_count = plan_gradient(gpu.queue(), data).column_block_count;
  if (block_count == 1) return watchdog_rows;
  const Index row_bytes = block_count * Index{sizeof(double)};
  return std::clamp<Index>(gpu.working_bytes(kPredictionBytes) / row_bytes, 1, watchdog_rows);
}

}  // namespace

Gradient GradientPass::compute(const Dataset& data, const ResidualModel& model) {
  const Gpu& gpu = device_.gpu;
  const int length = static_cast<int>(data.x.cols) + ResidualTotals::kValueCount;
  const Trapezoid vector{.first_row_length = length, .stride = length};
  auto* total = total_.reserve<double>(length);
  auto* result = result_.reserve<double>(length);
  const DeviceResidualModel device_model{
      static_cast<int>(model.target), device_.arguments.send(model.shifts),
      device_.arguments.send(model.coefficients), model.intercept};

  device_.uploader.read(data, [&](const Chunk& chunk) {
    const Index max_rows = get_max_slice_rows(gpu, chunk.data);
    for (Index first = 0; first < chunk.data.rows; first += max_rows) {
      const DeviceData rows = chunk.data.slice(first, std::min(max_rows, chunk.data.rows - first));
      const GradientShape shape = plan_gradient(gpu.queue(), rows);
      auto* predictions = shape.column_block_count == 1
                              ? nullptr
                              : predictions_.reserve<double>(shape.column_block_count * rows.rows);
      auto* partials = partials_.reserve<double>(shape.partial_count * vector.size());
      check(
          compute_gradient_partials(gpu.queue(), rows, device_model, shape, predictions, partials),
          "the gradient kernel");
      const bool is_first = chunk.first_row + first == 0;
      const bool is_last = chunk.last && first + rows.rows == chunk.data.rows;
      check(sum_batches(gpu.queue(), partials, shape.partial_count, vector,
                        is_first ? nullptr : total, is_last ? result : total),
            "the sum_batches kernel");
    }
  });
  gpu.synchronize();
  Gradient gradient{{result, result + data.x.cols}};
  std::memcpy(static_cast<void*>(&gradient.totals), result + data.x.cols, sizeof gradient.totals);
  return gradient;
}

}  // namespace warpfit::cuda
