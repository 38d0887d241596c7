// Roofline estimates: a pass takes the longest of its upload, its memory traffic and its
// arithmetic.
#include "cuda/mixed_precision/cost_model.hpp"

#include <algorithm>

namespace warpfit::cuda {
namespace {

constexpr double kUploadBytesPerSecond = 25e9;
constexpr double kBandwidthEfficiency = 0.85;
constexpr double kFloat64MmaEfficiency = 0.5;
constexpr double kFloat64FmaEfficiency = 0.8;
// The sustained float16 tensor-core rate of one multiprocessor, on data-centre chips and on others.
constexpr double kDataCentreFloat16Flops = 2.5e12;
constexpr double kFloat16Flops = 0.5e12;
constexpr double kPassesPerTarget = 3;
// A conversion, a subtraction and two FMAs each take the slot of two operations.
constexpr double kGradientFlopsPerValue = 8;
// The launches, the wait and the triangular solves of one pass.
constexpr double kPassLatencySeconds = 2e-4;

double count_values(const Dataset& data) {
  return static_cast<double>(data.rows()) * static_cast<double>(data.columns());
}

// One read of the data, with `extra_bytes` of device traffic for each value.
double estimate_read_seconds(const Gpu& gpu, const Dataset& data, double extra_bytes = 0) {
  const auto bytes = static_cast<double>(value_bytes(data.x.type));
  const double upload = data.x.memory == Memory::host ? bytes / kUploadBytesPerSecond : 0;
  return count_values(data) *
         std::max(upload, (bytes + extra_bytes) / (kBandwidthEfficiency * gpu.memory_bandwidth()));
}

double count_gram_flops(const Dataset& data) {
  return count_values(data) * static_cast<double>(data.columns());
}

}  // namespace

double estimate_float64_seconds(const Gpu& gpu, const Dataset& data) {
  const double efficiency =
      gpu.has_fast_float64_mma() ? kFloat64MmaEfficiency : kFloat64FmaEfficiency;
  return std::max(estimate_read_seconds(gpu, data),
                  count_gram_flops(data) / (efficiency * gpu.float64_flops()));
}

double estimate_mixed_precision_seconds(const Gpu& gpu, const Dataset& data) {
  // The float16 tile is written and read, and so are the batches' float32 sums.
  constexpr double kTileBytesPerValue = 5;
  // cuBLAS forms whole blocks, also across the diagonal.
  constexpr double kGemmOverhead = 1.5;
  const double float16_flops =
      gpu.queue().multiprocessors *
      (gpu.has_fast_float64_mma() ? kDataCentreFloat16Flops : kFloat16Flops);
  const double gram = estimate_read_seconds(gpu, data, kTileBytesPerValue) +
                      kGemmOverhead * count_gram_flops(data) / float16_flops;
  const double gradient =
      std::max(estimate_read_seconds(gpu, data),
               kGradientFlopsPerValue * count_values(data) / gpu.float64_flops());
  return gram + kPassLatencySeconds +
         kPassesPerTarget * static_cast<double>(data.y.cols) * (gradient + kPassLatencySeconds);
}

}  // namespace warpfit::cuda
