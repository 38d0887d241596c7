// Whole fits, through the public API, against the CPU's.
#include <gmock/gmock.h>

#include "support/fits.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;

constexpr double kTolerance = 1e-12;

class Fit : public DeviceTest, public ::testing::WithParamInterface<Memory> {
 protected:
  template <class T>
  LeastSquaresFit fit(TestMatrix<T>& x, TestMatrix<T>& y, const LeastSquaresOptions& options = {}) {
    Placed placed_x(context(), x, GetParam());
    Placed placed_y(context(), y, GetParam());
    return fit_least_squares(context(), placed_x.view(), placed_y.view(), options);
  }

  template <class T>
  LeastSquaresFit compare(TestMatrix<T>& x, TestMatrix<T>& y,
                          const LeastSquaresOptions& options = {}) {
    LeastSquaresFit got = fit(x, y, options);
    EXPECT_EQ(got.device, device_under_test());
    expect_same_fit(got, fit_least_squares(reference(), x.view(), y.view(), options), kTolerance);
    return got;
  }

  template <class T>
  void compare_every_arrangement() {
    for (const Arrangement arrangement : kArrangements) {
      for (const auto& [features, targets] : {std::pair{1, 1}, {6, 2}, {43, 3}, {60, 1}}) {
        SCOPED_TRACE(::testing::Message() << arrangement << ", " << features << " features");
        auto x = TestMatrix<T>::random(197, features, arrangement);
        auto y = noisy_targets(x, targets, arrangement);
        EXPECT_EQ(compare(x, y, {.intercept = features != 6}).form, Form::fast);
      }
    }
  }
};

TEST_P(Fit, MatchesTheCpuInFloat32) { compare_every_arrangement<float>(); }
TEST_P(Fit, MatchesTheCpuInFloat64) { compare_every_arrangement<double>(); }

TEST_P(Fit, MatchesTheCpuInTheCarefulForm) {
  auto x = TestMatrix<double>::random(597, 13, kArrangements[2]);
  auto y = noisy_targets(x, 2, kArrangements[3]);
  EXPECT_EQ(compare(x, y, {.form = Form::careful}).form, Form::careful);
}

TEST_P(Fit, MatchesTheCpuWithWeightsPowersAndDroppedRowsInEachForm) {
  Index turn = 0;
  for (const Form form : {Form::fast, Form::refined, Form::careful}) {
    for (const Index features : {2, 11, 58}) {
      SCOPED_TRACE(::testing::Message() << features << " features, turn " << turn);
      use_options({.gpu_kernel = turn == 1 ? GpuKernel::cublas : GpuKernel::automatic});
      const Arrangement arrangement = kArrangements[turn++ % 5];
      auto x = TestMatrix<float>::random(211, features, arrangement);
      auto y = noisy_targets(x, 2, arrangement);
      auto weights = counting_weights<float>(x.rows(), kArrangements[turn % 5]);
      x(x.rows() / 2, 1) = y(3, 1) = weights(200, 0) = kNaN;
      LeastSquaresOptions options{.missing = Missing::drop_row,
                                  .form = form,
                                  .weights = weights.view(),
                                  .degrees = std::vector<Index>(features, 1)};
      options.degrees[1] = 2;
      const LeastSquaresFit want = fit_least_squares(reference(), x.view(), y.view(), options);
      Placed placed_weights(context(), weights, GetParam());
      options.weights = placed_weights.view();
      expect_same_fit(fit(x, y, options), want, kTolerance);
      EXPECT_EQ(want.form, form);
      EXPECT_EQ(want.rows_dropped, 3);
    }
  }
}

TEST_P(Fit, NamesTheFirstBadWeight) {
  auto x = TestMatrix<double>::random(700, 2);
  auto y = noisy_targets(x, 1);
  auto weights = counting_weights<double>(x.rows());
  const auto error = [&] {
    Placed placed(context(), weights, GetParam());
    return message_of<InvalidArgument>([&] { fit(x, y, {.weights = placed.view()}); });
  };
  weights(699, 0) = weights(650, 0) = -2;
  EXPECT_EQ(error(), "weights has a negative value at row 650 (counting from 0)");
  weights(300, 0) = kInfinity;
  EXPECT_EQ(error(), "weights has an infinity at row 300 (counting from 0)");
}

TEST_P(Fit, PredictsAndScoresPowers) {
  auto x = TestMatrix<double>::random(300, 3, kArrangements[2]);
  auto y = noisy_targets(x, 2);
  auto weights = counting_weights<double>(x.rows());
  const LeastSquaresFit plain = compare(x, y, {.degrees = {3, 1, 2}});
  TestMatrix<double> want(x.rows(), 2);
  TestMatrix<double> got(x.rows(), 2);
  predict(reference(), plain.model, x.view(), want.view());
  Placed placed_x(context(), x, GetParam());
  Placed placed_y(context(), y, GetParam());
  Placed placed_weights(context(), weights, GetParam());
  Placed placed_out(context(), got, GetParam());
  predict(context(), plain.model, placed_x.view(), placed_out.view());
  placed_out.fetch();
  EXPECT_TRUE(all_close(got.values(), want.values(), 1e-14));
  EXPECT_TRUE(
      all_close(root_mean_squared_error(context(), plain.model, placed_x.view(), placed_y.view()),
                plain.rmse, kTolerance));
  const LeastSquaresFit weighted =
      fit(x, y, {.weights = placed_weights.view(), .degrees = {3, 1, 2}});
  EXPECT_TRUE(all_close(root_mean_squared_error(context(), weighted.model, placed_x.view(),
                                                placed_y.view(), placed_weights.view()),
                        weighted.rmse, kTolerance));
}

