#include "runtime/backends.hpp"
#include "support/mixed_precision_checks.hpp"
#include "unit/cpu/fixture.hpp"

namespace warpfit::testing {
namespace {

// Float32 sums of 128 rows dominate the error.
constexpr double kMaxFloat32Roundoffs = 16;

class CpuMixedPrecision : public CpuBackendTest {
 protected:
  template <class T>
  void check_passes(Index rows, Index features, Arrangement arrangement, bool weighted) {
    SCOPED_TRACE(::testing::Message()
                 << rows << " x " << features << " of " << sizeof(T) << " bytes, " << arrangement);
    RegressionProblem<T> problem(rows, features, weighted ? 2 : 1, arrangement);
    if (weighted) problem.add_weights();
    expect_passes_match_loops(backend().mixed_precision(), problem, problem.get_host_dataset(),
                              kMaxFloat32Roundoffs);
  }

  template <class T>
  void check_fit(RegressionProblem<T>& problem, bool intercept = true, double alpha = 0) {
    const RidgeFit expected = problem.fit_reference(intercept, alpha);
    expect_certified_fit(
        try_mixed_precision_fit(backend(), problem.get_host_dataset(), intercept, alpha), expected);
  }
};

INSTANTIATE_TEST_SUITE_P(, CpuMixedPrecision, each_instruction_set(), kernels_name);

TEST_P(CpuMixedPrecision, PassesMatchLoopsInEveryLayout) {
  for (const Arrangement arrangement : kArrangements) {
    for (const Index features : {1, 14, 16, 37, 67}) {
      check_passes<float>(303, features, arrangement, features % 2 == 0);
      check_passes<double>(133, features, arrangement, features % 2 == 1);
    }
  }
}

TEST_P(CpuMixedPrecision, PassesCoverSeveralSegmentsAndColumnBlocks) {
  check_passes<float>(40'001, 9, {Layout::row_major}, true);
  check_passes<float>(131, 801, {Layout::row_major}, false);
  check_passes<double>(35, 801, {Layout::column_major}, true);
}

TEST_P(CpuMixedPrecision, FitsHaveThirteenDigits) {
  RegressionProblem<float> plain(3000, 70);
  check_fit(plain);
  check_fit(plain, true, 300);
  RegressionProblem<double> weighted(3000, 9, 2, {Layout::column_major});
  weighted.add_weights();
  check_fit(weighted);
  check_fit(weighted, false);
  check_fit(weighted, true, 1e12);
  weighted.correlate_features(0.99);
  check_fit(weighted, true, 1e-3);
}

TEST_P(CpuMixedPrecision, CoefficientsFarBelowTheNoiseHaveThirteenDigits) {
  for (const double noise : {1e2, 1e3, 1e4}) {
    RegressionProblem<double> problem(20'000, 8, 3, {}, noise);
    set_feature(problem, 0, [](Index row) { return static_cast<double>(row) / 1024; });
    check_fit(problem, true, 0);
  }
}

TEST_P(CpuMixedPrecision, NearlyExactFitNeedsNineDigitsOfRmse) {
  RegressionProblem<double> problem(300, 4, 1, {}, 3e-9);
  EXPECT_FALSE(try_mixed_precision_fit(backend(), problem.get_host_dataset(), true, 0));
}

TEST_P(CpuMixedPrecision, UnitsAndOffsetsCostNoDigits) {
  RegressionProblem<double> problem(2000, 8);
  set_feature(problem, 0, [&](Index row) { return 1e-20 * problem.x(row, 0); });
  set_feature(problem, 1, [&](Index row) { return 1e20 * problem.x(row, 1); });
  set_feature(problem, 2, [&](Index row) { return 1e3 + problem.x(row, 2); });
  const RidgeFit expected = problem.fit_reference(true, 0);
  const auto fit = try_mixed_precision_fit(backend(), problem.get_host_dataset(), true, 0);
  expect_certified_fit(fit, expected);
  for (Index j = 0; fit && j < 8; ++j) {
    EXPECT_NEAR(fit->model.coefficients[j] / expected.model.coefficients[j], 1, 1e-11);
  }
}

TEST_P(CpuMixedPrecision, ExactFitHasResidualsOfRoundingSize) {
  RegressionProblem<double> problem(2000, 20, 1, {}, 0);
  const RidgeFit expected = problem.fit_reference(true, 0);
  const auto fit = try_mixed_precision_fit(backend(), problem.get_host_dataset(), true, 0);
  if (!fit) FAIL() << "the solver fell back";
  EXPECT_TRUE(all_close(all_terms(fit->model), all_terms(expected.model), 1e-13));
  EXPECT_LT(fit->rmse[0], 1e-13);
  EXPECT_EQ(fit->r_squared[0], 1);
}

TEST_P(CpuMixedPrecision, RidgeAcceptsConstantAndDuplicateFeatures) {
  RegressionProblem<float> problem(2000, 8);
  for (Index row = 0; row < 2000; ++row) {
    problem.x(row, 2) = 0.1F;
    problem.x(row, 5) = problem.x(row, 4);
  }
  check_fit(problem, true, 50);
}

TEST_P(CpuMixedPrecision, ResultDoesNotDependOnThreadCount) {
  RegressionProblem<float> problem(20'000, 33);
  expect_same_at_any_thread_count([&](Backend& cpu) {
    const auto fit = try_mixed_precision_fit(cpu, problem.get_host_dataset(), true, 1);
    EXPECT_TRUE(fit);
    return all_terms(fit.value_or(LeastSquaresFit()).model);
  });
}

TEST_P(CpuMixedPrecision, UnsupportedInputIsNotCertified) {
  for (const UnsupportedInput& input : list_unsupported_inputs()) {
    RegressionProblem<double> problem(300, 6);
    input.apply(problem);
    EXPECT_FALSE(try_mixed_precision_fit(backend(), problem.get_host_dataset(), true, 0))
        << input.name;
  }
}

class MixedPrecisionChoice : public ::testing::Test {
 protected:
  void SetUp() override {
    if (cpu::chosen_kernels().lanes == 1) GTEST_SKIP() << "float32 needs vectors to be faster";
    ASSERT_TRUE(should_use_mixed_precision(backend, data, {}));
  }

  Context context{Device::cpu()};
  Backend& backend = Backends::of(context).home();
  RegressionProblem<float> problem{4100, 130};
  Dataset data = problem.get_host_dataset();
};

TEST_F(MixedPrecisionChoice, PublicCallsUseTheSolver) {
  const auto solve = [&](double alpha) {
    return all_terms(
        try_mixed_precision_fit(backend, data, true, alpha).value_or(LeastSquaresFit()).model);
  };
  const LeastSquaresFit fit =
      fit_least_squares(context, data.x, data.y, {.coefficients_only = true});
  EXPECT_EQ(all_terms(fit.model), solve(0));
  const LeastSquaresFit full = fit_least_squares(context, data.x, data.y);
  EXPECT_NE(full.moments, nullptr);
  EXPECT_TRUE(same_answer(fit, full, 1e-10));
  EXPECT_EQ(fit.rank, full.rank);
  EXPECT_NEAR(fit.condition / full.condition, 1, 0.2);
  const RidgeFit ridge = fit_ridge(context, data.x, data.y, {.alpha = 3});
  EXPECT_EQ(all_terms(ridge.model), solve(3));
  EXPECT_EQ(ridge.alphas, std::vector{3.0});
  EXPECT_EQ(ridge.rows_used, 4100);
}

TEST_F(MixedPrecisionChoice, ForcedFormsAndPowersTakeTheExactPath) {
  EXPECT_FALSE(should_use_mixed_precision(backend, data, {.form = Form::fast}));
  const std::vector<Index> degrees(130, 2);
  data.degrees = degrees;
  EXPECT_FALSE(should_use_mixed_precision(backend, data, {}));
}

TEST_F(MixedPrecisionChoice, BadInputGivesTheExactPathsResult) {
  for (Index row = 0; row < data.rows(); ++row) problem.x(row, 7) = problem.x(row, 3);
  expect_exact_path_result(context, data);
  problem.x(4099, 5) = NAN;
  expect_exact_path_result(context, data);
  EXPECT_EQ(
      fit_ridge(context, data.x, data.y, {.data = {.missing = Missing::drop_row}}).rows_dropped, 1);
}

}  // namespace
}  // namespace warpfit::testing
