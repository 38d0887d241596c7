// What the data can and cannot estimate: aliased terms, and variances that are only rounding.
#include <gmock/gmock.h>

#include <cmath>

#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

class Estimability : public ::testing::Test {
 protected:
  static constexpr Index kRowCount = 300;

  // Columns: a, b, c, a + 2 b to float32's precision, a full set of three dummies, and zeros.
  static TestMatrix<double> make_aliased_features() {
    auto x = TestMatrix<double>::random(kRowCount, 8);
    for (Index row = 0; row < kRowCount; ++row) {
      x(row, 3) = static_cast<float>(x(row, 0) + 2 * x(row, 1));
      for (Index level = 0; level < 3; ++level) x(row, 4 + level) = row % 3 == level ? 1 : 0;
      x(row, 7) = 0;
    }
    return x;
  }

  std::vector<double> predict_ends(LinearModel model, const Inference& inference,
                                   TestMatrix<double> rows, const IntervalOptions& options = {}) {
    model.uncertainty = inference.uncertainty;
    TestMatrix<double> out(rows.rows(), 3);
    predict_interval(cpu_, deserialize_model(serialize(model)), rows.view(), out.view(), options);
    return out.values();
  }

  Context cpu_{Device::cpu()};
};

TEST_F(Estimability, NamesTheTermsThatExplainAnAliasedOne) {
  auto x = make_aliased_features();
  auto y = noisy_targets(x, 1);
  for (const Form form : {Form::automatic, Form::careful}) {
    const LeastSquaresFit fit = fit_least_squares(cpu_, x.view(), y.view(), {.form = form});
    const Inference inference = infer(fit);
    ASSERT_THAT(inference.dependencies,
                ElementsAre(LinearDependency{3, false, {0, 1}}, LinearDependency{6, true, {4, 5}},
                            LinearDependency{7, false, {}}));
    EXPECT_EQ(format_dependency(fit.model, inference.dependencies[1]),
              "a linear combination of the intercept, 'x5' and 'x6'");
    EXPECT_THAT(to_text(summarize(fit, inference)), HasSubstr("'x8' is zero in every row"));
  }
}

TEST_F(Estimability, KeepsEstimableStandardErrorsUnderTheMinimumNorm) {
  auto x = make_aliased_features();
  auto y = noisy_targets(x, 1);
  for (const Covariance covariance : {Covariance::classical, Covariance::hc3}) {
    const auto compute_std_errors = [&](bool minimum_norm) {
      const LeastSquaresFit fit =
          fit_least_squares(cpu_, x.view(), y.view(), {.minimum_norm = minimum_norm});
      return infer(cpu_, fit, x.view(), y.view(), {.covariance = covariance}).targets[0].std_errors;
    };
    std::vector<double> actual = compute_std_errors(true);
    EXPECT_NEAR(actual[3] / compute_std_errors(false)[3], 1, 1e-6);
    actual.erase(actual.begin() + 3);
    EXPECT_THAT(actual, Each(IsNan()));
  }
}

TEST_F(Estimability, GivesNoIntervalToARowThatViolatesADependency) {
  auto x = make_aliased_features();
  auto y = noisy_targets(x, 1);
  for (const bool minimum_norm : {false, true}) {
    const LeastSquaresFit fit =
        fit_least_squares(cpu_, x.view(), y.view(), {.minimum_norm = minimum_norm});
    const Inference inference = infer(fit);
    EXPECT_THAT(predict_ends(fit.model, inference, x), Each(::testing::Not(IsNan())));
    const std::vector<double> ends = predict_ends(fit.model, inference,
                                                  {{100, 200, 3, 500, 0, 1, 0, 0},
                                                   {1, 2, 3, 5.01, 0, 1, 0, 0},
                                                   {1, 2, 3, 5, 0, 0, 0, 0},
                                                   {1, 2, 3, 5, 0, 1, 0, 50}});
    EXPECT_LT(ends[1], ends[2]);
    for (Index row = 1; row < 4; ++row) {
      EXPECT_TRUE(std::isfinite(ends[3 * row])) << row;
      EXPECT_THAT((std::vector{ends[3 * row + 1], ends[3 * row + 2]}), Each(IsNan())) << row;
    }
  }
}