TEST_P(Fit, AccumulatesChunks) {
  auto x = TestMatrix<double>::random(300, 5);
  for (Index row = 0; row < x.rows(); ++row) x(row, 1) = x(row, 2) + 2 * x(row, 3);
  auto y = noisy_targets(x, 1);
  Placed placed_x(context(), x, GetParam());
  Placed placed_y(context(), y, GetParam());
  Accumulator twice = accumulate(context(), x, y, 200);
  twice.add(context(), placed_x.view(), placed_y.view());
  const LeastSquaresFit got = twice.solve(context());
  EXPECT_TRUE(same_answer(got, fit_least_squares(reference(), x.view(), y.view()), kTolerance));
  EXPECT_EQ(got.device, device_under_test());
}

TEST_P(Fit, MatchesTheCpuOnCublasAndCusolver) {
  use_options({.gpu_kernel = GpuKernel::cublas});
  compare_every_arrangement<double>();
}

TEST_P(Fit, MatchesTheCpuOnWideData) {
  auto x = TestMatrix<float>::random(601, 259);
  auto y = noisy_targets(x, 2);
  EXPECT_EQ(compare(x, y).form, Form::fast);
}

TEST_P(Fit, TakesOneRow) {
  TestMatrix<double> x{{4}};
  TestMatrix<double> y{{10}};
  EXPECT_THAT(fit(x, y, {.intercept = false}).model.coefficients, ElementsAre(2.5));
}

TEST_P(Fit, NamesAliasedColumns) {
  auto x = TestMatrix<double>::random(300, 12);
  for (Index row = 0; row < x.rows(); ++row) {
    x(row, 4) = 0.3 * x(row, 1) - x(row, 2) + 7;
    x(row, 9) = x(row, 0);
  }
  auto y = noisy_targets(x, 1);
  for (const GpuKernel kernel : {GpuKernel::automatic, GpuKernel::cublas}) {
    use_options({.gpu_kernel = kernel});
    EXPECT_THAT(compare(x, y).aliased, ElementsAre(4, 9));
  }
}

TEST_P(Fit, MeasuresTheResidualsOfANearlyExactFit) {
  auto x = TestMatrix<double>::random(500, 11);
  auto y = noisy_targets(x, 1, {}, 1e-7);
  const LeastSquaresFit got = fit(x, y);
  EXPECT_EQ(got.form, Form::fast);
  const LeastSquaresFit want =
      fit_least_squares(reference(), x.view(), y.view(), {.form = Form::careful});
  EXPECT_TRUE(all_close(got.rmse, want.rmse, 1e-7));
}

TEST_P(Fit, NamesTheFirstValueThatIsNotFinite) {
  for (const Index features : {3, 20, 60}) {
    auto x = TestMatrix<float>::random(200, features);
    auto y = noisy_targets(x, 1);
    x(199, 2) = kNaN;
    EXPECT_EQ(message_of<NonFiniteValue>([&] { fit(x, y); }),
              "x has a missing value (NaN) at row 199, column 2 (counting from 0)");
    EXPECT_EQ(compare(x, y, {.missing = Missing::drop_row}).rows_dropped, 1);
    y(7, 0) = std::numeric_limits<float>::infinity();
    EXPECT_EQ(message_of<NonFiniteValue>([&] { fit(x, y, {.missing = Missing::drop_row}); }),
              "y has an infinity at row 7, column 0 (counting from 0)");
  }
}

TEST_P(Fit, RepeatsBitForBitAndLeavesItsInputAlone) {
  for (const Index features : {5, 20, 70}) {
    auto x = TestMatrix<double>::random(rows_to_fill_device(features + 1), features);
    auto y = noisy_targets(x, 1);
    const std::vector<double> before = x.values();
    Placed placed_x(context(), x, GetParam());
    Placed placed_y(context(), y, GetParam());
    const LeastSquaresFit first = fit_least_squares(context(), placed_x.view(), placed_y.view());
    EXPECT_EQ(fit_least_squares(context(), placed_x.view(), placed_y.view()).model, first.model);
    placed_x.fetch();
    EXPECT_TRUE(x.values() == before);
  }
}

INSTANTIATE_TEST_SUITE_P(From, Fit, ::testing::Values(Memory::device, Memory::host),
                         [](const auto& test) {
                           return test.param == Memory::host ? "host" : "device";
                         });

}  // namespace
}  // namespace warpfit::testing
