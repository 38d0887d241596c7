// Streams and events.
#include <cuda_runtime_api.h>

#include <set>

#include "api/call.hpp"
#include "runtime/fault.hpp"
#include "runtime/queue.hpp"

using namespace warpfit::emulator;

struct CUevent_st {
  int device = 0;
  Clock clock;            ///< Empty until recorded, so that a wait for it then does nothing.
  bool captured = false;  ///< Last recorded in a capturing stream.
};

namespace {

std::set<cudaEvent_t>& live_events() {
  static auto& events = *new std::set<cudaEvent_t>;
  return events;
}

CUevent_st& live_event(cudaEvent_t event) {
  if (!live_events().contains(event)) fault("use of a destroyed or unknown event");
  return *event;
}

}  // namespace

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    static int created = 0;
    *pStream = new CUstream_st{++created, current_device};
    state().initialized_devices.insert(current_device);
    live_streams().insert(*pStream);
    ++state().live.streams;
    return cudaSuccess;
  });
}

// Its queued work stays queued.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto destroy = [&] {
    live_streams().erase(&usable_stream(stream));
    delete stream;
    --state().live.streams;
    return cudaSuccess;
  };
  return runtime_call(__func__, destroy, CallKind::release);
}

cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int* device) {
  return runtime_call(__func__, [&] {
    *device = live_stream(hStream).device;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto wait = [&] {
    if (auto& capture = usable_stream(stream).capture) {
      capture->invalidated = true;
      return cudaErrorStreamCaptureUnsupported;
    }
    if (const cudaError_t error = reject_during_capture()) return error;
    wait_for(stream->clock);
    return cudaSuccess;
  };
  return runtime_call(__func__, wait, CallKind::wait);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    auto& capture = usable_stream(stream).capture;
    if (live_event(event).captured) fault("a wait for a captured event is not emulated");
    if (capture && !event->clock.empty()) {
      capture->invalidated = true;
      return cudaErrorStreamCaptureIsolation;
    }
    merge(stream->clock, event->clock);
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return runtime_call(__func__, [&] {
    *event = new CUevent_st{current_device};
    live_events().insert(*event);
    ++state().live.events;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto destroy = [&] {
    live_events().erase(&live_event(event));
    delete event;
    --state().live.events;
    return cudaSuccess;
  };
  return runtime_call(__func__, destroy, CallKind::release);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    if (live_event(event).device != usable_stream(stream).device) {
      fault("device %d's event recorded on device %d's stream", event->device, stream->device);
    }
    event->clock = stream->clock;
    event->clock.try_emplace(stream->id, 0);
    event->captured = stream->capture.has_value();
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto wait = [&] {
    if (live_event(event).captured) return cudaErrorCapturedEvent;
    if (const cudaError_t error = reject_during_capture()) return error;
    wait_for(event->clock);
    return cudaSuccess;
  };
  return runtime_call(__func__, wait, CallKind::wait);
}
