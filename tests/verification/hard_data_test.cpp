// Data that costs digits, on the CPU and on the device. The expected values are from the normal
// equations in 500-bit arithmetic.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsNan;

auto near(double want, double tolerance = 1e-13) {
  return ::testing::DoubleNear(want, tolerance * std::abs(want));
}

// Each column is a function of the row.
template <class... Columns>
TestMatrix<double> table(Index rows, Columns... columns) {
  TestMatrix<double> matrix(rows, sizeof...(columns));
  for (Index row = 0; row < rows; ++row) {
    Index column = 0;
    ((matrix(row, column++) = columns(static_cast<double>(row))), ...);
  }
  return matrix;
}

double wavy_line(double i) { return 0.5 * i + std::sin(i); }

class HardData : public DeviceTest, public ::testing::WithParamInterface<bool> {
 protected:
  Context& chosen() { return GetParam() ? context() : reference(); }

  LeastSquaresFit fit(TestMatrix<double> x, TestMatrix<double> y,
                      const LeastSquaresOptions& options = {}) {
    return fit_least_squares(chosen(), x.view(), y.view(), options);
  }
};

TEST_P(HardData, AnOffsetFeatureBesideAnAliasedOne) {
  for (const double sign : {1, -1}) {
    const auto x =
        table(200, [=](double i) { return sign * (1.7e15 + i); }, [](double) { return 0.1; });
    const auto got = fit(x, table(200, wavy_line));
    EXPECT_THAT(got.aliased, ElementsAre(1));
    EXPECT_THAT(got.model.coefficients, ElementsAre(near(sign * 0.49986057761040089), 0));
    EXPECT_THAT(got.model.intercepts, ElementsAre(near(-849762981937681.5)));
    EXPECT_THAT(got.rmse, ElementsAre(near(0.70618059049220432)));
  }
}

TEST_P(HardData, AFeatureThatVariesOnlyByRoundingOfItsOffset) {
  const auto x = table(200, [](double i) { return 1e15 + std::sin(i); });
  EXPECT_THAT(fit(x, table(200, wavy_line)).aliased, ElementsAre(0));
}

TEST_P(HardData, AnOffsetTargetInTheCarefulForm) {
  const auto got = fit(table(200, [](double i) { return i; }),
                       table(200, [](double i) { return 1e15 + 0.5 * i + std::sin(i); }),
                       {.form = Form::careful});
  EXPECT_THAT(got.model.coefficients, ElementsAre(near(0.49989321608040201)));
  EXPECT_THAT(got.rmse, ElementsAre(near(0.71052953912811963)));
  EXPECT_THAT(got.r_squared, ElementsAre(near(0.99939427045567935)));
}

TEST_P(HardData, AConstantTarget) {
  const auto got = fit(table(200, wavy_line), table(200, [](double) { return 0.1; }));
  EXPECT_THAT(got.model.coefficients, ElementsAre(0));
  EXPECT_THAT(got.model.intercepts, ElementsAre(0.1));
  EXPECT_THAT(got.rmse, ElementsAre(0));
  EXPECT_THAT(got.r_squared, ElementsAre(IsNan()));
}

TEST_P(HardData, HugeValuesInDroppedRows) {
  auto x = table(200, [](double i) { return i; });
  auto y = table(200, [](double i) { return 2 * i + 1; });
  x(5, 0) = y(9, 0) = std::numeric_limits<double>::max();
  y(5, 0) = x(9, 0) = kNaN;
  const auto got = fit(x, y, {.missing = Missing::drop_row});
  EXPECT_THAT(got.model.coefficients, ElementsAre(near(2)));
  EXPECT_THAT(got.model.intercepts, ElementsAre(near(1)));
  EXPECT_EQ(got.rows_dropped, 2);
}

TEST_P(HardData, AnOffsetThatCarriesACoefficientsErrorToTheIntercept) {
  const auto second = [](double i) { return std::sin(i) + 0.006 * std::cos(3 * i); };
  const auto got = fit(table(
                           100, [](double i) { return 1e9 + std::sin(i); }, second),
                       table(100, [&](double i) { return second(i) + 5; }));
  EXPECT_THAT(got.model.intercepts, ElementsAre(near(4.9999964072666483, 1e-12)));
}

TEST_P(HardData, AHugeTargetValueWithItsOwnFeature) {
  auto x = table(200, [](double i) { return std::sin(i); }, [](double) { return 0; });
  auto y = table(200, [](double i) { return 3 + 2 * std::sin(i) + 0.1 * std::cos(3 * i); });
  x(7, 1) = 1;
  for (const double huge : {1e6, 1e12, 1e20, 1e37, 1e300}) {
    SCOPED_TRACE(huge);
    y(7, 0) = huge;
    const auto got = fit(x, y);
    EXPECT_THAT(got.model.intercepts, ElementsAre(near(3.0007789111329238)));
    EXPECT_THAT(got.model.coefficients,
                ElementsAre(near(1.9995078280893182), near(huge - 4.314428758220918)));
    EXPECT_THAT(got.rmse, ElementsAre(near(0.070654558467511716)));
  }
}

