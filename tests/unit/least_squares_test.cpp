// Known answers, from the public API on the CPU.
#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "math/double_double.hpp"
#include "math/small_solve.hpp"
#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::DoubleEq;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsNan;

template <class T>
LeastSquaresFit fit(TestMatrix<T> x, TestMatrix<T> y, const LeastSquaresOptions& options = {}) {
  Context cpu(Device::cpu());
  return fit_least_squares(cpu, x.view(), y.view(), options);
}

class EachForm : public ::testing::TestWithParam<Form> {};

TEST_P(EachForm, FitsAWorkedExample) {
  // Sxx = 5, Sxy = 4.5 and Syy = 4.75.
  const auto got = fit<double>({{0}, {1}, {2}, {3}}, {{0}, {1}, {1}, {3}}, {.form = GetParam()});
  EXPECT_THAT(got.model.coefficients, ElementsAre(DoubleEq(0.9)));
  EXPECT_THAT(got.model.intercepts, ElementsAre(DoubleNear(-0.1, 1e-15)));
  EXPECT_THAT(got.r_squared, ElementsAre(DoubleEq(1 - 0.7 / 4.75)));
  EXPECT_THAT(got.rmse, ElementsAre(DoubleNear(std::sqrt(0.7 / 4), 1e-15)));
  EXPECT_EQ(got.status, FitStatus::ok);
  EXPECT_EQ(got.form, GetParam());
  EXPECT_EQ(got.rank, 2);
  EXPECT_EQ(got.rows_used, 4);
  EXPECT_EQ(got.device, Device::cpu());
}

TEST_P(EachForm, FitsThroughTheOrigin) {
  // x'x = 14, x'y = 12 and y'y = 11.
  const auto got = fit<float>({{0}, {1}, {2}, {3}}, {{0}, {1}, {1}, {3}},
                              {.intercept = false, .form = GetParam()});
  EXPECT_THAT(got.model.coefficients, ElementsAre(DoubleEq(12.0 / 14)));
  EXPECT_THAT(got.model.intercepts, ElementsAre(0));
  EXPECT_THAT(got.r_squared, ElementsAre(DoubleEq(144.0 / 14 / 11)));
  EXPECT_EQ(got.rank, 1);
}

TEST_P(EachForm, LeavesResidualsOrthogonalToEveryTerm) {
  for (const Arrangement arrangement : kArrangements) {
    const auto x = TestMatrix<double>::random(597, 43, arrangement);
    const auto y = noisy_targets(x, 3, arrangement);
    const auto got = fit(x, y, {.form = GetParam()});
    for (Index target = 0; target < 3; ++target) {
      std::vector<long double> gradient(x.cols() + 1);
      long double squares = 0;
      for (Index row = 0; row < x.rows(); ++row) {
        long double residual =
            y(row, target) - static_cast<long double>(got.model.intercepts[target]);
        for (Index j = 0; j < x.cols(); ++j) {
          residual -= static_cast<long double>(got.model.coefficient(target, j)) * x(row, j);
        }
        for (Index j = 0; j < x.cols(); ++j) gradient[j] += residual * x(row, j) / x.rows();
        gradient.back() += residual / x.rows();
        squares += residual * residual / x.rows();
      }
      for (const long double entry : gradient) EXPECT_LT(std::abs(entry), 1e-12) << arrangement;
      EXPECT_NEAR(got.rmse[target], static_cast<double>(std::sqrt(squares)), 1e-12);
    }
  }
}

TEST_P(EachForm, IgnoresAnOffsetInFloat32) {
  const auto got =
      fit<float>({{1e4F}, {1e4F + 1}, {1e4F + 2}}, {{1}, {3}, {5}}, {.form = GetParam()});
  EXPECT_THAT(got.model.coefficients, ElementsAre(DoubleEq(2)));
  EXPECT_THAT(got.model.intercepts, ElementsAre(DoubleEq(-19999)));
}

TEST_P(EachForm, WeighsRowsAndLeavesOutThoseOfWeightZero) {
  TestMatrix<double> weights{{1}, {1}, {2}, {0}};
  const auto got = fit<double>({{0}, {1}, {2}, {1e100}}, {{0}, {1}, {4}, {-1e100}},
                               {.form = GetParam(), .weights = weights.view()});
  EXPECT_TRUE(all_close(all_terms(got.model), {-4.0 / 11, 23.0 / 11}, 1e-15));
  EXPECT_TRUE(all_close(got.rmse, {std::sqrt(2.0 / 11)}, 1e-14));
  EXPECT_EQ(got.rows_used, 3);
  EXPECT_EQ(got.rows_dropped, 0);
  EXPECT_EQ(got.form, GetParam());
}

