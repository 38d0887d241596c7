// Capturing one stream's work, and replaying it.
#include <cuda_runtime_api.h>

#include <utility>
#include <vector>

#include "api/call.hpp"
#include "runtime/queue.hpp"

using namespace warpfit::emulator;

struct CUgraph_st {
  std::vector<Work> work;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

template <class Graph>
cudaError_t destroy(const char* name, Graph* graph) {
  const auto release = [&] {
    delete graph;
    --state().live.graphs;
    return cudaSuccess;
  };
  return runtime_call(name, release, CallKind::release);
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call(__func__, [&] {
    if (usable_stream(stream).capture) return cudaErrorIllegalState;
    stream->capture = Capture{.mode = mode, .invalidated = state().machine.invalidates_captures};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  return runtime_call(__func__, [&] {
    const auto& capture = usable_stream(stream).capture;
    *pCaptureStatus = !capture               ? cudaStreamCaptureStatusNone
                      : capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                             : cudaStreamCaptureStatusActive;
    return cudaSuccess;
  });
}

// The capture ends even if the call fails.
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  const cudaError_t error = runtime_call(__func__, [&] {
    auto capture = std::exchange(usable_stream(stream).capture, std::nullopt);
    *pGraph = nullptr;
    if (!capture) return cudaErrorIllegalState;
    if (capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    *pGraph = new CUgraph_st{std::move(capture->work)};
    ++state().live.graphs;
    return cudaSuccess;
  });
  const std::scoped_lock lock(state().mutex);
  usable_stream(stream).capture.reset();
  return error;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  return runtime_call(__func__, [&] {
    if (graph == nullptr) return cudaErrorInvalidValue;
    *pGraphExec = new CUgraphExec_st{*graph};
    ++state().live.graphs;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return runtime_call(__func__, [&] {
    for (const Work& work : graphExec->work) {
      if (const cudaError_t error = enqueue(stream, work)) return error;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(__func__, graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) { return destroy(__func__, graphExec); }
