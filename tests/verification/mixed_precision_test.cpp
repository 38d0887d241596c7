#include "support/mixed_precision_checks.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

// Each of two factors has up to one unit roundoff, and the sums add less.
constexpr double kMaxFloat16Roundoffs = 2.5;

class MixedPrecision : public CudaTest {
 protected:
  template <class T>
  void check_passes(Index rows, Index features, Arrangement arrangement, bool weighted,
                    std::optional<double> max_gram_roundoffs = kMaxFloat16Roundoffs) {
    SCOPED_TRACE(::testing::Message()
                 << rows << " x " << features << " of " << sizeof(T) << " bytes, " << arrangement);
    RegressionProblem<T> problem(rows, features, weighted ? 2 : 1, arrangement);
    if (weighted) problem.add_weights();
    expect_passes_match_loops(backend().mixed_precision(), problem, problem.upload(context()),
                              max_gram_roundoffs);
  }

  template <class T>
  void check_fit(RegressionProblem<T>& problem, bool intercept = true, double alpha = 0) {
    const RidgeFit expected = problem.fit_reference(intercept, alpha);
    expect_certified_fit(
        try_mixed_precision_fit(backend(), problem.upload(context()), intercept, alpha), expected);
  }
};

TEST_F(MixedPrecision, PassesMatchLoopsInEveryLayout) {
  for (const Arrangement arrangement : kArrangements) {
    for (const Index features : {1, 6, 37}) {
      check_passes<float>(rows_to_fill_device(47), features, arrangement, features == 6);
      check_passes<double>(203, features, arrangement, features != 6);
    }
  }
}

TEST_F(MixedPrecision, GramMatrixCoversSeveralBlockColumns) {
  check_passes<float>(rows_to_fill_device(400), 401, {Layout::row_major}, false);
  check_passes<double>(rows_to_fill_device(400), 401, {Layout::column_major}, false);
}

TEST_F(MixedPrecision, GradientCoversInputWiderThanOneTile) {
  for (const Index features : {1024, 2048, 2051}) {
    for (const Layout layout : {Layout::row_major, Layout::column_major}) {
      check_passes<float>(rows_to_fill_device(features), features, {layout}, true, std::nullopt);
      check_passes<double>(21, features, {layout}, false, std::nullopt);
    }
  }
}

TEST_F(MixedPrecision, PassesAccumulateTilesAndHostChunks) {
  use_options({.device_memory_limit = 256 << 10});
  Context owner(device_under_test());
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    RegressionProblem<float> problem(3001, 13, 1, {layout});
    problem.add_weights();
    for (const Dataset& data : {problem.get_host_dataset(), problem.upload(owner)}) {
      expect_passes_match_loops(backend().mixed_precision(), problem, data, kMaxFloat16Roundoffs);
    }
  }
}

TEST_F(MixedPrecision, FitsHaveThirteenDigits) {
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    RegressionProblem<float> plain(rows_to_fill_device(40), 40, 1, {layout});
    check_fit(plain);
    check_fit(plain, true, 300);
    RegressionProblem<double> weighted(rows_to_fill_device(40), 9, 2, {layout});
    weighted.add_weights();
    check_fit(weighted);
    check_fit(weighted, true, 1e8);
    check_fit(weighted, false, 5);
  }
}

TEST_F(MixedPrecision, CorrelatedFeaturesConverge) {
  RegressionProblem<double> problem(rows_to_fill_device(20), 20);
  problem.correlate_features(0.8);
  check_fit(problem);
}

TEST_F(MixedPrecision, SolvesOnCusolverAndRepeatsBits) {
  use_options({.gpu_kernel = GpuKernel::cublas});
  RegressionProblem<float> problem(rows_to_fill_device(20), 20);
  check_fit(problem);
  const Dataset data = problem.upload(context());
  const auto direct = try_mixed_precision_fit(backend(), data, true, 2);
  const RidgeFit fit = fit_ridge(context(), data.x, data.y, {.alpha = 2});
  EXPECT_EQ(all_terms(fit.model), all_terms(direct.value_or(LeastSquaresFit()).model));
  EXPECT_EQ(fit.device, device_under_test());
}

TEST_F(MixedPrecision, UnsupportedInputGivesTheExactPathsResult) {
  use_options({.gpu_kernel = GpuKernel::cublas});
  std::vector<UnsupportedInput> inputs = list_unsupported_inputs();
  inputs.push_back({"float16 overflow", [](RegressionProblem<double>& p) { p.x(299, 2) = 1e7; }});
  for (const UnsupportedInput& input : inputs) {
    SCOPED_TRACE(input.name);
    RegressionProblem<double> problem(300, 6);
    input.apply(problem);
    const Dataset data = problem.upload(context());
    EXPECT_FALSE(try_mixed_precision_fit(backend(), data, true, 0));
    expect_exact_path_result(context(), data);
  }
}

}  // namespace
}  // namespace warpfit::testing
