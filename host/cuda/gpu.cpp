#include "cuda/gpu.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "warpfit/error.hpp"

namespace warpfit::cuda {
namespace {

int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, device), "cudaDeviceGetAttribute");
  return value;
}

std::shared_ptr<void> allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "cudaMallocHost");
  return {memory, cudaFreeHost};
}

}  // namespace

int get_compute_capability(int index) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
         attribute(cudaDevAttrComputeCapabilityMinor, index);
}

double get_peak_float64_flops(int index) {
  const int capability = get_compute_capability(index);
  const int float32_lanes = capability <= 80 ? 64 : 128;
  const int tensor_core_speedup = capability == 80 || capability == 90 ? 2 : 1;
  // The clock rate is in kHz, and an FMA is two operations.
  return 2e3 * attribute(cudaDevAttrClockRate, index) *
         attribute(cudaDevAttrMultiProcessorCount, index) * float32_lanes * tensor_core_speedup /
         attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index);
}

Gpu::Gpu(int index, const ContextOptions& options)
    : index_(index),
      compute_capability_(get_compute_capability(index)),
      float64_flops_(get_peak_float64_flops(index)),
      // A caller who names no stream probably wrote the data on the default one, and this kind of
      // stream waits for that.
      own_stream_(options.stream == nullptr ? make_stream(cudaStreamDefault) : nullptr),
      queue_{own_stream_ ? own_stream_.get() : static_cast<cudaStream_t>(options.stream),
             attribute(cudaDevAttrMultiProcessorCount, index),
             attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index)},
      limit_(options.device_memory_limit == 0 ? std::numeric_limits<std::size_t>::max()
                                              : options.device_memory_limit),
      allocated_(std::make_shared<std::atomic<std::size_t>>(0)) {
  // Clock rates are in kHz. Memory transfers twice a cycle.
  memory_bandwidth_ = 2e3 * attribute(cudaDevAttrMemoryClockRate, index) *
                      attribute(cudaDevAttrGlobalMemoryBusWidth, index) / 8;

  int stream_device = index;
  check(cudaStreamGetDevice(stream(), &stream_device), "cudaStreamGetDevice");
  if (stream_device != index) {
    throw InvalidArgument("stream belongs to cuda:" + std::to_string(stream_device) +
                          ", but the context runs on cuda:" + std::to_string(index));
  }
}

std::shared_ptr<void> Gpu::allocate(std::size_t bytes) const {
  if (bytes > limit_ - *allocated_) {
    throw DeviceError("out of memory: " + std::to_string(bytes) + " bytes on top of " +
                      std::to_string(*allocated_) + " would pass the device_memory_limit of " +
                      std::to_string(limit_));
  }
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), ("cudaMalloc of " + std::to_string(bytes) + " bytes").c_str());
  *allocated_ += bytes;
  return {memory, [bytes, device = index_, allocated = allocated_](void* freed) {
            const DeviceScope scope(device, std::nothrow);
            cudaFree(freed);
            *allocated -= bytes;
          }};
}

Index Gpu::working_bytes(Index preferred) const {
  return std::min(preferred, static_cast<Index>(limit_ / 8));
}

Index Gpu::get_max_launch_rows(double flops_per_row) const {
  // Watchdogs allow 2 s or more, and a kernel may reach only a quarter of the peak rate.
  constexpr double kMaxLaunchSeconds = 0.1;
  return std::max<Index>(1, static_cast<Index>(kMaxLaunchSeconds * float64_flops_ / flops_per_row));
}

void Gpu::copy(void* to, const void* from, std::size_t bytes) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "cudaMemcpyAsync");
}

void Gpu::zero(void* memory, std::size_t bytes) const {
  check(cudaMemsetAsync(memory, 0, bytes, stream()), "cudaMemsetAsync");
}

void Gpu::synchronize() const { check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize"); }

void* Scratch::reserve_bytes(std::size_t bytes) {
  if (bytes <= bytes_) return memory_.get();
  if (memory_) gpu_.synchronize();
  memory_.reset();
  bytes_ = 0;
  memory_ = kind_ == Kind::device ? gpu_.allocate(bytes) : allocate_pinned(bytes);
  bytes_ = bytes;
  return memory_.get();
}

}  // namespace warpfit::cuda