TEST_P(EachForm, FitsPowersOfEachFeature) {
  auto x = TestMatrix<float>::random(300, 3);
  TestMatrix<double> raw(300, 3);
  TestMatrix<double> expanded(300, 5);
  for (Index row = 0; row < 300; ++row) {
    for (Index j = 0; j < 3; ++j) raw(row, j) = x(row, j);
    const auto [a, b, c] = std::array{raw(row, 0), raw(row, 1), raw(row, 2)};
    std::ranges::copy(std::array{a, a * a, b, c, c * c}, &expanded(row, 0));
  }
  const auto y = noisy_targets(expanded, 2, {}, 10);
  const auto got = fit(raw, y, {.form = GetParam(), .degrees = {2, 1, 2}});
  EXPECT_TRUE(same_answer(got, fit(expanded, y, {.form = Form::careful}), 1e-12));
  EXPECT_THAT(term_names(got.model), ElementsAre("x1", "x1^2", "x2", "x3", "x3^2"));
}

TEST_P(EachForm, EstimatesTheConditionNumber) {
  // Two columns with a correlation of r have the condition number sqrt((1 + r) / (1 - r)).
  const auto got = fit<double>({{1, 1.02}, {1, 0.98}, {-1, -0.98}, {-1, -1.02}},
                               {{1}, {2}, {4}, {7}}, {.form = GetParam()});
  EXPECT_THAT(got.condition, DoubleNear(100, 5));
  EXPECT_GE(got.digits, GetParam() == Form::fast ? 11 : 15);
}

INSTANTIATE_TEST_SUITE_P(LeastSquares, EachForm,
                         ::testing::Values(Form::fast, Form::careful, Form::refined),
                         [](const auto& test) {
                           return (std::array{"fast", "careful", "refined"})[test.index];
                         });

TEST(LeastSquares, StaysFastOnOrdinaryAndOnExactData) {
  auto x = TestMatrix<double>::random(2000, 30);
  EXPECT_EQ(fit(x, noisy_targets(x, 1)).form, Form::fast);
  auto y = noisy_targets(x, 1, {}, 0);
  for (Index row = 0; row < y.rows(); ++row) y(row, 0) -= 5;
  const auto exact = fit(x, y);
  EXPECT_EQ(exact.form, Form::fast);
  EXPECT_THAT(exact.rmse, ElementsAre(DoubleNear(0, 1e-13)));
}

TEST(LeastSquares, StaysFastWithWeightsDroppedRowsAndAConstantTarget) {
  auto x = TestMatrix<double>::random(2000, 70);
  auto y = noisy_targets(x, 2, {}, 10);
  auto weights = counting_weights<double>(x.rows());
  for (Index row = 0; row < y.rows(); ++row) y(row, 1) = 0.1;
  x(1000, 69) = kNaN;
  const auto got = fit(x, y, {.missing = Missing::drop_row, .weights = weights.view()});
  EXPECT_EQ(got.form, Form::fast);
  EXPECT_EQ(got.model.intercepts[1], 0.1);
  EXPECT_THAT(got.r_squared[1], IsNan());
  weights(1000, 0) = x(1000, 69) = 0;
  const std::vector<Index> rows = repeated_rows(weights);
  EXPECT_TRUE(all_close(all_terms(got.model),
                        all_terms(fit(take_rows(x, rows), take_rows(y, rows)).model), 1e-13));
}

TEST(LeastSquares, GivesTheSameAnswerForWeightsInAnyUnits) {
  const auto x = TestMatrix<double>::random(300, 3);
  const auto y = noisy_targets(x, 1);
  auto weights = counting_weights<double>(x.rows());
  const auto want = fit(x, y, {.weights = weights.view()});
  for (const double unit : {1e-310, 1e-20, 1e20, 1e307}) {
    auto scaled = weights;
    for (double& weight : scaled.storage()) weight *= unit;
    EXPECT_TRUE(same_answer(fit(x, y, {.weights = scaled.view()}), want, 1e-13)) << unit;
  }
}

