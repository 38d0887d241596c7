// The elastic net's duality gap, and cross-validation's default grid of alphas.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "support/fits.hpp"
#include "warpfit/elastic_net.hpp"
#include "warpfit/error.hpp"

namespace warpfit::testing {
namespace {

class Penalized : public ::testing::Test {
 protected:
  static constexpr Index kRowCount = 200;

  // y = slopes' x + noise, for independent normal features with the standard deviations `scales`.
  void generate_data(const std::vector<double>& scales, const std::vector<double>& slopes,
                     double noise) {
    std::mt19937_64 engine(1);
    std::normal_distribution<double> normal;
    x = TestMatrix<double>(kRowCount, std::ssize(scales));
    for (Index row = 0; row < kRowCount; ++row) {
      y(row, 0) = noise * normal(engine);
      for (Index j = 0; j < x.cols(); ++j) {
        x(row, j) = scales[j] * normal(engine);
        y(row, 0) += slopes[j] * x(row, j);
      }
    }
  }

  ElasticNetValidation validate(const ElasticNetOptions& options) {
    return cross_validate_elastic_net(cpu, x.view(), y.view(), options);
  }

  Context cpu{Device::cpu(), {.threads = 1}};
  TestMatrix<double> x{kRowCount, 1};
  TestMatrix<double> y{kRowCount, 1};
};

double compute_lasso_objective(const RidgeFit& fit, double alpha) {
  double objective = fit.rmse[0] * fit.rmse[0] / 2;
  for (const double value : fit.model.coefficients) objective += alpha * std::abs(value);
  return objective;
}

// The objective of any ridge fit is an upper bound on the optimum.
TEST_F(Penalized, TheLassoReachesItsOptimumOnPowersOfYears) {
  for (Index row = 0; row < kRowCount; ++row) {
    x(row, 0) = static_cast<double>(1990 + row % 35);
    y(row, 0) = 1e5 * std::sin(x(row, 0) / 5) + 1e3 * std::cos(static_cast<double>(row * row));
  }
  for (const Index degree : {3, 4, 5}) {
    const LeastSquaresOptions data{.degrees = {degree}};
    const std::vector<double> alphas{100, 1, 1e-6, 1e-12};
    const auto path =
        elastic_net_path(cpu, x.view(), y.view(), {.l1_ratio = 1, .alphas = alphas, .data = data});
    const auto ridges =
        ridge_path(cpu, x.view(), y.view(), std::vector{1.0, 1e-5, 1e-10, 1e-20}, data);
    for (const ElasticNetFit& fit : path) {
      const double alpha = fit.alphas[0];
      SCOPED_TRACE(::testing::Message() << "degree " << degree << ", alpha " << alpha);
      const double objective = compute_lasso_objective(fit, alpha);
      EXPECT_EQ(fit.status, FitStatus::ok);
      EXPECT_LT(fit.duality_gaps[0], 1e-6 * objective);
      for (const RidgeFit& ridge : ridges) {
        EXPECT_LE(objective - fit.duality_gaps[0],
                  compute_lasso_objective(ridge, alpha) * (1 + 1e-9));
      }
    }
  }
}

TEST_F(Penalized, ATinyAlphaOnDuplicateColumnsConvergesToLeastSquares) {
  generate_data({1, 1, 1}, {1, 2, 0}, 1);
  for (Index row = 0; row < kRowCount; ++row) x(row, 2) = x(row, 0);
  const double expected = fit_least_squares(cpu, x.view(), y.view()).rmse[0];
  for (const double alpha : {1e-14, 1e-20, 1e-100}) {
    const ElasticNetFit fit =
        fit_elastic_net(cpu, x.view(), y.view(), {.alpha = alpha, .l1_ratio = 1});
    EXPECT_EQ(fit.status, FitStatus::ok) << alpha;
    EXPECT_NEAR(fit.rmse[0], expected, 1e-12) << alpha;
  }
}

// The second feature has no effect, and its units put the grid far above the first one's entry.
TEST_F(Penalized, ValidationExtendsItsGridToAFeatureInSmallUnits) {
  for (const double l1_ratio : {1.0, 0.5}) {
    for (const double scale : {2e4, 1e12}) {
      generate_data({1, scale}, {5, 0}, 1);
      const ElasticNetValidation extended = validate({.l1_ratio = l1_ratio});
      EXPECT_NEAR(extended.fit.model.coefficients[0], 5, 0.3);
      EXPECT_FALSE(extended.grid_too_short);
      EXPECT_EQ(extended.path.size(), extended.alphas.size());
      EXPECT_EQ(extended.rmse.size(), extended.alphas.size());

      const ElasticNetValidation fixed = validate({.l1_ratio = l1_ratio, .extend_alphas = false});
      EXPECT_EQ(fixed.alphas.size(), 100);
      EXPECT_TRUE(fixed.grid_too_short);
    }
  }
}

TEST_F(Penalized, ValidationExtendsItsGridWhileTheErrorFalls) {
  generate_data({1, 1}, {1, 2}, 1e-8);
  EXPECT_LT(validate({.l1_ratio = 1}).fit.rmse[0], 2e-8);
  const RidgeValidation ridge = cross_validate_ridge(cpu, x.view(), y.view());
  EXPECT_LT(ridge.fit.rmse[0], 2e-8);
  EXPECT_TRUE(std::ranges::is_sorted(ridge.alphas));
}

TEST_F(Penalized, ValidationKeepsAGridThatIsLongEnoughOrGiven) {
  generate_data({1, 10}, {1, 0.2}, 1);
  const ElasticNetValidation fixed = validate({.l1_ratio = 1, .extend_alphas = false});
  EXPECT_FALSE(fixed.grid_too_short);
  generate_data({1, 1}, {1, 2}, 1);
  EXPECT_EQ(validate({.l1_ratio = 1}).alphas.size(), 100);
  EXPECT_EQ(validate({.alphas = {10, 1}}).alphas.size(), 2);
}

TEST_F(Penalized, DefaultAlphasThatUnderflowAreAnError) {
  generate_data({1e-180, 1e-180}, {1, 2}, 1e-181);
  EXPECT_THAT(message_of<InvalidArgument>([&] { validate({.l1_ratio = 1}); }),
              ::testing::HasSubstr("the default alphas underflow"));
  generate_data({1e-140, 1e-140}, {1, 2}, 1e-141);
  EXPECT_NEAR(validate({.l1_ratio = 1}).fit.model.coefficients[1], 2, 0.05);
}

}  // namespace
}  // namespace warpfit::testing
