// Each optimum is held to its own conditions, by plain loops. tests/python has the peers' values.
#include <gmock/gmock.h>

#include <numeric>

#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;
using Numbers = std::vector<double>;
using Columns = std::vector<Index>;

// Correlated columns, noise with heavy tails, and uneven weights.
struct Problem {
  Problem(Index rows, Index columns, unsigned seed)
      : x(TestMatrix<double>::random(rows, columns, {}, seed)),
        w(TestMatrix<double>::random(rows, 1, {}, seed + 1000)),
        y(noisy_targets(x, 1)) {
    std::mt19937_64 engine(seed);
    for (Index row = 0; row < rows; ++row) {
      for (Index j = 1; j < columns; ++j) x(row, j) += 2 * x(row, j - 1) / static_cast<double>(j);
      y(row, 0) += std::cauchy_distribution<double>()(engine);
      w(row, 0) = 0.1 + std::abs(w(row, 0));
    }
  }
  explicit Problem(unsigned seed) : Problem(15 + seed * 37 % 700, 1 + seed % 6, seed) {}

  LeastSquaresOptions data(bool intercept = true) {
    return {.intercept = intercept, .weights = w.view()};
  }
  double weight() const {
    const Numbers all = w.values();
    return std::reduce(all.begin(), all.end());
  }
  // Column -1 is the intercept's.
  double term(Index row, Index j) const { return j < 0 ? 1 : x(row, j); }

  Numbers residuals(const LinearModel& model) const {
    Numbers all;
    for (Index row = 0; row < x.rows(); ++row) {
      long double rest = y(row, 0) - model.intercepts[0];
      for (Index j = 0; j < model.features; ++j) rest -= model.coefficients[j] * x(row, j);
      all.push_back(static_cast<double>(rest));
    }
    return all;
  }

  // The weighted mean of the scores times a column.
  double pull(const Numbers& scores, Index j) const {
    double sum = 0;
    for (Index row = 0; row < x.rows(); ++row) sum += w(row, 0) * scores[row] * term(row, j);
    return sum / weight();
  }

  TestMatrix<double> x;
  TestMatrix<double> w;
  TestMatrix<double> y;
};

class Estimators : public ::testing::Test {
 protected:
  // The optimum is a vertex: as many residuals and coefficients are zero as there are unknowns, and
  // their subgradients, which must balance the others', lie within their ranges.
  void expect_optimal(const Problem& problem, const QuantileFit& fit, double alpha) {
    const double t = fit.quantile;
    const Index first = fit.model.has_intercept ? -1 : 0;
    const Index unknowns = problem.x.cols() - first;
    Numbers scores = problem.residuals(fit.model);
    Numbers columns;  // Of each free subgradient, scaled to run from -1 to 1.
    double objective = 0;
    for (Index row = 0; row < problem.x.rows(); ++row) {
      const double share = problem.w(row, 0) / problem.weight();
      const double r = scores[row];
      const bool on_fit = std::abs(r) < 1e-8;
      objective += share * std::max(t * r, (t - 1) * r);
      scores[row] = on_fit ? t - 0.5 : r > 0 ? t : t - 1;
      for (Index j = first; on_fit && j < problem.x.cols(); ++j) {
        columns.push_back(share / 2 * problem.term(row, j));
      }
    }
    Numbers imbalance;
    for (Index j = first; j < problem.x.cols(); ++j) {
      const double b = j < 0 ? 0 : fit.model.coefficients[j];
      objective += alpha * std::abs(b);
      imbalance.push_back(problem.pull(scores, j) - (b == 0 ? 0 : std::copysign(alpha, b)));
      for (Index k = first; j >= 0 && b == 0 && k < problem.x.cols(); ++k) {
        columns.push_back(k == j ? alpha : 0);
      }
    }
    ASSERT_EQ(fit.status, FitStatus::ok);
    ASSERT_EQ(std::ssize(columns), unknowns * unknowns);
    const LeastSquaresFit free = fit_least_squares(
        context, MatrixView<double>::column_major(columns.data(), unknowns, unknowns),
        MatrixView<double>::column(imbalance.data(), unknowns), {.intercept = false});
    EXPECT_EQ(free.rank, unknowns);
    for (const double value : free.model.coefficients) EXPECT_LE(std::abs(value), 1 + 1e-9);
    EXPECT_NEAR(fit.objectives[0], objective, 1e-11 * objective);
    EXPECT_THAT(fit.duality_gaps[0] / objective, ::testing::DoubleNear(0.5e-9, 0.5e-9));
  }

