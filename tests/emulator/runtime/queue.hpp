// Streams and the work queued on them. Work runs as late as CUDA allows: when the host waits for
// it, or for something that it precedes.
#pragma once

#include <driver_types.h>

#include <functional>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "runtime/timeline.hpp"

namespace warpfit::emulator {

struct Work {
  const char* name;
  std::function<void()> run;
};

struct Capture {
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<Work> work;
  bool invalidated = false;
};

}  // namespace warpfit::emulator

struct CUstream_st {
  int id = 0;
  int device = 0;
  warpfit::emulator::Clock clock;  ///< What the stream's next operation follows.
  std::optional<warpfit::emulator::Capture> capture;
};

namespace warpfit::emulator {

std::set<cudaStream_t>& live_streams();

/// A fault unless `stream` was created, and not yet destroyed.
CUstream_st& live_stream(cudaStream_t stream);

/// Also a fault unless the stream's device is current.
CUstream_st& usable_stream(cudaStream_t stream);

/// Queues the work, or records it if the stream is capturing.
cudaError_t enqueue(cudaStream_t stream, Work work);

/// Runs the queued work that is complete at `clock`.
void wait_for(const Clock& clock);
void wait_for_device(int device);
void discard_queued_work();

/// For calls that may not be made during a capture: an error, which also spoils that capture.
cudaError_t reject_during_capture();

/// For calls that synchronize `device`: an error if any of its streams is capturing, in any mode
/// and in any thread. It invalidates those captures.
cudaError_t invalidate_device_captures(int device);

}  // namespace warpfit::emulator
