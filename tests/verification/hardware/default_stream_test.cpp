#include <cuda_runtime.h>

#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using DefaultStream = CudaTest;

TEST_F(DefaultStream, WorkOnItIsWaitedFor) {
  auto x = TestMatrix<double>::random(301, 12);
  auto y = noisy_targets(x, 1);
  auto stale = TestMatrix<double>::random(301, 1);
  const Matrix<double> device_x = context().upload(x.view());
  const Matrix<double> fresh = context().upload(y.view());
  Matrix<double> device_y = context().upload(stale.view());
  Matrix<float> ballast = context().allocate<float>(1 << 28, 1);
  fit_least_squares(context(), device_x, device_y);  // A first fit allocates, which may wait.

  for (int repeat = 0; repeat < 20; ++repeat) {
    ASSERT_EQ(cudaMemsetAsync(ballast.data(), 0, sizeof(float) << 28), cudaSuccess);
  }
  ASSERT_EQ(
      cudaMemcpyAsync(device_y.data(), fresh.data(), y.storage().size_bytes(), cudaMemcpyDefault),
      cudaSuccess);
  expect_same_fit(fit_least_squares(context(), device_x, device_y),
                  fit_least_squares(reference(), x.view(), y.view()), 1e-12);
}

}  // namespace
}  // namespace warpfit::testing
