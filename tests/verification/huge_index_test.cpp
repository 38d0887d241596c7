// Index arithmetic past 2^31 values, on a few rows or columns that lie far apart.
#include "support/random_model.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

class LargeStrides : public LargeTest<DeviceTest>, public ::testing::WithParamInterface<Index> {
 protected:
  void compare(Layout layout, GpuKernel kernel) {
    use_options({.gpu_kernel = kernel});
    const Index features = GetParam();
    const Index rows = features + 70;
    auto x = TestMatrix<float>::random(rows, features, {layout});
    auto y = noisy_targets(x, 1);

    const Index lines = layout == Layout::row_major ? rows : features;
    const Index stride = (Index{9} << 29) / (lines - 1) + 1;
    Matrix<float> memory = context().allocate<float>(stride * (lines - 1) + rows, 1);
    const auto far_apart =
        layout == Layout::row_major
            ? MatrixView<float>::row_major(memory.data(), rows, features, stride, memory.memory())
            : MatrixView<float>::column_major(memory.data(), rows, features, stride,
                                              memory.memory());
    context().copy(x.view(), far_apart);
    Placed placed_y(context(), y);

    for (const Form form : {Form::fast, Form::careful}) {
      expect_same_fit(fit_least_squares(context(), far_apart, placed_y.view(), {.form = form}),
                      fit_least_squares(reference(), x.view(), y.view(), {.form = form}), 1e-12);
    }
    const LinearModel model = random_model(features, 1);
    predict(context(), model, far_apart, placed_y.view());
    placed_y.fetch();
    TestMatrix<float> want(rows, 1);
    predict(reference(), model, x.view(), want.view());
    EXPECT_TRUE(all_close(y.values(), want.values(), std::numeric_limits<float>::epsilon()));
  }
};

TEST_P(LargeStrides, BetweenRows) { compare(Layout::row_major, GpuKernel::automatic); }
TEST_P(LargeStrides, BetweenColumns) { compare(Layout::column_major, GpuKernel::automatic); }
TEST_P(LargeStrides, OnThePlainKernel) { compare(Layout::row_major, GpuKernel::plain); }
TEST_P(LargeStrides, OnCublas) { compare(Layout::column_major, GpuKernel::cublas); }

using LargeSteps = LargeTest<DeviceTest>;

TEST_F(LargeSteps, OfOver32BitsBetweenTwoRows) {
  constexpr Index kStride = (Index{1} << 30) + 3;
  TestMatrix<float> x{{1}, {2}, {4}};
  TestMatrix<float> y{{3}, {5}, {9}};
  Matrix<float> memory = context().allocate<float>(2 * kStride + 1, 1);
  const auto far_apart =
      MatrixView<float>::row_major(memory.data(), 3, 1, kStride, memory.memory());
  context().copy(x.view(), far_apart);
  const LeastSquaresFit fit =
      fit_least_squares(context(), far_apart, context().upload(y.view()), {.form = Form::fast});
  EXPECT_TRUE(all_close(fit.model.coefficients, {2}, 4 * kEpsilon));
}

INSTANTIATE_TEST_SUITE_P(Large, LargeStrides, ::testing::Values(2, 20, 60));

}  // namespace
}  // namespace warpfit::testing
