// Which device Device::automatic picks, and which devices a process initializes.
#include <gmock/gmock.h>

#include "cuda/architectures.hpp"
#include "emulator/control.hpp"
#include "support/fits.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class DeviceChoice : public ::testing::Test {
 protected:
  static constexpr emulator::Machine kH100{.multiprocessors = 132};
  static constexpr emulator::Machine kT4{
      .compute_capability = 75, .multiprocessors = 40, .clock_kilohertz = 1'590'000};

  Backend& choose_backend(Context& context, const Workload& workload = {1e13}) {
    return Backends::of(context).for_workload({x.view(), "x"}, {y.view(), "y"}, workload);
  }

  Device choose_device(const emulator::Machine& hardware, int thread_count,
                       const Workload& workload = {1e13}) {
    emulator::configure(hardware);
    Context context(Device::automatic(), {.threads = thread_count});
    return choose_backend(context, workload).device();
  }

  emulator::ScopedMachine machine{kH100};
  TestMatrix<double> x = TestMatrix<double>::random(50, 12);
  TestMatrix<double> y = noisy_targets(x, 1);
};

TEST_F(DeviceChoice, ComparesTheFloat64RateWithTheHostThreads) {
  EXPECT_EQ(choose_device(kH100, 16), Device::cuda(0));
  EXPECT_EQ(choose_device(kT4, 1), Device::cuda(0));
  EXPECT_EQ(choose_device(kT4, 4), Device::cpu());
  EXPECT_EQ(choose_device(kT4, 4, {1e13, ScalarType::float32}), Device::cuda(0));
  EXPECT_NEAR(list_devices().gpus.at(0).float64_flops, 0.254e12, 0.001e12);
}

TEST_F(DeviceChoice, DoesNotStartCudaForWorkThatTheCpuFinishesSooner) {
  EXPECT_EQ(choose_device(kH100, 64, {1e12}), Device::cpu());
  EXPECT_TRUE(emulator::counters().calls.empty());
}

TEST_F(DeviceChoice, UsesTheCpuWithoutAUsableGpu) {
  EXPECT_EQ(choose_device({.driver = false}, 1), Device::cpu());
  EXPECT_EQ(choose_device({.compute_capability = 61}, 1), Device::cpu());
  const DeviceList list = list_devices();
  EXPECT_TRUE(list.gpus.empty());
  EXPECT_EQ(list.unusable_gpus.size(), 2);
  EXPECT_EQ(list.why_no_gpu, "cuda:0 has compute capability 6.1, and CUDA 13 needs 7.5");
  EXPECT_EQ(message_of<DeviceError>([] { const Context gpu(Device::cuda()); }), list.why_no_gpu);
}

TEST_F(DeviceChoice, RepeatsACallOnTheCpuIfTheGpuIsFull) {
  const auto allocate_on_chosen_device = [&](Context& context) {
    return Backends::of(context).run_with_cpu_fallback([&] {
      Backend& backend = choose_backend(context);
      backend.allocate(1024);
      return backend.device();
    });
  };
  Context automatic(Device::automatic(), {.threads = 1});
  emulator::fail_allocation(1);
  EXPECT_EQ(allocate_on_chosen_device(automatic), Device::cpu());
  EXPECT_EQ(allocate_on_chosen_device(automatic), Device::cuda(0));

  Context gpu(Device::cuda());
  emulator::fail_allocation(1);
  EXPECT_THROW(allocate_on_chosen_device(gpu), DeviceError);
  emulator::fail_call(1, emulator::Failure::sticky);
  EXPECT_THROW(Backends::of(automatic).run_with_cpu_fallback(
                   [&] { return choose_backend(automatic).allocate(1024); }),
               DeviceError);
}

TEST_F(DeviceChoice, AFitOnTheSecondGpuCreatesNoContextOnTheFirst) {
  list_devices();
  {
    Context second(Device::cuda(1));
    EXPECT_EQ(fit_least_squares(second, x.view(), y.view()).device, Device::cuda(1));
  }
  EXPECT_TRUE(emulator::has_context(1));
  EXPECT_FALSE(emulator::has_context(0));
}

TEST(Architectures, MachineCodeNeedsTheSameMajorVersionAndPtxARecentDriver) {
  EXPECT_EQ(cuda::explain_incompatibility("80-real", 86, false), "");
  EXPECT_EQ(cuda::explain_incompatibility("75-real 90", 120, true), "");
  EXPECT_EQ(cuda::explain_incompatibility("native", 120, false), "");
  EXPECT_EQ(cuda::explain_incompatibility("90", 89, true),
            "has compute capability 8.9, and this build is for 90: rebuild with "
            "CMAKE_CUDA_ARCHITECTURES=89");
  EXPECT_THAT(cuda::explain_incompatibility("80-real", 90, true),
              AllOf(HasSubstr("rebuild"), Not(HasSubstr("driver"))));
  EXPECT_THAT(cuda::explain_incompatibility("90", 120, false),
              HasSubstr("update the NVIDIA driver"));
  EXPECT_THAT(cuda::explain_incompatibility("90-virtual", 90, false), HasSubstr("update"));
}

TEST_F(DeviceChoice, AStridedColumnIsDownloadedInPackedChunks) {
  constexpr Index kRowCount = 2500;
  x = TestMatrix<double>::random(kRowCount, 3);
  Context owner(Device::cuda());
  Matrix<double> table = owner.upload(x.view());
  Context gpu(Device::cuda(), {.device_memory_limit = 64 << 10});
  std::vector<double> column(kRowCount);
  emulator::reset_counters();
  gpu.copy(MatrixView<double>::row_major(table.data() + 2, kRowCount, 1, 3, Memory::device),
           MatrixView<double>::column(column.data(), kRowCount));
  EXPECT_EQ(emulator::counters().calls["cudaMemcpyAsync"], 3);
  for (Index row = 0; row < kRowCount; ++row) ASSERT_EQ(column[row], x(row, 2));
}

}  // namespace
}  // namespace warpfit::testing