TEST(LeastSquares, RefinesCorrelatedAndAliasedColumnsToTheCarefulAnswer) {
  for (const double gap : {1e-2, 1e-6, 1e-10, 0.0}) {
    auto x = TestMatrix<double>::random(3000, 150);
    for (Index row = 0; row < x.rows(); ++row) {
      x(row, 70) = x(row, 3) + 2 * x(row, 4) + gap * x(row, 70);
      // A full set of dummies.
      for (Index level = 0; level < 5; ++level) x(row, 140 + level) = row % 5 == level ? 1 : 0;
    }
    const auto y = noisy_targets(x, 1, {}, 10);
    const auto got = fit(x, y);
    EXPECT_EQ(got.form, Form::refined);
    EXPECT_EQ(got.rank, gap > 0 ? 150 : 149);
    EXPECT_TRUE(same_answer(got, fit(x, y, {.form = Form::careful}), 1e-13)) << gap;
  }
}

TEST(LeastSquares, SharesAnAliasedCoefficientForTheLeastNorm) {
  const auto got = fit<double>({{0, 2}, {1, 3}, {2, 4}}, {{0}, {1}, {2}}, {.minimum_norm = true});
  EXPECT_THAT(all_terms(got.model), ElementsAre(-1, 0.5, 0.5));
  EXPECT_THAT(got.aliased, ElementsAre(1));
  EXPECT_TRUE(got.minimum_norm);
  EXPECT_THAT(all_terms(fit<double>({{3, 4}}, {{5}}, {.minimum_norm = true}).model),
              ElementsAre(5, 0, 0));
}

TEST(LeastSquares, MeasuresTinyResidualsBesideAnAliasedColumn) {
  auto x = TestMatrix<double>::random(500, 8);
  for (Index row = 0; row < x.rows(); ++row) x(row, 5) = 0.3 * x(row, 1) - x(row, 2);
  const auto y = noisy_targets(x, 1, {}, 1e-7);
  const auto want = fit(x, y, {.form = Form::careful});
  for (const bool minimum_norm : {false, true}) {
    EXPECT_TRUE(all_close(fit(x, y, {.minimum_norm = minimum_norm}).rmse, want.rmse, 1e-7));
  }
}

TEST(LeastSquares, LeavesAnUnrelatedColumnOutOfTheLeastNormWhateverItsUnits) {
  auto x = TestMatrix<double>::random(200, 3);
  const auto y = noisy_targets(x, 1);
  for (Index row = 0; row < x.rows(); ++row) {
    x(row, 0) *= 1e-20;
    x(row, 2) = 0.3 * x(row, 1);
  }
  const std::vector<double> b = fit(x, y).model.coefficients;
  EXPECT_THAT(fit(x, y, {.minimum_norm = true}).model.coefficients,
              ElementsAre(DoubleEq(b[0]), DoubleEq(b[1] / 1.09), DoubleEq(0.3 * b[1] / 1.09)));
}

TEST(LeastSquares, TakesMoreColumnsThanRows) {
  for (const Index features : {13, 200}) {
    // The solution of least norm is the one that is a combination of the rows.
    const auto x = TestMatrix<double>::random(10, features);
    std::vector<double> want(features);
    TestMatrix<double> y(10, 1);
    for (Index j = 0; j < features; ++j) want[j] = x(2, j) - 3 * x(7, j);
    for (Index row = 0; row < 10; ++row) {
      y(row, 0) = 0;
      for (Index j = 0; j < features; ++j) y(row, 0) += want[j] * x(row, j);
    }
    const auto got = fit(x, y, {.intercept = false, .minimum_norm = true});
    EXPECT_TRUE(all_close(got.model.coefficients, want, 1e-13));
    EXPECT_EQ(got.rank, 10);
    EXPECT_EQ(std::ssize(fit(x, y).aliased), features - 9);
  }
}

TEST(LeastSquares, SharesOutAnAliasedTermOfManyRowsAtAnyScale) {
  for (const double scale : {1.0, 0.1, 0x1p-20}) {
    auto x = TestMatrix<double>::random(3000, 5);
    for (Index row = 0; row < x.rows(); ++row) {
      x(row, 0) = std::round(1000 * x(row, 0)) * scale;
      x(row, 1) = std::round(1000 * x(row, 1));
      x(row, 3) = x(row, 0) + x(row, 1);
      x(row, 4) = 7;
    }
    const auto y = noisy_targets(x, 2);
    const auto got = fit(x, y, {.minimum_norm = true});
    const auto want = fit(x, y, {.form = Form::careful, .minimum_norm = true});
    EXPECT_TRUE(got.minimum_norm);
    EXPECT_THAT(got.aliased, ElementsAre(3, 4));
    EXPECT_TRUE(all_close(all_terms(got.model), all_terms(want.model), 1e-12)) << scale;
    EXPECT_TRUE(all_close(got.rmse, want.rmse, 1e-9)) << scale;
  }
}

