// Robust fits that pass through a value far larger than the rest.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/test_matrix.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

constexpr Index kRowCount = 201;

class FillValue : public ::testing::TestWithParam<double> {
 protected:
  // The last feature is the dummy of row 0, whose target is `value`.
  void set_fill_value(double value) {
    for (Index row = 0; row < kRowCount; ++row) x(row, 2) = row == 0 ? 1 : 0;
    y(0, 0) = value;
  }

  // A row with its own dummy has a residual of zero, so its value cannot move the other terms.
  template <class Fit>
  void expect_unmoved(Fit fit) {
    set_fill_value(1000);
    const auto expected = fit();
    set_fill_value(GetParam());
    const auto actual = fit();
    EXPECT_EQ(actual.status, FitStatus::ok);
    EXPECT_NEAR(actual.model.intercepts[0], expected.model.intercepts[0], 1e-7);
    for (const Index j : {0, 1}) {
      EXPECT_NEAR(actual.model.coefficients[j], expected.model.coefficients[j], 1e-7);
    }
    const double dummy = expected.model.coefficients[2] + (GetParam() - 1000);
    EXPECT_NEAR(actual.model.coefficients[2] / dummy, 1, 1e-12);
  }

  Context context{Device::cpu()};
  TestMatrix<double> x = TestMatrix<double>::random(kRowCount, 3);
  TestMatrix<double> y = noisy_targets(x, 1);
};

TEST_P(FillValue, LeavesHuberCoefficientsUnmoved) {
  expect_unmoved([&] { return fit_huber(context, x.view(), y.view()); });
}

TEST_P(FillValue, LeavesEachQuantileUnmoved) {
  const double quantiles[] = {0.5, 0.307};
  expect_unmoved([&] { return fit_quantiles(context, x.view(), y.view(), quantiles).back(); });
}

TEST_P(FillValue, LeavesAPenalisedQuantileUnmoved) {
  expect_unmoved([&] { return fit_quantile(context, x.view(), y.view(), {.alpha = 1e-4}); });
}

INSTANTIATE_TEST_SUITE_P(, FillValue, ::testing::Values(1e9, 1e20, 9.96921e36, 1e100));

TEST(DominantRow, OnTheLineKeepsHubersScale) {
  Context context{Device::cpu()};
  auto x = TestMatrix<double>::random(kRowCount, 2);
  auto y = noisy_targets(x, 1);
  x(0, 0) = y(0, 0) = 1e13;
  const HuberFit fit = fit_huber(context, x.view(), y.view());
  std::vector<double> magnitudes;
  magnitudes.reserve(kRowCount);
  for (Index row = 0; row < kRowCount; ++row) {
    magnitudes.push_back(std::abs(y(row, 0) - fit.model.coefficients[0] * x(row, 0) -
                                  fit.model.coefficients[1] * x(row, 1) - fit.model.intercepts[0]));
  }
  std::ranges::sort(magnitudes);
  EXPECT_NEAR(fit.scales[0], magnitudes[kRowCount / 2] / 0.6744897501960817, 1e-8);
  EXPECT_GT(fit.inference.targets[0].std_errors[2], 0);
}

}  // namespace
}  // namespace warpfit::testing
