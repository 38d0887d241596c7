// Copies, and host data that goes to the device in many chunks.
#include <cuda_runtime.h>

#include "support/fits.hpp"
#include "support/random_model.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using Copy = DeviceTest;

TEST_F(Copy, RoundTripsEveryArrangement) {
  for (const Arrangement arrangement : kArrangements) {
    for (const Index cols : {1, 7}) {
      auto source = TestMatrix<float>::random(13, cols, arrangement);
      const Matrix<float> uploaded = context().upload(source.view());
      TestMatrix<float> back(13, cols, cols == 1 ? kArrangements[2] : arrangement);
      context().copy(uploaded, back.view());
      EXPECT_EQ(back.values(), source.values()) << arrangement;

      TestMatrix<float> on_host(13, cols, arrangement);
      context().copy(source.view(), on_host.view());
      EXPECT_EQ(on_host.values(), source.values()) << arrangement;
    }
  }
}

TEST_F(Copy, LeavesAMatrixUsableAfterItsContext) {
  auto source = TestMatrix<double>::random(5, 3);
  const Matrix<double> uploaded = context().upload(source.view());
  use_options({});
  TestMatrix<double> back(5, 3);
  context().copy(uploaded, back.view());
  EXPECT_EQ(back.values(), source.values());
}

// The cap makes each chunk an eighth of it, and the data is over half of it.
class Chunks : public CudaTest {
 protected:
  static constexpr Index kFeatures = 7;
  static constexpr Index kRows = 9'001;

  void use_small_chunks(GpuKernel kernel = GpuKernel::automatic) {
    use_options({.device_memory_limit = 1 << 20, .gpu_kernel = kernel});
  }
};

TEST_F(Chunks, GiveTheWholeFit) {
  for (const Arrangement arrangement : kArrangements) {
    auto x = TestMatrix<double>::random(kRows, kFeatures, arrangement);
    auto y = noisy_targets(x, 2, arrangement);
    use_small_chunks(arrangement.padding == 0 ? GpuKernel::cublas : GpuKernel::automatic);
    expect_same_fit(fit_least_squares(context(), x.view(), y.view()),
                    fit_least_squares(reference(), x.view(), y.view()), 1e-12);
  }
}

TEST_F(Chunks, FitDataTenTimesTheMemoryLimitInEachForm) {
  constexpr std::size_t kLimit = 48 << 10;
  auto x = TestMatrix<double>::random(10 * kLimit / (3 * sizeof(double)), 2);
  auto y = noisy_targets(x, 1);
  auto weights = counting_weights<double>(x.rows());
  use_options({.device_memory_limit = kLimit});
  for (const LeastSquaresOptions& options : {LeastSquaresOptions{},
                                             {.form = Form::refined, .weights = weights.view()},
                                             {.form = Form::careful}}) {
    expect_same_fit(fit_least_squares(context(), x.view(), y.view(), options),
                    fit_least_squares(reference(), x.view(), y.view(), options), 1e-12);
  }
}

TEST_F(Chunks, CountRowsFromTheStartOfTheData) {
  auto x = TestMatrix<double>::random(kRows, kFeatures);
  auto y = noisy_targets(x, 2);
  x(8'000, 3) = x(8'900, 1) = kNaN;
  use_small_chunks();
  EXPECT_EQ(message_of<NonFiniteValue>([&] { fit_least_squares(context(), x.view(), y.view()); }),
            "x has a missing value (NaN) at row 8000, column 3 (counting from 0)");
  for (const auto& [form, tolerance] : {std::pair{Form::careful, 1e-15}, {Form::fast, 1e-12}}) {
    const LeastSquaresOptions drop{.missing = Missing::drop_row, .form = form};
    expect_same_fit(fit_least_squares(context(), x.view(), y.view(), drop),
                    fit_least_squares(reference(), x.view(), y.view(), drop), tolerance);
  }
}

TEST_F(Chunks, GiveEveryPrediction) {
  const LinearModel model = random_model(kFeatures, 2);
  use_small_chunks();
  for (const Arrangement arrangement : kArrangements) {
    auto x = TestMatrix<double>::random(kRows, kFeatures, arrangement);
    TestMatrix<double> want(kRows, 2, arrangement);
    TestMatrix<double> got(kRows, 2, arrangement);
    predict(reference(), model, x.view(), want.view());
    predict(context(), model, x.view(), got.view());
    EXPECT_TRUE(all_close(got.values(), want.values(), 1e-14)) << arrangement;

    auto y = noisy_targets(x, 2);
    EXPECT_TRUE(all_close(root_mean_squared_error(context(), model, x.view(), y.view()),
                          root_mean_squared_error(reference(), model, x.view(), y.view()), 1e-13));
  }
}

TEST_F(Chunks, ComeStraightFromPinnedMemory) {
  using Pinned = std::unique_ptr<void, decltype(&cudaFreeHost)>;
  const auto pin = [](TestMatrix<double>& matrix) {
    void* memory = nullptr;
    EXPECT_EQ(cudaMallocHost(&memory, matrix.storage().size_bytes()), cudaSuccess);
    std::ranges::copy(matrix.storage(), static_cast<double*>(memory));
    return Pinned(memory, cudaFreeHost);
  };
  use_small_chunks();
  for (const Arrangement arrangement : kArrangements) {
    auto x = TestMatrix<double>::random(kRows, kFeatures, arrangement);
    auto y = noisy_targets(x, 1, arrangement);
    const Pinned pinned_x = pin(x);
    const Pinned pinned_y = pin(y);
    const LeastSquaresFit want = fit_least_squares(reference(), x.view(), y.view());
    expect_same_fit(
        fit_least_squares(context(), x.view_at(static_cast<double*>(pinned_x.get()), Memory::host),
                          y.view_at(static_cast<double*>(pinned_y.get()), Memory::host)),
        want, 1e-12);
  }
}

}  // namespace
}  // namespace warpfit::testing
