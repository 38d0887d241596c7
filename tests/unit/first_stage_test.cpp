// First-stage tests of two-stage least squares, against least-squares fits that define them.
#include <gmock/gmock.h>

#include <cmath>

#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

// Columns: instruments 0 and 2, endogenous terms 1 and 3, an exogenous term 4, and instrument 5.
class FirstStageTest : public ::testing::TestWithParam<Covariance> {
 protected:
  static constexpr Index kRowCount = 600;

  FirstStageTest() {
    for (Index row = 0; row < kRowCount; ++row) {
      const double index = x_(row, 0) + x_(row, 2) / 2 + x_(row, 4);
      x_(row, 1) += index;
      x_(row, 3) = 1000 * (x_(row, 3) + index);
      ids_[row] = row % 40;
    }
  }

  InferenceOptions get_covariance_options() const {
    InferenceOptions options{.covariance = GetParam()};
    if (GetParam() == Covariance::cluster) options.clusters = ids_;
    if (GetParam() == Covariance::hac)
      options = {.covariance = Covariance::hac, .lags = 2, .times = ids_};
    return options;
  }

  TestMatrix<double> select_columns(const std::vector<Index>& columns) const {
    TestMatrix<double> selected(kRowCount, std::ssize(columns));
    for (Index row = 0; row < kRowCount; ++row) {
      for (Index j = 0; j < selected.cols(); ++j) selected(row, j) = x_(row, columns[j]);
    }
    return selected;
  }

  // The Wald statistic of the instruments, in the regression of `target` on them and column 4.
  double compute_wald(TestMatrix<double> target) {
    auto regressors = select_columns({4, 0, 2, 5});
    const LeastSquaresFit fit = fit_least_squares(cpu_, regressors.view(), target.view());
    const Inference inference =
        infer(cpu_, fit, regressors.view(), target.view(), get_covariance_options());
    std::vector<double> covariance = covariance_matrix(fit.model, inference);
    std::vector<double> b = inference.targets[0].coefficients;
    double wald = 0;
    for (Index i = 2; i < 5; ++i) {
      wald += b[i] * b[i] / covariance[i * 6];
      for (Index j = i + 1; j < 5; ++j) {
        const double factor = covariance[j * 5 + i] / covariance[i * 6];
        b[j] -= factor * b[i];
        for (Index k = i + 1; k < 5; ++k) covariance[j * 5 + k] -= factor * covariance[i * 5 + k];
      }
    }
    return wald;
  }

  Context cpu_{Device::cpu()};
  TestMatrix<double> x_ = TestMatrix<double>::random(kRowCount, 6);
  TestMatrix<double> y_ = noisy_targets(x_, 1);
  std::vector<std::int64_t> ids_ = std::vector<std::int64_t>(kRowCount);
};

TEST_P(FirstStageTest, UsesTheChosenCovariance) {
  auto x = select_columns({0, 1, 2, 4, 5});
  const TwoStageFit fit =
      fit_two_stage(cpu_, x.view(), y_.view(), {{1}, {0, 2, 4}, get_covariance_options()});
  EXPECT_NEAR(3 * fit.first_stages.at(0).f_statistic / compute_wald(select_columns({1})), 1, 1e-9);
  EXPECT_FALSE(fit.first_stages.at(0).weak());
}

TEST_P(FirstStageTest, ConditionsOnTheOtherEndogenousTerm) {
  auto others = select_columns({0, 3, 2, 4, 5});
  auto term = select_columns({1});
  const double slope =
      fit_two_stage(cpu_, others.view(), term.view(), {{1}, {0, 2, 4}}).model.coefficients[0];
  for (Index row = 0; row < kRowCount; ++row) term(row, 0) -= slope * x_(row, 3);

  const TwoStageFit fit =
      fit_two_stage(cpu_, x_.view(), y_.view(), {{1, 3}, {0, 2, 5}, get_covariance_options()});
  EXPECT_NEAR(2 * fit.first_stages.at(0).f_statistic / compute_wald(term), 1, 1e-9);
  // The instruments move both terms alike, so they identify neither.
  EXPECT_TRUE(fit.first_stages.at(0).weak());
  EXPECT_TRUE(fit.first_stages.at(1).weak());
}

INSTANTIATE_TEST_SUITE_P(TwoStage, FirstStageTest,
                         ::testing::Values(Covariance::classical, Covariance::hc1,
                                           Covariance::cluster, Covariance::hac),
                         [](const auto& test) { return std::string(covariance_name(test.param)); });

}  // namespace
}  // namespace warpfit::testing
