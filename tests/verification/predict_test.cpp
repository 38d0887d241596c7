#include <cmath>

#include "support/random_model.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

class Predict : public DeviceTest, public ::testing::WithParamInterface<Index> {
 protected:
  template <class T>
  void compare(Index rows, Index targets, Arrangement x_is, Arrangement out_is, Memory memory) {
    SCOPED_TRACE(::testing::Message() << rows << " rows, " << targets << " targets, x " << x_is
                                      << ", out " << out_is << ", " << sizeof(T) << " bytes");
    const LinearModel model = random_model(GetParam(), targets);
    auto x = TestMatrix<T>::random(rows, model.features, x_is);
    TestMatrix<T> want(rows, targets, out_is);
    TestMatrix<T> got(rows, targets, out_is);
    predict(reference(), model, x.view(), want.view());
    Placed placed_x(context(), x, memory);
    Placed placed_out(context(), got, memory);
    predict(context(), model, placed_x.view(), placed_out.view());
    placed_out.fetch();
    const double summing = 8 * kEpsilon * static_cast<double>(model.features + 1);
    EXPECT_TRUE(
        all_close(got.values(), want.values(), summing + std::numeric_limits<T>::epsilon()));
    const auto is_number = [](T value) { return !std::isnan(value); };
    EXPECT_EQ(std::ranges::count_if(got.storage(), is_number), rows * targets)
        << "padding was written";

    auto y = TestMatrix<T>::random(rows, targets, out_is, 2);
    Placed placed_y(context(), y, memory);
    EXPECT_TRUE(
        all_close(root_mean_squared_error(context(), model, placed_x.view(), placed_y.view()),
                  root_mean_squared_error(reference(), model, x.view(), y.view()), 1e-13));
  }

  template <class T>
  void compare_awkward_shapes() {
    const auto [rows, cols, padded_rows, padded_cols, pointers] = kArrangements;
    const Index many_rows = rows_to_fill_device(GetParam());
    compare<T>(many_rows, 1, sizeof(T) == 4 ? rows : cols, cols, Memory::device);
    compare<T>(259, 1, sizeof(T) == 4 ? cols : rows, rows, Memory::device);
    compare<T>(1, 1, rows, rows, Memory::device);
    compare<T>(131, 6, padded_rows, padded_cols, Memory::device);
    compare<T>(67, 4, padded_cols, padded_rows, Memory::device);
    compare<T>(35, 2, pointers, pointers, Memory::device);
    compare<T>(35, 3, padded_rows, pointers, Memory::host);
  }
};

TEST_P(Predict, MatchesTheCpuInFloat32) { compare_awkward_shapes<float>(); }
TEST_P(Predict, MatchesTheCpuInFloat64) { compare_awkward_shapes<double>(); }

INSTANTIATE_TEST_SUITE_P(Features, Predict, ::testing::Values(1, 2, 3, 5, 8, 13, 33, 70, 150, 515));

using PredictOnce = DeviceTest;

TEST_F(PredictOnce, KeepsAMissingValueToItsOwnRow) {
  for (const Index features : {2, 9, 70}) {
    auto x = TestMatrix<double>::random(40, features);
    x(17, features - 1) = x(30, 0) = kNaN;
    TestMatrix<double> out(40, 1);
    predict(context(), random_model(features, 1), x.view(), out.view());
    for (Index row = 0; row < 40; ++row)
      EXPECT_EQ(std::isnan(out(row, 0)), row == 17 || row == 30) << row;
  }
}

TEST_F(PredictOnce, TakesAModelOfManyCoefficients) {
  const LinearModel model = random_model(700, 50);
  auto x = TestMatrix<double>::random(3, model.features, {Layout::column_pointers});
  TestMatrix<double> want(3, model.targets);
  TestMatrix<double> got(3, model.targets);
  predict(reference(), model, x.view(), want.view());
  Placed placed_x(context(), x);
  Placed placed_out(context(), got);
  predict(context(), model, placed_x.view(), placed_out.view());
  placed_out.fetch();
  EXPECT_TRUE(all_close(got.values(), want.values(), 1e-13));
}

}  // namespace
}  // namespace warpfit::testing
