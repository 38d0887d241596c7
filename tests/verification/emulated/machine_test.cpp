// What takes a machine that a test can shape: other cards, no driver, calls that fail.
#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include "emulator/control.hpp"
#include "support/fits.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

class Machine : public ::testing::Test {
 protected:
  LeastSquaresFit fit(Context& on, const LeastSquaresOptions& options = {}) {
    return fit_least_squares(on, x.view(), y.view(), options);
  }
  void expect_fit_works(Context& on, const LeastSquaresOptions& options = {}) {
    expect_same_fit(fit(on, options), fit(cpu, options), 1e-12);
  }

  emulator::ScopedMachine machine;
  Context cpu{Device::cpu()};
  TestMatrix<double> x = TestMatrix<double>::random(50, 12);
  TestMatrix<double> y = noisy_targets(x, 1);
};

TEST_F(Machine, WithoutADriverSaysSoAndDoesNotFallBack) {
  emulator::configure({.driver = false});
  EXPECT_THAT(message_of<DeviceError>([] { const Context gpu(Device::cuda()); }),
              HasSubstr("no NVIDIA driver"));
  EXPECT_TRUE(list_devices().gpus.empty());
  EXPECT_THAT(list_devices().why_no_gpu, HasSubstr("no NVIDIA driver"));
}

TEST_F(Machine, WithoutAGpuSaysSo) {
  emulator::configure({.devices = 0});
  EXPECT_THAT(list_devices().why_no_gpu, HasSubstr("no GPU"));
}

TEST_F(Machine, ListsItsGpus) {
  const DeviceList list = list_devices();
  ASSERT_EQ(list.gpus.size(), 2);
  EXPECT_EQ(list.gpus[1].device, Device::cuda(1));
  EXPECT_EQ(list.gpus[1].compute_capability, 90);
  EXPECT_EQ(list.gpus[1].multiprocessors, 3);
}

TEST_F(Machine, OtherCardsGetKernelsThatTheyCanRun) {
  for (const Index features : {12, 130, 260}) {
    x = TestMatrix<double>::random(2 * features, features);
    y = noisy_targets(x, 1);
    for (const int capability : {75, 80, 89, 100, 120}) {
      emulator::configure({.compute_capability = capability});
      Context gpu(Device::cuda());
      expect_fit_works(gpu);
    }
  }
  emulator::configure({.compute_capability = 75});
  EXPECT_THAT(message_of<InvalidArgument>([] {
                const Context gpu(Device::cuda(), {.gpu_kernel = GpuKernel::tensor_core});
              }),
              HasSubstr("compute capability 8.0 or later"));
}

TEST_F(Machine, ForcedTensorCoresKeepWithinASmallCardsSharedMemory) {
  emulator::configure({.compute_capability = 89, .multiprocessors = 58});
  x = TestMatrix<double>::random(400, 200);
  y = noisy_targets(x, 1);
  Context gpu(Device::cuda(), {.gpu_kernel = GpuKernel::tensor_core});
  expect_fit_works(gpu);
}

TEST_F(Machine, PartialSumsKeepWithinTheMemoryLimitOnALargeCard) {
  emulator::configure({.multiprocessors = 132});
  x = TestMatrix<double>::random(2'600, 100);
  y = noisy_targets(x, 1);
  Context gpu(Device::cuda(), {.device_memory_limit = 6 << 20});
  expect_same_fit(fit_least_squares(gpu, gpu.upload(x.view()), gpu.upload(y.view())), fit(cpu),
                  1e-12);
}

TEST_F(Machine, ASecondGpuWorksAndTheCurrentOneIsRestored) {
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  Context second(Device::cuda(1));
  const Matrix<double> device_x = second.upload(x.view());
  const Matrix<double> device_y = second.upload(y.view());
  Context automatic;
  EXPECT_EQ(fit_least_squares(automatic, device_x, device_y).device, Device::cuda(1));
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 0);

  Context first(Device::cuda(0));
  EXPECT_EQ(message_of<InvalidArgument>([&] { fit_least_squares(first, device_x, device_y); }),
            "x is on cuda:1, but the call runs on cuda:0");
}

TEST_F(Machine, AStreamOfAnotherGpuIsRejected) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  EXPECT_EQ(
      message_of<InvalidArgument>([&] { const Context gpu(Device::cuda(1), {.stream = stream}); }),
      "stream belongs to cuda:0, but the context runs on cuda:1");
  cudaStreamDestroy(stream);
}

TEST_F(Machine, AViewThatRunsOffItsAllocationIsRejected) {
  Context gpu(Device::cuda());
  Matrix<double> memory = gpu.upload(x.view());
  const auto too_long = MatrixView<double>::row_major(memory.data(), 50, 12, 13, Memory::device);
  EXPECT_THAT(
      message_of<InvalidArgument>([&] { fit_least_squares(gpu, too_long, gpu.upload(y.view())); }),
      HasSubstr("outside any device allocation"));
}

TEST_F(Machine, ADefaultWideFitTakesTheFastKernelAndCusolver) {
  x = TestMatrix<double>::random(520, 256);
  y = noisy_targets(x, 1);
  Context gpu(Device::cuda());
  const LeastSquaresFit got = fit(gpu);
  expect_same_fit(got, fit(cpu), 1e-12);
  EXPECT_EQ(got.form, Form::fast);
  // The sweep, and the sum of its partials.
  EXPECT_EQ(emulator::counters().launches, 2);
  EXPECT_EQ(emulator::counters().calls["cusolverDnDpotrf"], 1);
}

TEST_F(Machine, AContextThatCannotBeMadeSaysWhyAndLeaksNothing) {
  const emulator::Resources before = emulator::live_resources();
  for (std::int64_t nth = 1;; ++nth) {
    emulator::fail_call(nth);
    try {
      const Context gpu(Device::cuda());
      ASSERT_TRUE(emulator::failure_pending()) << "a failure went unreported";
      ASSERT_GT(nth, 3);
      emulator::configure({});
      break;
    } catch (const DeviceError& error) {
      EXPECT_THAT(error.what(), HasSubstr(" failed: "));
    }
    ASSERT_EQ(emulator::live_resources(), before);
  }
  EXPECT_EQ(emulator::live_resources(), before);
}

TEST_F(Machine, AWeightedFitTakesNoMoreLaunchesOnALargeCard) {
  TestMatrix<double> weights = counting_weights<double>(x.rows());
  const auto launches = [&](int multiprocessors) {
    emulator::configure({.multiprocessors = multiprocessors});
    Context gpu(Device::cuda());
    expect_fit_works(gpu, {.weights = weights.view()});
    return emulator::counters().launches;
  };
  EXPECT_EQ(launches(132), launches(1));
}

}  // namespace
}  // namespace warpfit::testing
