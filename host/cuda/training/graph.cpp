#include "cuda/training/graph.hpp"

#include <exception>

namespace warpfit::cuda::training {

Graph GraphCapture::record(const std::function<void(const LaunchContext&)>& enqueue) {
  using Definition = Owned<cudaGraph_t, cudaGraphDestroy>;
  if (!stream_) stream_ = make_stream(cudaStreamNonBlocking);
  LaunchContext queue = gpu_.queue();
  queue.stream = stream_.get();

  cudaGraph_t captured = nullptr;
  cudaError_t status = cudaSuccess;
  std::exception_ptr failure;
  {
    const std::scoped_lock lock(get_capture_mutex());
    // Relaxed mode lets other threads allocate, and cuBLAS load its kernels.
    check(cudaStreamBeginCapture(queue.stream, cudaStreamCaptureModeRelaxed),
          "cudaStreamBeginCapture");
    try {
      enqueue(queue);
    } catch (...) {
      failure = std::current_exception();
    }
    status = cudaStreamEndCapture(queue.stream, &captured);
  }
  const Definition definition(captured);
  const bool invalidated = status == cudaErrorStreamCaptureInvalidated;
  if (invalidated || failure) discard(status);
  if (invalidated) return {};
  if (failure) std::rethrow_exception(failure);
  check(status, "cudaStreamEndCapture");
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph, captured, 0), "cudaGraphInstantiate");
  return Graph(graph);
}

}  // namespace warpfit::cuda::training