  // The median's model, and Huber's.
  std::vector<EstimatorFit> robust_fits(TestMatrix<double>& x, TestMatrix<double>& y,
                                        const LeastSquaresOptions& data = {}) {
    return {fit_quantile(context, x.view(), y.view(), {.data = data}),
            fit_huber(context, x.view(), y.view(), {.data = data})};
  }

  // Those, the lasso's, and that of two stages, with the last column as the first's instrument.
  std::vector<LinearModel> all_models(TestMatrix<double>& x, TestMatrix<double>& y,
                                      const LeastSquaresOptions& data = {}) {
    const std::vector<EstimatorFit> robust = robust_fits(x, y, data);
    return {robust[0].model, robust[1].model,
            fit_elastic_net(context, x.view(), y.view(), {.alpha = 0.1, .data = data}).model,
            fit_two_stage(context, x.view(), y.view(), {{0}, {x.cols() - 1}, {}, data}).model};
  }

  Context context{Device::cpu()};
};

TEST_F(Estimators, QuantilesReachTheLinearProgramsOptimum) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem(seed);
    const double alpha = seed % 3 == 0 ? 0.01 * seed : 0;
    const Numbers quantiles{0.5, 0.01, 0.8};
    for (const QuantileFit& fit :
         fit_quantiles(context, problem.x.view(), problem.y.view(), quantiles,
                       {.alpha = alpha, .data = problem.data(seed % 4 != 1)})) {
      expect_optimal(problem, fit, alpha);
    }
  }
}

TEST_F(Estimators, HuberSatisfiesEstimatingEquations) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem(seed);
    const double threshold = 1 + 0.1 * seed;
    const HuberFit fit = fit_huber(context, problem.x.view(), problem.y.view(),
                                   {.threshold = threshold, .data = problem.data(seed % 4 != 1)});
    ASSERT_EQ(fit.status, FitStatus::ok);
    Numbers scores, within, beyond;
    for (const double r : problem.residuals(fit.model)) {
      const double size = r / fit.scales[0];
      scores.push_back(std::clamp(size, -threshold, threshold));
      within.push_back(std::abs(size) < 0.6744897 ? 1 : 0);
      beyond.push_back(std::abs(size) > 0.6744898 ? 1 : 0);
    }
    EXPECT_LE(problem.pull(within, -1), 0.5);
    EXPECT_LE(problem.pull(beyond, -1), 0.5);
    for (Index j = fit.model.has_intercept ? -1 : 0; j < problem.x.cols(); ++j) {
      EXPECT_NEAR(problem.pull(scores, j), 0, 1e-8);
    }
  }
}

// With nearly a third of the rows far out on one side, plain reweighting takes thousands of steps.
TEST_F(Estimators, HuberConvergesNearItsBreakdown) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    auto x = TestMatrix<double>::random(200, 1, {}, seed);
    auto y = noisy_targets(x, 1);
    for (Index row = 0; row < 60 + seed % 5; ++row) y(row, 0) = 1e15;
    EXPECT_EQ(fit_huber(context, x.view(), y.view()).status, FitStatus::ok) << seed;
  }
}

TEST_F(Estimators, EachNetOfAPathHasAZeroSubgradient) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    // The first two have more terms than rows.
    Problem problem = seed < 2 ? Problem(40, 150, seed) : Problem(seed);
    const double ratio = 1 - 0.25 * (seed % 5);
    const std::vector<ElasticNetFit> path =
        elastic_net_path(context, problem.x.view(), problem.y.view(),
                         {.l1_ratio = ratio, .data = problem.data(seed % 4 != 1)});
    ASSERT_EQ(path.size(), 100U);
    for (std::size_t k = 0; k < path.size(); k += 9) {
      const ElasticNetFit& fit = path[k];
      ASSERT_EQ(fit.status, FitStatus::ok);
      const Numbers residuals = problem.residuals(fit.model);
      EXPECT_NEAR(fit.model.has_intercept ? problem.pull(residuals, -1) : 0, 0, 1e-10);
      for (Index j = 0; j < problem.x.cols(); ++j) {
        const double b = fit.model.coefficients[j];
        const double l1 = fit.alphas[0] * ratio;
        const double pull = problem.pull(residuals, j) - fit.alphas[0] * (1 - ratio) * b;
        EXPECT_NEAR(pull, b == 0 ? std::clamp(pull, -l1, l1) : std::copysign(l1, b), 1e-9);
        EXPECT_TRUE(k > 0 || ratio == 0 || b == 0) << "the first alpha zeroes every term";
      }
    }
  }
}

