#include "runtime/backends.hpp"

#include <fmt/core.h>

#include "backend/cuda_module.hpp"
#include "base/thread_pool.hpp"
#include "base/views.hpp"
#include "cpu/cpu_backend.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

constexpr int kMaxThreads = 1024;

int thread_count(int requested) {
  if (requested < 0 || requested > kMaxThreads) {
    throw InvalidArgument(
        fmt::format("threads is {}; it must be from 0 to {}", requested, kMaxThreads));
  }
  return requested == 0 ? cpu::available_threads() : requested;
}

// The measured float64 rate of a Gram matrix is 68 GFLOP/s a thread with AVX-512. The others are
// round estimates.
constexpr double kCpuThreadFlops = 5e10;
constexpr double kGpuStartSeconds = 0.5;
constexpr double kUploadBytesPerSecond = 2e10;
constexpr double kGpuPeakFraction = 0.5;

}  // namespace

bool fit_repays_upload(Index rows, Index columns) {
  // Below this width the CPU sweeps about as fast as the data could be uploaded; below this work
  // it finishes before CUDA has started.
  constexpr Index kMinColumns = 256;
  constexpr double kMinFlops = 5e11;
  const auto width = static_cast<double>(columns);
  return columns >= kMinColumns && static_cast<double>(rows) * width * width >= kMinFlops;
}

Workload estimate_gram_workload(Index rows, Index columns) {
  if (!fit_repays_upload(rows, columns)) return {};
  return {static_cast<double>(rows) * static_cast<double>(columns * columns)};
}

Backends::Backends(Device device, const ContextOptions& options)
    : requested_(device),
      options_(options),
      workers_(cpu::make_thread_pool(thread_count(options.threads), options.poll)),
      cpu_(cpu::make_backend(*workers_)) {
  home();
}

Backend& Backends::for_workload(NamedView first, NamedView second, const Workload& workload) {
  Backend& backend = choose(
      second.view.memory == Memory::device && first.view.memory == Memory::host ? second : first,
      workload);
  backend.check_memory(first.view, first.name);
  backend.check_memory(second.view, second.name);
  return backend;
}

Backend& Backends::home() {
  return requested_.kind == Device::Kind::cuda ? gpu(requested_.index) : *cpu_;
}

void Backends::synchronize() {
  for (const auto& [index, backend] : gpus_) backend->synchronize();
}

Backend& Backends::choose(NamedView data, const Workload& workload) {
  if (requested_.kind != Device::Kind::automatic) return home();
  if (data.view.memory == Memory::device) {
    return gpu(cuda_module().device_of(data.view, data.name).index);
  }
  const bool float64 = workload.precision == ScalarType::float64;
  const double cpu_seconds =
      workload.flops / (kCpuThreadFlops * workers_->count() * (float64 ? 1 : 2));
  const double bytes = static_cast<double>(data.view.rows) *
                       static_cast<double>(data.view.cols * value_bytes(data.view.type));
  // This bound holds for any GPU, so CUDA is not loaded for it.
  if (uploads_disabled_ || cpu_seconds <= kGpuStartSeconds + bytes / kUploadBytesPerSecond)
    return *cpu_;
  if (!usable_gpus_) usable_gpus_ = list_devices().gpus;
  if (usable_gpus_->empty()) return *cpu_;
  const GpuInfo& info = usable_gpus_->front();
  if (float64 &&
      cpu_seconds <= kGpuStartSeconds + workload.flops / (kGpuPeakFraction * info.float64_flops)) {
    return *cpu_;
  }
  try {
    Backend& backend = gpu(info.device.index);
    ++automatic_upload_count_;
    return backend;
  } catch (const DeviceError&) {
    return *cpu_;
  }
}

Backend& Backends::gpu(int index) {
  auto found = gpus_.find(index);
  if (found == gpus_.end()) {
    found = gpus_.emplace(index, cuda_module().make_backend(index, options_, *cpu_)).first;
  }
  return *found->second;
}

}  // namespace warpfit