TEST_P(HardData, ATargetWithAnOffsetAndAnOutlierWithItsOwnFeature) {
  const auto x = table(200, wavy_line, [](double i) { return i == 7 ? 1 : 0; });
  auto y = table(200, [](double i) { return 1e9 + 0.02 * wavy_line(i) + 0.1 * std::cos(3 * i); });
  const auto want = fit(x, y, {.form = Form::careful});
  for (const double huge : {1e10, 1e13, 1e16, 1e30}) {
    y(7, 0) = huge;
    const auto got = fit(x, y);
    EXPECT_THAT(got.model.coefficients[0], near(want.model.coefficients[0])) << huge;
    EXPECT_THAT(got.rmse[0], near(want.rmse[0])) << huge;
  }
}

TEST_P(HardData, AFeatureJustClearOfTheRankThreshold) {
  // Both are exact, so (a, a + gap * sign) spans what (a, sign) does.
  const auto a = [](double i) { return std::ldexp(std::round(0x1.8p40 * std::sin(i)), -40); };
  const auto sign = [](double i) { return std::cos(3 * i) > 0 ? 1 : -1; };
  for (const Index rows : {100, 300}) {
    const auto y = table(rows, wavy_line);
    const LinearModel want = fit(table(rows, a, sign), y, {.form = Form::careful}).model;
    // A few operations' rounding error, up to about 2^-41 of the spread, counts as no difference.
    EXPECT_THAT(fit(table(rows, a, [&](double i) { return a(i) + 0x1p-45 * sign(i); }), y).aliased,
                ElementsAre(1));
    for (const double gap : {0x1p-40, 0x1p-35}) {
      const auto got = fit(table(rows, a, [&](double i) { return a(i) + gap * sign(i); }), y);
      const double second = want.coefficients[1] / gap;
      EXPECT_THAT(got.model.coefficients,
                  ElementsAre(near(want.coefficients[0] - second), near(second)));
      EXPECT_THAT(got.model.intercepts, ElementsAre(near(want.intercepts[0])));
      EXPECT_GE(got.digits, 13);
    }
  }
}

TEST_P(HardData, ASquareThatItsOffsetAllButAliases) {
  auto x = TestMatrix<double>::random(300, 7);
  const auto y = noisy_targets(x, 1);
  for (Index row = 0; row < x.rows(); ++row) x(row, 0) += 4e6;
  LeastSquaresOptions options{.degrees = {2, 1, 1, 1, 1, 1, 1}};
  const auto got = fit(x, y, options);
  options.form = Form::careful;
  EXPECT_THAT(got.model.coefficient(0, 1), near(fit(x, y, options).model.coefficient(0, 1)));
  EXPECT_EQ(got.status, FitStatus::ok);
}

TEST_P(HardData, AnExactPolynomialFarFromZero) {
  const auto cubic = [](double x) { return ((x + 1) * x + 1) * x + 1; };
  const auto got = fit(table(40, [](double i) { return 100'000 + i; }),
                       table(40, [&](double i) { return cubic(100'000 + i); }), {.degrees = {3}});
  EXPECT_THAT(got.model.coefficients, ElementsAre(near(1), near(1), near(1)));
  EXPECT_THAT(got.model.intercepts, ElementsAre(near(1, 1e-6)));
  EXPECT_THAT(got.rmse, ElementsAre(0));
}

TEST_P(HardData, TinyResidualsBesideAnOffset) {
  const auto got = fit(table(200, [](double i) { return 1e12 + i; }),
                       table(200, [](double i) { return 1.1 * i + 1e-5 * std::sin(i); }));
  EXPECT_THAT(got.rmse, ElementsAre(near(7.0618059051010152e-6, 1e-12)));
}

TEST_P(HardData, ErrorsWhoseSquaresFloat64CannotHold) {
  const std::vector<double> units{1e160, 1, 1e-170, 1e307, 0, 1e-300};
  const Index targets = std::ssize(units);
  const LinearModel model{1, targets, false, std::vector(targets, 0.0), units};
  TestMatrix<double> x{{1}, {2}};
  TestMatrix<double> y(2, targets);
  std::vector<::testing::Matcher<double>> want;
  for (Index target = 0; target < targets; ++target) {
    // The errors are 1 and 7 units.
    y(0, target) = 2 * units[target];
    y(1, target) = 9 * units[target];
    want.push_back(near(5 * units[target]));
  }
  EXPECT_THAT(root_mean_squared_error(chosen(), model, x.view(), y.view()),
              ::testing::ElementsAreArray(want));
}

TEST_P(HardData, ExactFitsWithAZeroInterceptNeedNoCarefulForm) {
  for (const Index features : {1, 10, 100}) {
    const auto x = TestMatrix<double>::random(200, features);
    auto y = noisy_targets(x, 4, {}, 0);
    for (double& value : y.storage()) value -= 5;
    // Of 400 coefficients, one is small enough to need refining for digits of its own.
    EXPECT_EQ(fit(x, y).form, features == 100 ? Form::refined : Form::fast) << features;
  }
}

INSTANTIATE_TEST_SUITE_P(On, HardData, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "device" : "cpu"; });

}  // namespace
}  // namespace warpfit::testing
