#include "runtime/queue.hpp"

#include <cuda_runtime_api.h>

#include <list>

#include "runtime/fault.hpp"
#include "runtime/machine.hpp"
#include "runtime/memory.hpp"

namespace warpfit::emulator {
namespace {

struct Queued {
  Operation operation;
  std::function<void()> run;
};

/// All streams' work in the order of the calls, which respects every stream and event.
std::list<Queued>& queue() {
  static auto& instance = *new std::list<Queued>;
  return instance;
}

}  // namespace

std::set<cudaStream_t>& live_streams() {
  static auto& streams = *new std::set<cudaStream_t>;
  return streams;
}

CUstream_st& live_stream(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) fault("use of the legacy stream");
  if (!live_streams().contains(stream)) fault("use of a destroyed or unknown stream");
  return *stream;
}

CUstream_st& usable_stream(cudaStream_t stream) {
  if (live_stream(stream).device != current_device) {
    fault("use of device %d's stream while device %d is current", stream->device, current_device);
  }
  return *stream;
}

cudaError_t enqueue(cudaStream_t stream, Work work) {
  if (auto& capture = usable_stream(stream).capture) {
    if (capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    capture->work.push_back(std::move(work));
    return cudaSuccess;
  }
  ++stream->clock[stream->id];
  queue().push_back(
      {{work.name, stream->device, stream->id, stream->clock, now.tick}, std::move(work.run)});
  return cudaSuccess;
}

void wait_for(const Clock& clock) {
  ++state().counters.synchronizations;
  std::optional<DeviceMemoryAccess> access;
  queue().remove_if([&](const Queued& queued) {
    if (!queued.operation.complete_at(clock)) return false;
    if (!access) access.emplace();
    ++state().counters.operations;
    begin_operation(queued.operation);
    queued.run();
    end_operation();
    return true;
  });
  if (access) ++state().counters.round_trips;
  if (queue().empty()) forget_operations();
}

void wait_for_device(int device) {
  Clock latest;
  for (const Queued& queued : queue()) {
    if (queued.operation.device == device) merge(latest, queued.operation.clock);
  }
  wait_for(latest);
}

void discard_queued_work() { queue().clear(); }

cudaError_t invalidate_device_captures(int device) {
  cudaError_t error = cudaSuccess;
  for (cudaStream_t stream : live_streams()) {
    auto& capture = stream->capture;
    if (!capture || stream->device != device) continue;
    capture->invalidated = true;
    error = cudaErrorStreamCaptureUnsupported;
  }
  return error;
}

cudaError_t reject_during_capture() {
  cudaError_t error = cudaSuccess;
  for (cudaStream_t stream : live_streams()) {
    auto& capture = stream->capture;
    if (!capture || capture->mode == cudaStreamCaptureModeRelaxed) continue;
    if (capture->mode == cudaStreamCaptureModeGlobal ||
        capture->thread == std::this_thread::get_id()) {
      capture->invalidated = true;
      error = cudaErrorStreamCaptureUnsupported;
    }
  }
  return error;
}

}  // namespace warpfit::emulator
