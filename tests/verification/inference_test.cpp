// Second passes, intervals and ridge on the device, against the CPU.
#include "fixture.hpp"

namespace warpfit::testing {
namespace {

using SecondPasses = DeviceTest;

// Everything that reads rows, as lists of numbers.
template <class T>
std::vector<std::vector<double>> study(Context& context, const LeastSquaresFit& fit,
                                       TestMatrix<T>& host_x, TestMatrix<T>& host_y,
                                       TestMatrix<T>& host_weights, Arrangement arrangement,
                                       Memory memory) {
  Placed<T> placed_x(context, host_x, memory);
  Placed<T> placed_y(context, host_y, memory);
  Placed<T> placed_weights(context, host_weights, memory);
  const InputView x = placed_x.view();
  const InputView y = placed_y.view();
  const InputView weights = placed_weights.view();
  std::vector<std::int64_t> ids(x.rows);
  std::vector<Index> order(x.rows);
  for (Index row = 0; row < x.rows; ++row) {
    ids[row] = row % 3 == 0 ? -1 : row % 29;
    order[row] = x.rows - 1 - row;
  }

  std::vector<std::vector<double>> results;
  LinearModel model = fit.model;
  for (InferenceOptions options :
       {InferenceOptions{.covariance = Covariance::hc3},
        InferenceOptions{.covariance = Covariance::cluster, .clusters = ids},
        InferenceOptions{.covariance = Covariance::hac, .lags = 4, .rows = {.order = order}}}) {
    options.rows.weights = weights;
    const Inference inference = infer(context, fit, x, y, options);
    results.push_back(inference.targets.back().t_values);
    model.uncertainty = inference.uncertainty;
  }
  const Diagnostics diagnostics = diagnose(context, fit, x, y, {weights});
  results.insert(results.end(),
                 {diagnostics.residuals, diagnostics.leverage, diagnostics.durbin_watson});

  TestMatrix<T> host_out(x.rows, 3 * y.cols, arrangement);
  Placed<T> out(context, host_out, memory);
  predict_interval(context, model, x, out.view(), {Interval::prediction});
  out.fetch();
  results.push_back(host_out.values());
  return results;
}

template <class T>
void expect_same_study(Context& context, Context& reference, Index rows, Index features,
                       Index targets, Arrangement arrangement, Memory memory, bool hard) {
  SCOPED_TRACE(::testing::Message() << arrangement << " in memory " << static_cast<int>(memory));
  auto x = TestMatrix<T>::random(rows, features, arrangement);
  auto y = noisy_targets(x, targets, arrangement);
  auto weights = TestMatrix<T>::random(rows, 1, arrangement, 5);
  for (Index row = 0; row < rows; ++row) weights(row, 0) = std::abs(weights(row, 0));
  LeastSquaresOptions options{.weights = weights.view()};
  if (hard) {
    for (Index row = 0; row < rows; ++row) x(row, 0) += 200;
    weights(7, 0) = 0;
    options.degrees.assign(features, 1);
    options.degrees[0] = sizeof(T) == 4 ? 2 : 3;
  }
  const LeastSquaresFit fit = fit_least_squares(reference, x.view(), y.view(), options);
  const auto want = study(reference, fit, x, y, weights, arrangement, Memory::host);
  const auto got = study(context, fit, x, y, weights, arrangement, memory);
  for (std::size_t i = 0; i < want.size(); ++i) {
    const bool rounded = sizeof(T) == 4 && i + 1 == want.size();
    EXPECT_TRUE(all_close(got[i], want[i], rounded ? 2e-7 : 1e-10)) << "result " << i;
  }
}

TEST_F(SecondPasses, AgreeInEveryArrangement) {
  bool hard = false;
  for (const Arrangement arrangement : kArrangements) {
    expect_same_study<double>(context(), reference(), 70, 2, 2, arrangement, Memory::device, hard);
    hard = !hard;
    expect_same_study<float>(context(), reference(), 70, 3, 1, arrangement, Memory::device, hard);
    expect_same_study<double>(context(), reference(), 70, 1, 1, arrangement, Memory::host, hard);
  }
}

TEST_F(SecondPasses, AgreeOverSeveralBandsOfTheRoot) {
  expect_same_study<double>(context(), reference(), 270, 17, 1, {}, Memory::device, false);
}

TEST_F(SecondPasses, AgreeInManyBlocksUnderAMemoryLimit) {
  use_options({.device_memory_limit = 64 << 10});
  expect_same_study<double>(context(), reference(), 400, 2, 1, {}, Memory::device, false);
  expect_same_study<float>(context(), reference(), 400, 2, 1, {}, Memory::host, true);
}

TEST_F(SecondPasses, RepeatBitForBit) {
  const Index rows = rows_to_fill_device(2) / 8;
  auto x = TestMatrix<double>::random(rows, 2);
  auto y = noisy_targets(x, 1);
  const LeastSquaresFit fit = fit_least_squares(reference(), x.view(), y.view());
  const auto errors = [&] {
    return infer(context(), fit, x.view(), y.view(), {.covariance = Covariance::hac, .lags = 2})
        .targets[0]
        .std_errors;
  };
  EXPECT_EQ(errors(), errors());
}

TEST_F(SecondPasses, RidgeValidationAgrees) {
  auto x = TestMatrix<double>::random(150, 3, {Layout::column_pointers});
  auto y = noisy_targets(x, 2);
  use_options({.gpu_kernel = GpuKernel::cublas});
  for (const bool shuffle : {false, true}) {
    const RidgeValidationOptions options{{0.1, 50}, {.count = 3, .shuffle = shuffle}};
    const RidgeValidation want = cross_validate_ridge(reference(), x.view(), y.view(), options);
    for (const Memory memory : {Memory::host, Memory::device}) {
      const RidgeValidation got =
          cross_validate_ridge(context(), Placed(context(), x, memory).view(),
                               Placed(context(), y, memory).view(), options);
      EXPECT_EQ(got.fit.device, device_under_test());
      EXPECT_TRUE(all_close(got.rmse, want.rmse, 1e-11));
      EXPECT_TRUE(all_close(got.fit.model.coefficients, want.fit.model.coefficients, 1e-11));
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