// Each cycle lets in more terms than there are rows, and all but a few must leave again.
TEST_F(Estimators, ALassoOfFewRowsTakesFewCycles) {
  Problem problem(60, 400, 1);
  const ElasticNetFit fit =
      fit_elastic_net(context, problem.x.view(), problem.y.view(), {.alpha = 1e-3, .l1_ratio = 1});
  EXPECT_EQ(fit.status, FitStatus::ok);
  EXPECT_LT(fit.iterations[0], 50);
  EXPECT_GT(std::ranges::count(fit.model.coefficients, 0.0), 400 - 60);
}

// Float64 correlations alone would leave these coefficients two digits.
TEST_F(Estimators, ALassoOfNearlyCollinearTermsKeepsItsDigits) {
  Problem problem(200, 1, 2);
  for (Index row = 0; row < 200; ++row) problem.x(row, 0) = 1 + static_cast<double>(row) / 200;
  const InputView x = problem.x.view();
  const InputView y = problem.y.view();
  const LeastSquaresOptions powers{.degrees = {6}};
  const ElasticNetFit fit =
      fit_elastic_net(context, x, y, {.alpha = 1e-22, .l1_ratio = 1, .data = powers});
  EXPECT_EQ(fit.status, FitStatus::ok);
  EXPECT_TRUE(all_close(all_terms(fit.model),
                        all_terms(fit_least_squares(context, x, y, powers).model), 1e-8));
}

TEST_F(Estimators, TwoStagesLeaveResidualsThatThePredictedTermsCannotExplain) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem(50 + 40 * seed, 6, seed);
    const LeastSquaresOptions data = problem.data(seed % 4 != 1);
    const TwoStageFit fit =
        fit_two_stage(context, problem.x.view(), problem.y.view(), {{1, 2}, {3, 4, 5}, {}, data});
    ASSERT_EQ(fit.features, (Columns{0, 1, 2}));
    const Numbers residuals = problem.residuals(fit.model);
    EXPECT_NEAR(problem.pull(residuals, data.intercept ? -1 : 0), 0, 1e-9);
    TestMatrix<double> known(problem.x.rows(), 4), confounded(problem.x.rows(), 2);
    for (Index row = 0; row < known.rows(); ++row) {
      for (Index j = 0; j < 4; ++j) known(row, j) = problem.x(row, j == 0 ? 0 : j + 2);
      for (Index j = 0; j < 2; ++j) confounded(row, j) = problem.x(row, j + 1);
    }
    const LinearModel first =
        fit_least_squares(context, known.view(), confounded.view(), data).model;
    predict(context, first, known.view(), confounded.view());
    for (Index row = 0; row < known.rows(); ++row) {
      for (Index j = 0; j < 2; ++j) problem.x(row, j + 1) = confounded(row, j);
    }
    for (Index j = 0; j < 3; ++j) EXPECT_NEAR(problem.pull(residuals, j), 0, 1e-9);
  }
}

TEST_F(Estimators, AliasedColumnsDroppedRowsAndOtherTargetsLeaveTwoStageErrorsAlone) {
  Problem problem(60, 4, 3);
  std::vector<std::int64_t> ids(61);
  TestMatrix<double> x(61, 7), y(61, 2);
  for (Index row = 0; row < 60; ++row) {
    ids[row] = row % 9;
    const Index sources[] = {0, 0, 2, 1, 1, 2, 3};
    for (Index j = 0; j < 7; ++j) x(row, j) = problem.x(row, sources[j]);
    y(row, 0) = 1e6 * problem.w(row, 0);
    y(row, 1) = problem.y(row, 0);
  }
  const TargetInference want =
      fit_two_stage(context, problem.x.view(), problem.y.view(),
                    {{1}, {2, 3}, {Covariance::cluster, 0.95, std::span(ids).first(60)}})
          .inference.targets[0];
  const TwoStageFit fit = fit_two_stage(
      context, x.view(), y.view(),
      {{3, 4}, {2, 5, 6}, {Covariance::cluster, 0.95, ids}, {.missing = Missing::drop_row}});
  EXPECT_EQ(fit.aliased, (Columns{1, 3}));
  EXPECT_EQ(fit.instruments, 2);
  EXPECT_EQ(fit.first_stages.size(), 1U);
  const Numbers& t = fit.inference.targets[1].t_values;
  EXPECT_TRUE(all_close({t[0], t[1], t[3]}, want.t_values, 1e-10));
}

