// Dense data of more than 2^31 values. It repeats one block, so its fit is that of the block.
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

class LargeData : public LargeTest<CudaTest>, public ::testing::WithParamInterface<Index> {
 protected:
  // `block` again and again, by doubling.
  Matrix<float> repeat(TestMatrix<float>& block, Index rows) {
    Matrix<float> whole = context().allocate<float>(rows, block.cols());
    context().copy(block.view(), rows_of(whole, 0, block.rows()));
    for (Index done = block.rows(); done < rows; done *= 2) {
      const Index count = std::min(done, rows - done);
      context().copy(rows_of(whole, 0, count), rows_of(whole, done, count));
    }
    return whole;
  }

  static MatrixView<float> rows_of(Matrix<float>& matrix, Index first, Index count) {
    return MatrixView<float>::row_major(matrix.data() + first * matrix.cols(), count, matrix.cols(),
                                        matrix.memory());
  }
};

TEST_P(LargeData, FitsAndPredicts) {
  constexpr Index kBlockRows = 10'007;
  const Index features = GetParam();
  const Index rows = ((Index{9} << 29) / features / kBlockRows + 1) * kBlockRows;
  auto block_x = TestMatrix<float>::random(kBlockRows, features);
  auto block_y = noisy_targets(block_x, 1);
  Matrix<float> x = repeat(block_x, rows);
  Matrix<float> y = repeat(block_y, rows);

  LeastSquaresFit want;
  for (const Form form : {Form::fast, Form::careful}) {
    want = fit_least_squares(reference(), block_x.view(), block_y.view(), {.form = form});
    want.rows_used = rows;
    expect_same_fit(fit_least_squares(context(), x, y, {.form = form}), want,
                    form == Form::fast ? 1e-11 : 1e-15);
  }

  predict(context(), want.model, x, y);
  TestMatrix<float> last(kBlockRows, 1);
  context().copy(rows_of(y, rows - kBlockRows, kBlockRows), last.view());
  predict(reference(), want.model, block_x.view(), block_y.view());
  EXPECT_TRUE(all_close(last.values(), block_y.values(), std::numeric_limits<float>::epsilon()));
}

INSTANTIATE_TEST_SUITE_P(Large, LargeData, ::testing::Values(1, 20, 100, 300));

}  // namespace
}  // namespace warpfit::testing
