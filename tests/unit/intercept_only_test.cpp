// Fits of an x with no columns.
#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

class InterceptOnly : public ::testing::Test {
 protected:
  static auto near(double expected) { return DoubleNear(expected, 1e-9); }

  Context cpu_{Device::cpu()};
  TestMatrix<double> y_{{1}, {2}, {4}, {6}, {12}};
  InputView x_{.rows = 5};
};

TEST_F(InterceptOnly, GivesTheMeanAndItsStandardError) {
  LeastSquaresFit fit = fit_least_squares(cpu_, x_, y_.view());
  EXPECT_THAT(fit.model.intercepts, ElementsAre(near(5)));
  const Inference inference = infer(cpu_, fit, x_, y_.view(), {.covariance = Covariance::hc1});
  EXPECT_THAT(inference.targets[0].std_errors, ElementsAre(near(std::sqrt(76.0 / 20))));
  fit.model.uncertainty = inference.uncertainty;
  TestMatrix<double> out(5, 1);
  predict(cpu_, deserialize_model(serialize(fit.model)), x_, out.view());
  EXPECT_THAT(out.values(), ::testing::Each(near(5)));
  EXPECT_THROW(fit_least_squares(cpu_, x_, y_.view(), {.intercept = false}), InvalidArgument);
}

TEST_F(InterceptOnly, WorksInEveryLinearEstimator) {
  EXPECT_THAT(fit_quantile(cpu_, x_, y_.view()).model.intercepts, ElementsAre(near(4)));
  EXPECT_THAT(fit_huber(cpu_, x_, y_.view(), {.threshold = 100}).model.intercepts,
              ElementsAre(near(5)));
  EXPECT_THAT(fit_ridge(cpu_, x_, y_.view()).model.intercepts, ElementsAre(near(5)));
  EXPECT_THAT(fit_elastic_net(cpu_, x_, y_.view()).model.intercepts, ElementsAre(near(5)));
  EXPECT_THAT(cross_validate_ridge(cpu_, x_, y_.view(), {}).fit.model.intercepts,
              ElementsAre(near(5)));
  EXPECT_THAT(cross_validate_elastic_net(cpu_, x_, y_.view(), {}).fit.model.intercepts,
              ElementsAre(near(5)));
  const Groups groups = Groups::from_offsets(cpu_, std::array<Index, 3>{0, 2, 5});
  EXPECT_THAT(fit_groups(cpu_, x_, y_.view(), groups).coefficients.to_host(cpu_),
              ElementsAre(near(1.5), near(22.0 / 3)));
}

}  // namespace
}  // namespace warpfit::testing