TEST_F(Estimators, AWeightIsACountOfCopies) {
  Problem problem(60, 3, 1);
  problem.w = counting_weights<double>(60);
  auto x = take_rows(problem.x, repeated_rows(problem.w));
  auto y = take_rows(problem.y, repeated_rows(problem.w));
  const std::vector<LinearModel> want = all_models(x, y);
  const std::vector<LinearModel> got = all_models(problem.x, problem.y, problem.data());
  for (std::size_t k = 0; k < want.size(); ++k) {
    EXPECT_TRUE(all_close(all_terms(got[k]), all_terms(want[k]), 1e-9)) << k;
    EXPECT_EQ(deserialize_model(serialize(got[k])), got[k]);
  }
}

TEST_F(Estimators, DroppedRowsThreadsAndOtherTargetsChangeNothing) {
  Problem problem(9000, 3, 2);
  const std::vector<LinearModel> want = all_models(problem.x, problem.y);
  context = Context(Device::cpu(), {.threads = 3});
  EXPECT_EQ(all_models(problem.x, problem.y), want);

  TestMatrix<double> x(9002, 3), y(9002, 2);
  for (Index row = 0; row < 9000; ++row) {
    for (Index j = 0; j < 3; ++j) x(row + 1, j) = problem.x(row, j);
    y(row + 1, 0) = problem.w(row, 0);
    y(row + 1, 1) = problem.y(row, 0);
  }
  const std::vector<LinearModel> got = all_models(x, y, {.missing = Missing::drop_row});
  for (std::size_t k = 0; k < want.size(); ++k) {
    const Numbers second(got[k].coefficients.begin() + got[k].features, got[k].coefficients.end());
    EXPECT_TRUE(all_close(second, want[k].coefficients, 1e-9)) << k;
  }
}

TEST_F(Estimators, HowFarOutAnOutlierLiesDoesNotMatter) {
  Problem problem(101, 3, 3);
  const auto fits_with = [&](double outlier) {
    // Rows 16 and 50 decide a sweep's shift.
    for (const Index row : {0, 16, 50, 77}) problem.y(row, 0) = row == 0 ? -outlier : outlier;
    return robust_fits(problem.x, problem.y);
  };
  const std::vector<EstimatorFit> want = fits_with(1e4);
  for (const double outlier : {1e9, 1e15, 1e30, 1e100}) {
    const std::vector<EstimatorFit> got = fits_with(outlier);
    for (std::size_t k = 0; k < want.size(); ++k) {
      SCOPED_TRACE(::testing::Message() << "fit " << k << " with " << outlier);
      EXPECT_EQ(got[k].status, FitStatus::ok);
      EXPECT_TRUE(all_close(all_terms(got[k].model), all_terms(want[k].model), 1e-9));
      EXPECT_TRUE(all_close(got[k].inference.targets[0].std_errors,
                            want[k].inference.targets[0].std_errors, 1e-8));
    }
  }
}

TEST_F(Estimators, UnitsAndOffsetsCostNoDigits) {
  Problem problem(80, 2, 4);
  for (double& value : problem.x.storage()) value = std::round(value * 64);
  const std::vector<EstimatorFit> want = robust_fits(problem.x, problem.y);
  for (Index row = 0; row < 80; ++row) {
    problem.x(row, 0) = std::ldexp(problem.x(row, 0), -400);
    problem.x(row, 1) += 1e12;
    problem.y(row, 0) = std::ldexp(problem.y(row, 0), 300);
  }
  const std::vector<EstimatorFit> got = robust_fits(problem.x, problem.y);
  for (std::size_t k = 0; k < want.size(); ++k) {
    const Numbers& b = got[k].model.coefficients;
    EXPECT_TRUE(all_close({std::ldexp(b[0], -700), std::ldexp(b[1], -300)},
                          want[k].model.coefficients, 1e-9));
    EXPECT_NEAR(got[k].inference.targets[0].t_values[2], want[k].inference.targets[0].t_values[2],
                1e-7);
  }
}

