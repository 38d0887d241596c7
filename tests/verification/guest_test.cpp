// The library inside someone else's CUDA program, and after their mistakes.
#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include <future>

#include "support/random_model.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

class Guest : public CudaTest {
 protected:
  void expect_fit_works(Context& on) {
    expect_same_fit(fit_least_squares(on, x.view(), y.view()), want, 1e-12);
  }

  TestMatrix<double> x = TestMatrix<double>::random(301, 12);
  TestMatrix<double> y = noisy_targets(x, 1);
  const LeastSquaresFit want = fit_least_squares(reference(), x.view(), y.view());
};

TEST_F(Guest, RejectsAHostPointerDeclaredAsDeviceMemory) {
  const auto false_x = x.view_at(x.storage().data(), Memory::device);
  const auto false_y = y.view_at(y.storage().data(), Memory::device);
  Context automatic;
  for (Context* on : {&context(), &automatic}) {
    EXPECT_EQ(message_of<InvalidArgument>([&] { fit_least_squares(*on, false_x, false_y); }),
              "x is declared as device memory, but it points to host memory");
    expect_fit_works(*on);
  }
}

TEST_F(Guest, RejectsADevicePointerDeclaredAsHostMemory) {
  Matrix<double> on_device = context().upload(y.view());
  const auto false_y = y.view_at(on_device.data(), Memory::host);
  EXPECT_EQ(message_of<InvalidArgument>([&] { fit_least_squares(context(), x.view(), false_y); }),
            "y is declared as host memory, but it points to device memory");
}

TEST_F(Guest, SurvivesRunningOutOfMemory) {
  try {
    context().allocate<double>(Index{1} << 30, 1 << 10);
    FAIL() << "8 TB were allocated";
  } catch (const DeviceError& error) {
    EXPECT_THAT(error.what(), HasSubstr("out of memory"));
    EXPECT_TRUE(error.recoverable());
  }
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  expect_fit_works(context());
}

TEST_F(Guest, KeepsWithinItsMemoryLimit) {
  use_options({.device_memory_limit = 4 << 20});
  {
    const auto most = context().allocate<float>(3 << 18, 1);
    EXPECT_THAT(message_of<DeviceError>([&] { context().allocate<float>(1 << 18, 1); }),
                HasSubstr("device_memory_limit of 4194304"));
  }
  EXPECT_EQ(context().allocate<float>(3 << 18, 1).rows(), 3 << 18);
  expect_fit_works(context());
}

TEST_F(Guest, RejectsAGpuThatDoesNotExist) {
  const int count = static_cast<int>(list_devices().gpus.size());
  EXPECT_THAT(message_of<DeviceError>([&] { const Context absent(Device::cuda(count)); }),
              HasSubstr("there is no cuda:" + std::to_string(count)));
}

TEST_F(Guest, AutomaticFollowsTheData) {
  Context automatic;
  EXPECT_EQ(fit_least_squares(automatic, x.view(), y.view()).device, Device::cpu());
  const LeastSquaresFit got =
      fit_least_squares(automatic, context().upload(x.view()), context().upload(y.view()));
  EXPECT_EQ(got.device, Device::cuda(0));
  expect_same_fit(got, want, 1e-12);
  automatic.synchronize();
}

TEST_F(Guest, TwoContextsWorkFromTwoThreads) {
  const auto fit_repeatedly = [&] {
    Context own(Device::cuda());
    for (int repeat = 0; repeat < 5; ++repeat) expect_fit_works(own);
  };
  auto other = std::async(std::launch::async, fit_repeatedly);
  fit_repeatedly();
  other.get();
}

TEST_F(Guest, PredictCanBeCapturedInAGraph) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  use_options({.stream = stream});
  auto columns = TestMatrix<double>::random(301, 12, {Layout::column_pointers});
  TestMatrix<double> got(301, 1);
  TestMatrix<double> expected(301, 1);
  predict(reference(), want.model, columns.view(), expected.view());
  {
    Placed placed_x(context(), columns);
    Placed placed_out(context(), got);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    predict(context(), LinearModel(want.model), placed_x.view(), placed_out.view());
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);

    // Other work on the context must not spoil the graph.
    predict(context(), random_model(12, 1), placed_x.view(), placed_out.view());
    ASSERT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
    placed_out.fetch();
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  }
  EXPECT_TRUE(all_close(got.values(), expected.values(), 1e-14));
  use_options({});
  cudaStreamDestroy(stream);
}

}  // namespace
}  // namespace warpfit::testing
