// Weights, powers, dropped rows, scores and selection in every kernel, against the CPU backend.
#include <cmath>
#include <numeric>

#include "backend/row_passes.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

struct KernelCase {
  GpuKernel kernel;
  Index feature_count;
};

std::ostream& operator<<(std::ostream& out, const KernelCase& test) {
  return out << (test.kernel == GpuKernel::plain ? "fma_" : "") << test.feature_count;
}

class TransformedGram : public DeviceTest, public ::testing::WithParamInterface<KernelCase> {
 protected:
  struct Transform {
    bool is_weighted;
    bool has_powers;
    bool drops_missing;
  };

  template <class T>
  void compare(Index row_count, int layout, Transform transform, Memory memory = Memory::device) {
    const auto arrangement = kArrangements[layout];
    SCOPED_TRACE(::testing::Message()
                 << arrangement << ", weights " << transform.is_weighted << ", powers "
                 << transform.has_powers << ", drops " << transform.drops_missing);
    const Index feature_count = GetParam().feature_count;
    auto x = TestMatrix<T>::random(row_count, feature_count, arrangement);
    auto y = TestMatrix<T>::random(row_count, 1, arrangement, 2);
    auto weights = TestMatrix<T>::random(row_count, 1, arrangement, 3);
    for (Index row = 0; row < row_count; ++row) {
      weights(row, 0) = row % 7 == 3 ? 0 : std::abs(weights(row, 0));
      if (transform.drops_missing && row % 11 == 3) x(row, row % feature_count) = kNaN;
      if (transform.drops_missing && row % 23 == 2) y(row, 0) = weights(row - 1, 0) = kNaN;
    }
    if (transform.is_weighted) x(3, feature_count - 1) = std::numeric_limits<T>::max() / 4;
    std::vector<Index> degrees(transform.has_powers ? feature_count : 0, 1);
    if (transform.has_powers) degrees.back() = 3;
    const auto compute = [&](Backend& backend, InputView features, InputView targets,
                             InputView row_weights) {
      return backend.compute_gram({features, targets,
                                   transform.is_weighted ? row_weights : InputView(), degrees,
                                   transform.drops_missing});
    };

    const ShiftedGram expected = compute(reference_backend(), x.view(), y.view(), weights.view());
    const ShiftedGram actual =
        compute(backend(), Placed(context(), x, memory).view(), Placed(context(), y, memory).view(),
                Placed(context(), weights, memory).view());
    EXPECT_TRUE(std::ranges::equal(actual.shift, expected.shift));
    EXPECT_EQ(actual.weights.positive, expected.weights.positive);
    EXPECT_EQ(actual.weights.missing, expected.weights.missing);
    EXPECT_EQ(actual.weights.largest, expected.weights.largest);
    for (Index i = 0; i < expected.products.order; ++i) {
      for (Index j = 0; j <= i; ++j) {
        ASSERT_NEAR(actual.products(i, j), expected.products(i, j),
                    256 * kEpsilon * std::sqrt(expected.products(i, i) * expected.products(j, j)))
            << i << ", " << j;
      }
    }
  }
};

TEST_P(TransformedGram, MatchesTheCpu) {
  use_options({.gpu_kernel = GetParam().kernel});
  const Index row_count = rows_to_fill_device(std::max<Index>(GetParam().feature_count, 10));
  compare<double>(row_count, 0, {.is_weighted = true});
  compare<float>(row_count, 1, {.drops_missing = true});
  compare<float>(67, 2, {.is_weighted = true, .has_powers = true});
  compare<float>(131, 3, {.is_weighted = true});
  compare<double>(70, 4, {.is_weighted = true, .has_powers = true, .drops_missing = true});
  compare<double>(33, 2, {.is_weighted = true, .drops_missing = true}, Memory::host);
}

TEST_P(TransformedGram, ReportsBadValuesInUnusedRows) {
  use_options({.gpu_kernel = GetParam().kernel});
  auto x = TestMatrix<double>::random(40, GetParam().feature_count);
  auto y = noisy_targets(x, 1);
  auto weights = TestMatrix<double>::random(40, 1);
  for (Index row = 0; row < 40; ++row) weights(row, 0) = row == 37 ? 0 : 1;
  const auto fit = [&](Missing missing) {
    Placed device_weights(context(), weights);
    fit_least_squares(context(), Placed(context(), x).view(), Placed(context(), y).view(),
                      {.missing = missing, .weights = device_weights.view()});
  };
  y(37, 0) = kNaN;
  EXPECT_THROW(fit(Missing::error), NonFiniteValue);
  x(37, 0) = kInfinity;
  EXPECT_THROW(fit(Missing::drop_row), NonFiniteValue);
  weights(5, 0) = -1;
  EXPECT_THROW(fit(Missing::drop_row), NegativeWeight);
}

INSTANTIATE_TEST_SUITE_P(
    , TransformedGram,
    ::testing::Values(KernelCase{GpuKernel::automatic, 1}, KernelCase{GpuKernel::automatic, 4},
                      KernelCase{GpuKernel::automatic, 8}, KernelCase{GpuKernel::automatic, 13},
                      KernelCase{GpuKernel::automatic, 21}, KernelCase{GpuKernel::automatic, 27},
                      KernelCase{GpuKernel::automatic, 32}, KernelCase{GpuKernel::automatic, 44},
                      KernelCase{GpuKernel::automatic, 54}, KernelCase{GpuKernel::automatic, 58},
                      KernelCase{GpuKernel::automatic, 131}, KernelCase{GpuKernel::automatic, 203},
                      KernelCase{GpuKernel::plain, 5}, KernelCase{GpuKernel::plain, 90}),
    ::testing::PrintToStringParamName());