TEST_F(Estimators, ExactFitsAreFoundAndHaveNoErrors) {
  auto x = TestMatrix<double>::random(50, 2);
  TestMatrix<double> y(50, 1);
  for (const double size : {0.0, 1.0}) {
    for (const double outlier : {0.0, 100.0}) {
      for (Index row = 0; row < 50; ++row) {
        y(row, 0) = size * (1 + 2 * x(row, 0) - 3 * x(row, 1)) + (row % 10 == 0 ? outlier : 0);
      }
      for (const EstimatorFit& fit : robust_fits(x, y)) {
        SCOPED_TRACE(::testing::Message() << size << " with outliers of " << outlier);
        EXPECT_EQ(fit.status, FitStatus::ok);
        EXPECT_THAT(all_terms(fit.model), ::testing::Pointwise(::testing::DoubleNear(1e-10),
                                                               {size, 2 * size, -3 * size}));
        EXPECT_TRUE(std::isnan(fit.inference.targets[0].std_errors[1]));
      }
    }
  }
}

TEST_F(Estimators, TiesGiveOneOfTheOptima) {
  TestMatrix<double> x{{0}, {0}, {0}, {0}, {1}, {1}, {1}, {1}, {1}};
  TestMatrix<double> y{{1}, {2}, {4}, {9}, {5}, {5}, {5}, {5}, {7}};
  const QuantileFit fit = fit_quantile(context, x.view(), y.view());
  EXPECT_EQ(fit.status, FitStatus::ok);
  EXPECT_NEAR(fit.objectives[0], 6.0 / 9, 1e-12);
  EXPECT_NEAR(fit.model.intercepts[0], 3, 1);
  EXPECT_NEAR(fit.model.intercepts[0] + fit.model.coefficients[0], 5, 1e-11);
}

TEST_F(Estimators, ACollinearColumnIsAliasedOrSharesThePenalty) {
  Problem problem(70, 2, 5);
  TestMatrix<double> x(70, 4);
  for (Index row = 0; row < 70; ++row) {
    x(row, 0) = x(row, 1) = problem.x(row, 0);
    x(row, 2) = 7;
    x(row, 3) = problem.x(row, 1);
  }
  const std::vector<EstimatorFit> want = robust_fits(problem.x, problem.y);
  const std::vector<EstimatorFit> got = robust_fits(x, problem.y);
  const auto joined = [](const LinearModel& model) {
    const Numbers& b = model.coefficients;
    EXPECT_EQ(b[2], 0);
    return Numbers{model.intercepts[0], b[0] + b[1], b[3]};
  };
  for (std::size_t k = 0; k < want.size(); ++k) {
    EXPECT_EQ(got[k].status, FitStatus::rank_deficient);
    EXPECT_EQ(got[k].aliased, (Columns{1, 2}));
    EXPECT_TRUE(all_close(joined(got[k].model), all_terms(want[k].model), 1e-9));
  }
  const InputView y = problem.y.view();
  const ElasticNetOptions lasso{.alpha = 0.01, .l1_ratio = 1};
  EXPECT_TRUE(all_close(joined(fit_elastic_net(context, x.view(), y, lasso).model),
                        all_terms(fit_elastic_net(context, problem.x.view(), y, lasso).model),
                        1e-9));
  const QuantileOptions median{.alpha = 0.01};
  EXPECT_TRUE(all_close(joined(fit_quantile(context, x.view(), y, median).model),
                        all_terms(fit_quantile(context, problem.x.view(), y, median).model), 1e-9));
}

TEST_F(Estimators, ModelsKeepAnAccumulatorsSourceColumns) {
  const std::vector<SourceColumn> columns{{"day", SourceColumn::Kind::date},
                                          {"shop", SourceColumn::Kind::text, {"a", "b", "c"}},
                                          {"rain"}};
  Problem problem(30, 4, 6);
  Accumulator rows({.source_columns = columns});
  rows.add(context, problem.x.view(), problem.y.view());
  EXPECT_EQ(fit_elastic_net(context, rows).model.source_columns, columns);
  EXPECT_EQ(fit_two_stage(context, rows, {{0}, {1, 2}}).model.source_columns,
            (std::vector{columns[0], columns[2]}));
  // With one level as an instrument, the text column no longer describes the features.
  EXPECT_TRUE(fit_two_stage(context, rows, {{0}, {1}}).model.source_columns.empty());
}

