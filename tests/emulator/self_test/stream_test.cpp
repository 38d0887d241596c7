// Copies, streams, events and graphs.
#include <array>
#include <thread>

#include "fixture.hpp"

namespace warpfit::emulator {
namespace {

using testing::ElementsAre;
using testing::IsNan;

enum class Omit { nothing, host_waits_for_copy, copy_waits_for_use, use_waits_for_copy };

class Stream : public Emulated {
 protected:
  static cudaError_t copy_value(double* to, const double* from, cudaStream_t on) {
    return cudaMemcpyAsync(to, from, sizeof(double), cudaMemcpyDefault, on);
  }

  /// Sends 0, 1, ... through two pinned and two device buffers, on a stream of their own.
  Values double_buffered(Omit omit) const {
    constexpr int kChunks = 5;
    cudaStream_t copier = new_stream();
    double* pinned = pinned_array(2);
    double* landed = device_array(2);
    double* out = device_array(kChunks);
    const std::array copied{new_event(), new_event()};
    const std::array used{new_event(), new_event()};
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      const int slot = chunk % 2;
      if (omit != Omit::host_waits_for_copy) cudaEventSynchronize(copied[slot]);
      pinned[slot] = chunk;
      if (omit != Omit::copy_waits_for_use) cudaStreamWaitEvent(copier, used[slot]);
      copy_value(landed + slot, pinned + slot, copier);
      cudaEventRecord(copied[slot], copier);
      if (omit != Omit::use_waits_for_copy) cudaStreamWaitEvent(stream, copied[slot]);
      copy_value(out + chunk, landed + slot, stream);
      cudaEventRecord(used[slot], stream);
    }
    return download(out, kChunks);
  }
};

TEST_F(Stream, EachWaitOfADoubleBufferedUploadIsNeeded) {
  EXPECT_THAT(double_buffered(Omit::nothing), ElementsAre(0, 1, 2, 3, 4));
  EXPECT_FAULT(double_buffered(Omit::host_waits_for_copy), "the host changed the source");
  EXPECT_FAULT(double_buffered(Omit::copy_waits_for_use), "race in device.*on another stream");
  EXPECT_FAULT(double_buffered(Omit::use_waits_for_copy), "race in device.*on another stream");
}

TEST_F(Stream, TheHostMayOrderTwoStreams) {
  double* value = upload({3});
  cudaStream_t other = new_stream();
  double* result = pinned_array(1);
  synchronize();
  copy_value(result, value, other);
  synchronize();
  EXPECT_THAT(*result, IsNan());
  cudaDeviceSynchronize();
  EXPECT_EQ(*result, 3);
}

TEST_F(Stream, PinnedMemoryMayRelayACopy) {
  double* relay = pinned_array(1);
  double* out = device_array(1);
  copy_value(relay, upload({4}), stream);
  copy_value(out, relay, stream);
  EXPECT_THAT(download(out, 1), ElementsAre(4));
}

TEST_F(Stream, PitchedCopiesLeaveTheGapsUnwritten) {
  const Values rows{1, 2, -1, 3, 4, -1};
  double* out = device_array(6);
  const auto copy = [&](std::size_t pitch, std::size_t height) {
    return cudaMemcpy2DAsync(out, pitch, rows.data(), 24, 16, height, cudaMemcpyDefault, stream);
  };
  EXPECT_EQ(copy(32, 2), cudaSuccess);
  EXPECT_THAT(download(out, 6), ElementsAre(1, 2, IsNan(), IsNan(), 3, 4));
  EXPECT_EQ(copy(8, 2), cudaErrorInvalidPitchValue);
  EXPECT_EQ(copy(std::size_t{1} << 31, 1), cudaErrorInvalidPitchValue);
  EXPECT_FAULT(copy(40, 2), "out of bounds");
}

TEST_F(Stream, Misuse) {
  double* value = upload({1});
  double host = 0;
  synchronize();
  EXPECT_FAULT(host = *static_cast<volatile double*>(value), "the host touched device memory");
  EXPECT_FAULT(copy_value(&host, value, nullptr), "legacy stream");
  EXPECT_FAULT(cudaMemcpyAsync(&host, value, 8, cudaMemcpyHostToDevice, stream), "of kind 1");
  EXPECT_FAULT(cudaMemsetAsync(value, 0, 9, stream), "out of bounds");
  EXPECT_FAULT(cudaFreeHost(value), "not a live allocation of that kind");
  cudaSetDevice(1);
  EXPECT_FAULT(copy_value(&host, value, stream), "device 0's stream while device 1 is current");
  EXPECT_FAULT(copy_value(&host, value, new_stream()), "device 0's memory while device 1");
  EXPECT_FAULT(cudaFree(value), "device 0's memory while device 1");
  cudaSetDevice(0);
  cudaStreamDestroy(stream);
  EXPECT_FAULT(synchronize(), "destroyed or unknown stream");
}

TEST_F(Stream, AGraphRunsOnlyWhenLaunched) {
  double* in = pinned_array(1);
  double* out = upload({0});
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamCaptureStatus status{};
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  copy_value(out, in, stream);
  cudaStreamIsCapturing(stream, &status);
  EXPECT_EQ(status, cudaStreamCaptureStatusActive);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
  cudaGraphDestroy(graph);
  EXPECT_THAT(download(out, 1), ElementsAre(0));
  for (const double value : {1, 2}) {
    *in = value;
    cudaGraphLaunch(executable, stream);
    EXPECT_THAT(download(out, 1), ElementsAre(value));
  }
  cudaGraphExecDestroy(executable);
}

TEST_F(Stream, WaitingOrAllocatingSpoilsACapture) {
  const auto spoils = [&](auto call) {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    const bool refused = call() != cudaSuccess;
    return cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated && refused;
  };
  void* memory = nullptr;
  cudaEvent_t earlier = new_event();
  cudaEventRecord(earlier, stream);
  EXPECT_TRUE(spoils([&] { return cudaStreamSynchronize(stream); }));
  EXPECT_TRUE(spoils([&] { return cudaMalloc(&memory, 8); }));
  EXPECT_TRUE(spoils([&] { return cudaEventSynchronize(earlier); }));
  EXPECT_TRUE(spoils([&] { return cudaStreamWaitEvent(stream, earlier); }));
}

TEST_F(Stream, EachHostThreadHasItsOwnDevice) {
  const auto relay = [](int device) {
    cudaSetDevice(device);
    cudaStream_t own = new_stream();
    double* there = device_array(1);
    for (int i = 0; i < 200; ++i) {
      const double sent = i + device;
      double received = -1;
      copy_value(there, &sent, own);
      copy_value(&received, there, own);
      cudaStreamSynchronize(own);
      EXPECT_EQ(received, sent);
    }
  };
  const std::jthread other(relay, 1);
  relay(0);
}

}  // namespace
}  // namespace warpfit::emulator
