#include <gtest/gtest.h>

#include <algorithm>

#include "expected.hpp"

namespace warpfit::testing {
namespace {

Numbers numbers_of(const RidgeFit& fit) {
  return joined({fit.model.intercepts, fit.model.coefficients});
}

struct Ridge : ::testing::Test, Sample {
  RidgeFit fit(const RidgeOptions& options) {
    return fit_ridge(context, x.view(), y.view(), options);
  }

  // The rows whose label is `fold`.
  Accumulator accumulate(const std::vector<Index>& labels, Index fold) {
    TestMatrix<double> kept = weights;
    for (Index row = 0; row < kRows; ++row) kept(row, 0) *= labels[row] == fold ? 1 : 0;
    Accumulator rows({.target_names = {"a", "b"}});
    rows.add(context, x.view(), y.view(), kept.view());
    return rows;
  }

  LeastSquaresOptions weighted{.weights = weights.view()};
  Numbers alphas{0.01, 3, 500};
};

TEST_F(Ridge, MatchesScikitLearn) {
  const auto matches = [&](const RidgeFit& got, const char* name) {
    return all_close(numbers_of(got), expected(std::string("ridge.") + name), 1e-12);
  };
  EXPECT_TRUE(matches(fit({.alpha = 3}), "plain"));
  const RidgeFit got = fit({.alpha = 3, .data = weighted});
  EXPECT_TRUE(matches(got, "weighted"));
  EXPECT_NEAR((got.r_squared[0] + got.r_squared[1]) / 2, expected("ridge.r_squared")[0], 1e-13);
  EXPECT_TRUE(matches(fit({.target_alphas = {0, 500}, .data = weighted}), "each_target"));
  EXPECT_TRUE(matches(fit({.alpha = 3, .data = {.intercept = false, .weights = weights.view()}}),
                      "no_intercept"));
  EXPECT_TRUE(matches(ridge_path(context, x.view(), y.view(), alphas, weighted)[1], "weighted"));

  const Accumulator all = accumulate(std::vector<Index>(kRows), 0);
  EXPECT_TRUE(matches(fit_ridge(context, all, {.alpha = 3}), "weighted"));
  EXPECT_EQ(ridge_path(context, all, alphas)[2].model.target_names, all.options().target_names);
  for (Index row = 2; row < kRows; ++row) weights(row, 0) = 0;
  EXPECT_TRUE(matches(fit({.alpha = 3, .data = weighted}), "two_rows"));
}

TEST_F(Ridge, TwinsShareTheirCoefficientHoweverSmallAlphaIs) {
  for (Index row = 0; row < kRows; ++row) x(row, 2) = x(row, 0);
  const Numbers least = numbers_of(fit({.alpha = 0}));
  EXPECT_NEAR(least[2], least[4], 1e-14);
  for (const double alpha : {1e-6, 1e-13, 1e-18}) {
    const RidgeFit got = fit({.alpha = alpha});
    EXPECT_EQ(got.status, FitStatus::ok);
    EXPECT_NEAR(got.model.coefficient(0, 0), got.model.coefficient(0, 2), 1e-11) << alpha;
    EXPECT_TRUE(all_close(numbers_of(got), least, 1e-11 + alpha)) << alpha;
  }
  const RidgeFit lost = fit({.alpha = 1e-40});
  EXPECT_EQ(lost.status, FitStatus::rank_deficient);
  EXPECT_NEAR(lost.model.coefficient(0, 0), 2 * least[2], 1e-12);
}

// In huge units a term escapes the penalty. In tiny ones it is too weak to move any other, and its
// coefficient is its product with their residual, over alpha.
TEST_F(Ridge, WildUnitsCostNoDigits) {
  for (Index row = 0; row < kRows; ++row) {
    x(row, 0) *= 0x1p800;
    x(row, 1) = 5;
    x(row, 2) *= 0x1p-800;
  }
  const RidgeFit got = fit({.alpha = 4});
  const auto first = MatrixView<double>::row_major(&x(0, 0), kRows, 1, 3);
  const LeastSquaresFit plain = fit_least_squares(context, first, y.view());
  const Numbers residuals = diagnose(context, plain, first, y.view()).residuals;
  double product = 0;
  for (Index row = 0; row < kRows; ++row) product += residuals[row] * x(row, 2);
  const LinearModel& model = got.model;
  EXPECT_TRUE(each_close(
      {model.intercepts[0], model.coefficients[0], model.coefficients[1], model.coefficients[2],
       got.rmse[0]},
      {plain.model.intercepts[0], plain.model.coefficients[0], 0, product / 4, plain.rmse[0]},
      1e-12));
}

TEST_F(Ridge, AnOutlierCostsTheInterceptNoDigits) {
  x(0, 0) = y(0, 0) = y(0, 1) = 1e15;
  EXPECT_TRUE(each_close(fit({.alpha = 1e-15}).model.intercepts,
                         fit_least_squares(context, x.view(), y.view()).model.intercepts, 1e-12));
}

TEST_F(Ridge, CrossValidationMatchesScikitLearn) {
  const RidgeValidation got = cross_validate_ridge(
      context, x.view(), y.view(), {alphas, {.count = 3, .shuffle = false}, weighted});
  const Numbers& want = expected("ridge.held_out");
  EXPECT_TRUE(each_close(got.rmse, want, 1e-12));
  EXPECT_EQ(got.best, std::ranges::min_element(want) - want.begin());
  EXPECT_EQ(got.fit.alphas, Numbers(2, alphas[got.best]));
  EXPECT_TRUE(all_close(numbers_of(got.path[1]), expected("ridge.weighted"), 1e-12));
}

TEST_F(Ridge, RandomFoldsAreThoseThatAssignFoldsGives) {
  const Folds folds{.count = 3, .seed = 9};
  const std::vector<Index> labels = assign_folds(kRows, folds);
  EXPECT_EQ(std::ranges::count(labels, 0), 14);
  EXPECT_EQ(std::ranges::count(labels, 2), 13);
  EXPECT_NE(labels, assign_folds(kRows, {.count = 3}));
  const std::vector<Accumulator> parts{accumulate(labels, 0), accumulate(labels, 1),
                                       accumulate(labels, 2), accumulate(labels, 3),
                                       Accumulator({.target_names = {"a", "b"}})};
  const RidgeValidation want = cross_validate_ridge(context, parts);
  const RidgeValidation got =
      cross_validate_ridge(context, x.view(), y.view(), {.folds = folds, .data = weighted});
  EXPECT_EQ(got.alphas, want.alphas);
  EXPECT_TRUE(each_close(got.rmse, want.rmse, 1e-12));
  // The default grid runs from least squares to nothing.
  ASSERT_EQ(got.path.size(), 50U);
  EXPECT_NEAR(got.path.front().r_squared[1], expected("weighted.measures")[1], 1e-8);
  EXPECT_LT(got.path.back().r_squared[1], 0.01);
}

TEST_F(Ridge, AWidePathThatThreadsShareEqualsItsSingleFits) {
  auto wide = TestMatrix<double>::random(200, 70);
  auto targets = TestMatrix<double>::random(200, 2, {}, 5);
  const Numbers grid{0, 1e-3, 1e-2, 0.1, 1, 2, 3, 5, 10, 100, 1e3, 1e4};
  Context threads(Device::cpu(), {.threads = 2});
  const std::vector<RidgeFit> path = ridge_path(threads, wide.view(), targets.view(), grid);
  ASSERT_EQ(path.size(), grid.size());
  for (std::size_t i = 0; i < path.size(); ++i) {
    const RidgeFit single = fit_ridge(threads, wide.view(), targets.view(), {.alpha = grid[i]});
    EXPECT_EQ(numbers_of(path[i]), numbers_of(single)) << grid[i];
    EXPECT_EQ(path[i].rmse, single.rmse);
  }
}

TEST_F(Ridge, RejectsBadArguments) {
  EXPECT_THROW(fit({.alpha = -1}), InvalidArgument);
  EXPECT_THROW(fit({.alpha = kNaN}), InvalidArgument);
  EXPECT_THROW(fit({.target_alphas = {1, 2, 3}}), InvalidArgument);
  EXPECT_THROW(fit_ridge(context, Accumulator()), InvalidArgument);
  EXPECT_THROW(cross_validate_ridge(context, {}), InvalidArgument);
  const auto refusal = [&](Folds folds) {
    return message_of<InvalidArgument>([&] {
      cross_validate_ridge(context, x.view(), y.view(), {.folds = folds, .data = weighted});
    });
  };
  EXPECT_TRUE(refusal({.count = 1}).starts_with("there are 1 folds"));
  EXPECT_TRUE(refusal({.count = 41}).starts_with("there are 41 folds for 40 rows"));
  for (Index row = 0; row < 20; ++row) weights(row, 0) = 0;
  EXPECT_TRUE(refusal({.count = 2, .shuffle = false}).ends_with("at least 2 folds, and has 1"));
  x(33, 1) = kInfinity;
  EXPECT_NE(refusal({}).find("row 33"), std::string::npos) << refusal({});
}

}  // namespace
}  // namespace warpfit::testing