TEST_F(Estimability, LeavesAClusterVarianceOfZeroUndefined) {
  // The residuals sum to zero in each cluster, so every cluster's score is zero.
  for (const Index cluster_count : {2, 6}) {
    TestMatrix<double> x(kRowCount, cluster_count - 1);
    std::vector<std::int64_t> clusters(kRowCount);
    for (Index row = 0; row < kRowCount; ++row) {
      clusters[row] = row % cluster_count;
      for (Index j = 0; j < x.cols(); ++j) x(row, j) = clusters[row] == j ? 1 : 0;
    }
    auto y = noisy_targets(x, 1, {}, 1e-3);
    const LeastSquaresFit fit = fit_least_squares(cpu_, x.view(), y.view());
    const Inference inference = infer(cpu_, fit, x.view(), y.view(),
                                      {.covariance = Covariance::cluster, .clusters = clusters});
    EXPECT_THAT(inference.targets[0].std_errors, Each(IsNan()));
    EXPECT_THAT(inference.targets[0].p_values, Each(IsNan()));
    EXPECT_THAT(inference.targets[0].f_statistic, IsNan());
    EXPECT_THAT(predict_ends(fit.model, inference, x)[1], IsNan());
  }
}

TEST_F(Estimability, LeavesOnlyTheZeroVarianceUndefined) {
  // Clusters 0 and 1 have a dummy each, and the others share the slope's column.
  auto x = TestMatrix<double>::random(kRowCount, 3);
  std::vector<std::int64_t> clusters(kRowCount);
  for (Index row = 0; row < kRowCount; ++row) {
    clusters[row] = row % 10;
    if (clusters[row] < 2) x(row, 0) = 0;
    x(row, 1) = clusters[row] < 2 ? 1 : 0;
    x(row, 2) = clusters[row] == 1 ? 1 : 0;
  }
  auto y = noisy_targets(x, 1);
  const LeastSquaresFit fit = fit_least_squares(cpu_, x.view(), y.view());
  const auto positive = ::testing::Gt(0.01);
  EXPECT_THAT(infer(cpu_, fit, x.view(), y.view(),
                    {.covariance = Covariance::cluster, .clusters = clusters})
                  .targets[0]
                  .std_errors,
              ElementsAre(positive, positive, positive, IsNan()));
}

TEST_F(Estimability, ScalesAPredictionIntervalByTheRowsWeight) {
  auto x = TestMatrix<double>::random(kRowCount, 1);
  auto y = noisy_targets(x, 1);
  // In units of the weighted RMSE.
  const auto predict_half_width = [&](double training_weight, std::optional<InputView> row_weight) {
    TestMatrix<double> weights(kRowCount, 1);
    for (Index row = 0; row < kRowCount; ++row)
      weights(row, 0) = training_weight * (row % 2 == 0 ? 0.5 : 1.5);
    const LeastSquaresFit fit =
        fit_least_squares(cpu_, x.view(), y.view(), {.weights = weights.view()});
    const std::vector<double> ends =
        predict_ends(fit.model, infer(fit), {{x(0, 0)}},
                     {.interval = Interval::prediction, .weights = row_weight});
    return (ends[2] - ends[0]) / fit.rmse[0];
  };
  const double expected = predict_half_width(1, {});
  EXPECT_NEAR(expected, 1.97, 0.02);
  EXPECT_NEAR(predict_half_width(1000, {}), expected, 1e-12);
  TestMatrix<double> weight{{1000}};
  EXPECT_NEAR(predict_half_width(1000, weight.view()), expected, 1e-12);
  weight(0, 0) = 250;
  EXPECT_NEAR(predict_half_width(1000, weight.view()), 2 * expected, 0.03);
  weight(0, 0) = -1;
  EXPECT_THROW(predict_half_width(1, weight.view()), NegativeWeight);
}

}  // namespace
}  // namespace warpfit::testing