TEST(LeastSquares, CanBeAbandonedThroughPoll) {
  auto x = TestMatrix<double>::random(50'000, 20);
  auto y = noisy_targets(x, 1);
  bool abandon = true;
  Context cpu(Device::cpu(), {.poll = [&] {
                if (abandon) throw std::runtime_error("stop");
              }});
  EXPECT_THROW(fit_least_squares(cpu, x.view(), y.view()), std::runtime_error);
  abandon = false;
  EXPECT_EQ(fit_least_squares(cpu, x.view(), y.view()).model, fit(x, y).model);
}

TEST(SmallSolve, SkipsAColumnAndSolvesInDoubleDouble) {
  // The products of 1, x, 2 x and y, for the worked example.
  std::array<DoubleDouble, 10> products{{{4}, {6}, {14}, {12}, {28}, {56}, {5}, {12}, {24}, {11}}};
  std::array<DoubleDouble, 4> scratch;
  factor_in_order(products.data(), 4, scratch.data(),
                  [](Index, DoubleDouble residual) { return residual.high > 1e-28; });
  back_substitute(&products[6], 3, [&](Index i) { return &products[packed_index(i, 0)]; });
  EXPECT_THAT((std::array{products[6].high, products[7].high, products[8].high, products[9].high}),
              ElementsAre(-0.1, 0.9, 0, 0.7));
}

TEST(LeastSquares, GivesTheSameAnswerInAnyUnits) {
  const auto x = TestMatrix<double>::random(50, 3);
  const auto y = noisy_targets(x, 1);
  const auto want = fit(x, y);
  for (const int exponent : {-1000, -520, -100, 100, 520, 1000}) {
    auto scaled = x;
    for (Index row = 0; row < x.rows(); ++row) scaled(row, 1) = std::ldexp(x(row, 1), exponent);
    auto got = fit(scaled, y);
    got.model.coefficients[1] = std::ldexp(got.model.coefficients[1], exponent);
    EXPECT_TRUE(all_close(got.model.coefficients, want.model.coefficients, 1e-14)) << exponent;
    EXPECT_TRUE(all_close(got.rmse, want.rmse, 1e-13)) << exponent;
  }
}

TEST(LeastSquares, WithholdsAnAnswerThatFloat64CannotHold) {
  for (const double unit : {1e-200, 1e200}) {
    const auto got =
        fit<double>({{unit}, {2 * unit}, {4 * unit}}, {{1 / unit}, {3 / unit}, {4 / unit}});
    EXPECT_EQ(got.status, FitStatus::inaccurate);
    EXPECT_THAT(got.model.coefficients, Each(IsNan()));
  }
}

TEST(LeastSquares, EscalatesOnAnIllConditionedPolynomial) {
  TestMatrix<double> x(21, 8);
  TestMatrix<double> y(21, 1);
  for (Index row = 0; row < 21; ++row) {
    y(row, 0) = 1;
    for (Index j = 0; j < 8; ++j) y(row, 0) += x(row, j) = std::pow(row, j + 1);
  }
  const auto got = fit(x, y);
  EXPECT_EQ(got.form, Form::careful);
  EXPECT_THAT(got.model.coefficients, Each(DoubleNear(1, 1e-14)));
  EXPECT_THAT(got.model.intercepts, Each(DoubleNear(1, 1e-14)));

  const auto forced = fit(x, y, {.form = Form::fast});
  EXPECT_EQ(forced.status, FitStatus::inaccurate);
  EXPECT_THAT(forced.model.coefficients, Each(IsNan()));
}

TEST(LeastSquares, KeepsTheInterceptBesideAnOutlierInAnyRow) {
  for (const Index outlier : {0, 33, 100, 199}) {
    auto x = TestMatrix<double>::random(200, 1);
    x(outlier, 0) = 1e10;
    const auto y = noisy_targets(x, 1);
    const auto want = fit(x, y, {.form = Form::careful});
    EXPECT_TRUE(all_close(fit(x, y).model.intercepts, want.model.intercepts, 1e-10)) << outlier;
  }
}

TEST(LeastSquares, AliasesInColumnOrder) {
  // The second column is the first plus two, and the third is constant.
  const auto got =
      fit<double>({{0, 2, 0.1, 1}, {1, 3, 0.1, 0}, {2, 4, 0.1, 0}, {4, 6, 0.1, 1}, {5, 7, 0.1, 0}},
                  {{4}, {3}, {5}, {12}, {11}});
  EXPECT_EQ(got.status, FitStatus::rank_deficient);
  EXPECT_THAT(got.aliased, ElementsAre(1, 2));
  EXPECT_EQ(got.rank, 3);
  EXPECT_THAT(got.model.coefficients, ElementsAre(DoubleEq(2), 0, 0, DoubleEq(3)));
  EXPECT_THAT(got.model.intercepts, ElementsAre(DoubleEq(1)));
}

template <class T>
void expect_rounded_sum_aliased(Index rows, double offset) {
  auto x = TestMatrix<T>::random(rows, 4);
  for (Index row = 0; row < rows; ++row) {
    x(row, 0) += static_cast<T>(offset);
    x(row, 2) = static_cast<T>(0.3 * x(row, 0) + 1.7 * x(row, 1));
    x(row, 3) = static_cast<T>(0.1);
  }
  EXPECT_THAT(fit(x, noisy_targets(x, 1)).aliased, ElementsAre(2, 3)) << rows << ", " << offset;
}

TEST(LeastSquares, FindsTheRankWhateverTheRowsOffsetOrType) {
  for (const Index rows : {5, 1000, 300'000}) {
    for (const double offset : {0.0, 1e4}) {
      expect_rounded_sum_aliased<double>(rows, offset);
      expect_rounded_sum_aliased<float>(rows, offset);
    }
  }
}

TEST(LeastSquares, KeepsAColumnThatDiffersByMoreThanRounding) {
  auto x = TestMatrix<double>::random(100, 2);
  for (Index row = 0; row < 100; ++row) x(row, 1) = x(row, 0) + 1e-12 * x(row, 1);
  EXPECT_THAT(fit(x, noisy_targets(x, 1)).aliased, IsEmpty());
}

TEST(LeastSquares, HasRankZeroOnZeros) {
  const auto got = fit<double>({{0}, {0}}, {{3}, {4}}, {.intercept = false});
  EXPECT_EQ(got.rank, 0);
  EXPECT_THAT(got.model.coefficients, ElementsAre(0));
  EXPECT_THAT(got.rmse, ElementsAre(DoubleEq(std::sqrt(12.5))));
}

TEST(LeastSquares, LeavesRSquaredUndefinedForAConstantTarget) {
  const auto got = fit<double>({{1}, {2}, {4}}, {{0.1}, {0.1}, {0.1}});
  EXPECT_EQ(got.status, FitStatus::ok);
  EXPECT_THAT(got.r_squared, ElementsAre(IsNan()));
  EXPECT_THAT(got.model.intercepts, ElementsAre(DoubleEq(0.1)));
}

TEST(LeastSquares, DropsRowsWithAMissingValueOnRequest) {
  for (const Form form : {Form::automatic, Form::fast}) {
    const auto got = fit<double>({{1}, {kNaN}, {2}, {3}, {4}}, {{2}, {9}, {kNaN}, {6}, {8}},
                                 {.missing = Missing::drop_row, .form = form});
    EXPECT_EQ(got.rows_used, 3);
    EXPECT_EQ(got.rows_dropped, 2);
    EXPECT_THAT(got.model.coefficients, ElementsAre(DoubleEq(2)));
  }
}

TEST(LeastSquares, GivesTheSameBitsAtAnyThreadCount) {
  auto x = TestMatrix<double>::random(100'003, 13);
  auto y = noisy_targets(x, 2);
  const auto model_with = [&](int threads) {
    Context cpu(Device::cpu(), {.threads = threads});
    return fit_least_squares(cpu, x.view(), y.view()).model;
  };
  EXPECT_EQ(model_with(1), model_with(5));
}

TEST(Predict, AppliesTheModelAndMeasuresItsError) {
  const LinearModel model{
      .features = 2, .targets = 2, .intercepts = {1, -1}, .coefficients = {2, 3, 0, 0.5}};
  TestMatrix<float> x{{1, 2}, {0, -4}};
  TestMatrix<float> out(2, 2, {Layout::column_major});
  Context context;
  predict(context, model, x.view(), out.view());
  EXPECT_THAT(out.values(), ElementsAre(9, 0, -11, -3));
  TestMatrix<float> y{{10, 3}, {-10, 1}};
  EXPECT_THAT(root_mean_squared_error(context, model, x.view(), y.view()),
              ElementsAre(1, DoubleEq(std::sqrt(12.5))));
  TestMatrix<float> weights{{1}, {3}};
  EXPECT_THAT(root_mean_squared_error(context, model, x.view(), y.view(), weights.view()),
              ElementsAre(DoubleEq(1), DoubleEq(std::sqrt(14.25))));
}

}  // namespace
}  // namespace warpfit::testing