class FusedScores : public DeviceTest, public ::testing::WithParamInterface<Index> {};

TEST_P(FusedScores, MatchTheCpu) {
  const Index feature_count = GetParam();
  const Index row_count = rows_to_fill_device(40) / 2;
  const auto arrangement = kArrangements[feature_count % 5];
  auto x = TestMatrix<double>::random(row_count, feature_count, arrangement);
  auto y = noisy_targets(x, 1, arrangement);
  y(17, 0) = kNaN;
  std::vector<Index> degrees(feature_count, 1);
  degrees.front() = 2;
  const LeastSquaresFit fit = fit_least_squares(reference(), x.view(), y.view(),
                                                {.missing = Missing::drop_row, .degrees = degrees});
  // One cluster spans several warps, and the others have a few rows each.
  std::vector<std::int64_t> clusters(row_count);
  for (Index row = 0; row < row_count; ++row) clusters[row] = row % 2 == 0 ? 0 : row / 8 + 1;

  Placed device_x(context(), x);
  Placed device_y(context(), y);
  for (const InferenceOptions& options :
       {InferenceOptions{.covariance = Covariance::hc2},
        InferenceOptions{.covariance = Covariance::cluster, .clusters = clusters},
        InferenceOptions{.covariance = Covariance::hac, .lags = feature_count % 2 == 0 ? 3 : 70}}) {
    const Inference actual = infer(context(), fit, device_x.view(), device_y.view(), options);
    const Inference expected = infer(reference(), fit, x.view(), y.view(), options);
    EXPECT_TRUE(all_close(actual.targets[0].std_errors, expected.targets[0].std_errors, 1e-11))
        << covariance_name(options.covariance);
  }
}

INSTANTIATE_TEST_SUITE_P(Features, FusedScores, ::testing::Values(1, 10, 21, 28, 32, 45, 53, 54));

using ExtremeWeights = DeviceTest;

TEST_F(ExtremeWeights, KeepTheirScores) {
  auto x = TestMatrix<double>::random(100, 2);
  auto y = noisy_targets(x, 1);
  auto weights = TestMatrix<double>::random(100, 1);
  for (Index row = 0; row < 100; ++row) weights(row, 0) = row == 0 ? 1e200 : 1;
  x(0, 0) = x(0, 1) = y(0, 0) = 0;
  const LeastSquaresFit fit = fit_least_squares(reference(), x.view(), y.view(),
                                                {.intercept = false, .weights = weights.view()});
  Placed device_weights(context(), weights);
  const Inference actual =
      infer(context(), fit, Placed(context(), x).view(), Placed(context(), y).view(),
            {.covariance = Covariance::hc0, .rows = {device_weights.view()}});
  const Inference expected = infer(reference(), fit, x.view(), y.view(),
                                   {.covariance = Covariance::hc0, .rows = {weights.view()}});
  EXPECT_TRUE(all_close(actual.targets[0].std_errors, expected.targets[0].std_errors, 1e-11));
}

class ResidualSelection : public DeviceTest {
 protected:
  OrderStatistic select(std::vector<double> residuals, std::vector<double> weights, double fraction,
                        bool absolute = false) {
    const Index row_count = std::ssize(residuals);
    RowPasses& passes = backend().row_passes();
    const OutputView table =
        passes.reserve_table(row_count, static_cast<Index>(WorkspaceColumn::a));
    const SolverWorkspace workspace{{static_cast<double*>(table.data), table.stride}, row_count};
    const auto upload = [&](std::vector<double>& values, WorkspaceColumn column) {
      backend().copy(MatrixView<double>::column(values.data(), row_count),
                     MatrixView<double>::column(workspace[column], row_count, table.memory));
    };
    upload(residuals, WorkspaceColumn::r);
    upload(weights, WorkspaceColumn::w);
    const auto total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.0L));
    return passes.select_residual(workspace, {fraction * total, total, absolute});
  }
};

TEST_F(ResidualSelection, FindsValueWeightAndSuccessor) {
  const std::vector<double> residuals{1e300, -2, 0, -0.0, 1, 1 + kEpsilon * 2, -1e-300, 1};
  const std::vector<double> weights{1, 2, 1, 1, 0.5, 1, 1, 0.5};
  const auto expect = [&](double fraction, bool absolute, OrderStatistic expected) {
    const OrderStatistic actual = select(residuals, weights, fraction, absolute);
    EXPECT_EQ(actual.value, expected.value) << fraction;
    EXPECT_DOUBLE_EQ(actual.weight, expected.weight) << fraction;
    EXPECT_EQ(actual.next, expected.next) << fraction;
  };
  expect(0.01, false, {-2, 2, -1e-300});
  expect(0.5, false, {0, 5, 1});
  expect(0.7, false, {1, 6, 1 + kEpsilon * 2});
  expect(0.99, false, {1e300, 8, 1e300});
  expect(0.7, true, {2, 7, 1e300});
}

TEST_F(ResidualSelection, SplitsEqualWeightsExactlyInHalf) {
  const Index row_count = rows_to_fill_device(5) / 2 * 2;
  std::vector<double> residuals = TestMatrix<double>::random(row_count, 1).values();
  const OrderStatistic actual =
      select(residuals, std::vector(row_count, 0.1), 0.5 - 0.1 / static_cast<double>(row_count));
  std::ranges::sort(residuals);
  EXPECT_EQ(actual.value, residuals[row_count / 2 - 1]);
  EXPECT_EQ(actual.next, residuals[row_count / 2]);
  EXPECT_NEAR(actual.weight / static_cast<double>(row_count), 0.05, 1e-13);
}

}  // namespace
}  // namespace warpfit::testing