TEST_F(Estimators, AccumulatorsGiveTheSameNetAndStages) {
  Problem problem(90, 4, 6);
  const InputView x = problem.x.view();
  const InputView y = problem.y.view();
  const Accumulator rows = accumulate(context, problem.x, problem.y, 25);
  EXPECT_TRUE(all_close(all_terms(fit_elastic_net(context, rows).model),
                        all_terms(fit_elastic_net(context, x, y).model), 1e-10));
  const TwoStageOptions roles{{1}, {0, 3}};
  EXPECT_TRUE(all_close(fit_two_stage(context, rows, roles).inference.targets[0].t_values,
                        fit_two_stage(context, x, y, roles).inference.targets[0].t_values, 1e-10));
  std::vector<Accumulator> folds(3);
  for (Index k = 0; k < 3; ++k) {
    folds[k].add(context, some_rows(problem.x, 30 * k, 30), some_rows(problem.y, 30 * k, 30));
  }
  EXPECT_TRUE(all_close(cross_validate_elastic_net(context, folds).rmse,
                        cross_validate_elastic_net(context, x, y, {.folds = {3, false}}).rmse,
                        1e-10));
}

TEST_F(Estimators, AFitThatIsCutShortSaysSoAndItsGapIsABound) {
  Problem problem(40, 30, 7);
  Problem wide(20, 100, 7);
  const InputView x = problem.x.view();
  const InputView y = problem.y.view();
  const double optimum = fit_quantile(context, x, y).objectives[0];
  for (const Index steps : {1, 3, 5}) {
    const QuantileFit early = fit_quantile(context, x, y, {.max_iterations = steps});
    EXPECT_EQ(early.status, FitStatus::not_converged);
    EXPECT_EQ(early.iterations[0], steps);
    EXPECT_LE(early.objectives[0] - early.duality_gaps[0], optimum);
  }
  EXPECT_EQ(fit_huber(context, x, y, {.max_iterations = 1}).status, FitStatus::not_converged);
  const ElasticNetOptions brief{.alpha = 1e-3, .max_iterations = 1};
  EXPECT_EQ(fit_elastic_net(context, wide.x.view(), wide.y.view(), brief).status,
            FitStatus::not_converged);
  EXPECT_EQ(cross_validate_elastic_net(context, x, y, brief).fit.status, FitStatus::not_converged);
}

TEST_F(Estimators, BadArgumentsAreNamed) {
  Problem problem(20, 4, 8);
  for (Index row = 0; row < 20; ++row) problem.x(row, 3) = 2 * problem.x(row, 2);
  const InputView x = problem.x.view();
  const InputView y = problem.y.view();
  const auto refuses = [&](auto fit, const char* words) {
    EXPECT_THAT(message_of<InvalidArgument>(fit), HasSubstr(words));
  };
  for (const double quantile : {0.0, 1.0, -0.5, kNaN}) {
    refuses([&] { fit_quantile(context, x, y, {quantile}); }, "quantile is");
  }
  refuses([&] { fit_quantile(context, x, y, {.alpha = -1}); }, "alpha");
  refuses([&] { fit_huber(context, x, y, {.threshold = 0}); }, "threshold is 0");
  refuses([&] { fit_huber(context, x, y, {.max_iterations = 0}); }, "max_iterations is 0");
  refuses([&] { fit_elastic_net(context, x, y, {.alpha = -1}); }, "alpha");
  refuses([&] { fit_elastic_net(context, x, y, {.l1_ratio = 1.5}); }, "l1_ratio is 1.5");
  refuses([&] { fit_elastic_net(context, Accumulator()); }, "no row");
  refuses([&] { cross_validate_elastic_net(context, x, y, {.folds = {21}}); },
          "21 folds for 20 rows");
  const std::pair<TwoStageOptions, const char*> stages[] = {
      {{{}, {1}}, "endogenous is empty"},    {{{0}, {4}}, "holds 4"},
      {{{0}, {0}}, "more than once"},        {{{0}, {}}, "too few instruments"},
      {{{0}, {3}}, "too few instruments"},   {{{0, 1}, {2, 3}}, "too few instruments"},
      {{{0}, {1}, {Covariance::hc3}}, "hc3"}};
  for (const auto& entry : stages) {
    refuses([&] { fit_two_stage(context, x, y, entry.first); }, entry.second);
  }
}

}  // namespace
}  // namespace warpfit::testing
