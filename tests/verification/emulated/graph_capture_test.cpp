// Training's stream capture, while another thread uses the same GPU.
#include <gtest/gtest.h>

#include <future>

#include "cuda/training/graph.hpp"
#include "emulator/control.hpp"
#include "support/fits.hpp"
#include "verification/fixture.hpp"
#include "warpfit/training.hpp"

namespace warpfit::testing {
namespace {

class StreamCapture : public ::testing::Test {
 protected:
  emulator::ScopedMachine machine;
  cuda::Gpu gpu{0, {}};
  cuda::training::GraphCapture capture{gpu};
};

TEST_F(StreamCapture, ReturnsNoGraphAfterAnotherThreadSynchronizesTheDevice) {
  const auto graph = capture.record([](const auto& /*queue*/) {
    EXPECT_EQ(std::async(std::launch::async, cudaDeviceSynchronize).get(),
              cudaErrorStreamCaptureUnsupported);
  });
  EXPECT_EQ(graph, nullptr);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(StreamCapture, DelaysTheDestructionOfAnotherThreadsHandles) {
  cuda::Blas blas = cuda::make_blas(gpu.stream());
  std::future<void> destruction;
  const auto graph = capture.record([&](const auto& /*queue*/) {
    destruction = std::async(std::launch::async, [&] { blas.reset(); });
    EXPECT_EQ(destruction.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  });
  destruction.get();
  EXPECT_NE(graph, nullptr);
}

TEST_F(StreamCapture, TrainingGivesTheSameLossesWithoutAGraph) {
  auto x = TestMatrix<double>::random(200, 2);
  auto y = noisy_targets(x, 1);
  for (const GpuKernel kernel : {GpuKernel::automatic, GpuKernel::cublas}) {
    const auto train = [&](bool invalidates_captures) {
      emulator::configure({.invalidates_captures = invalidates_captures});
      Context context(Device::cuda(), {.gpu_kernel = kernel});
      const NetworkFit fit =
          fit_network(context, x.view(), y.view(),
                      {.hidden = {3}, .training = {.epochs = 2, .batch_size = 100}});
      EXPECT_EQ(emulator::counters().calls["cudaGraphLaunch"], invalidates_captures ? 0 : 4);
      return fit.loss;
    };
    EXPECT_EQ(train(true), train(false));
  }
}

}  // namespace
}  // namespace warpfit::testing
