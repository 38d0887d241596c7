#include <gmock/gmock.h>

#include <cmath>

#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

class DriscollKraay : public ::testing::Test {
 protected:
  static constexpr Index kRowCount = 30'000;

  Inference infer_hac(std::span<const std::int64_t> times, Index lags) {
    return infer(cpu_, fit_, x_.view(), y_.view(),
                 {.covariance = Covariance::hac, .lags = lags, .times = times});
  }

  Context cpu_{Device::cpu()};
  TestMatrix<double> x_ = TestMatrix<double>::random(kRowCount, 1);
  TestMatrix<double> y_ = noisy_targets(x_, 1);
  LeastSquaresFit fit_ = fit_least_squares(cpu_, x_.view(), y_.view());
};

TEST_F(DriscollKraay, MatchesTheDefinitionOnAnUnsortedPanel) {
  constexpr Index kPeriodCount = 23;
  constexpr Index kLags = 4;
  double mean = 0;
  for (const double value : x_.values()) mean += value / kRowCount;
  std::vector<std::int64_t> times(kRowCount);
  std::vector<double> scores(kPeriodCount);
  double squares = 0;
  for (Index row = 0; row < kRowCount; ++row) {
    const Index period = (row * 7 + row / 11) % kPeriodCount;
    times[row] = period * period - 100;
    const double residual =
        y_(row, 0) - fit_.model.intercepts[0] - fit_.model.coefficients[0] * x_(row, 0);
    scores[period] += (x_(row, 0) - mean) * residual;
    squares += std::pow(x_(row, 0) - mean, 2);
  }
  double meat = 0;
  for (Index s = 0; s < kPeriodCount; ++s) {
    for (Index t = 0; t < kPeriodCount; ++t) {
      meat += std::max(1 - static_cast<double>(std::abs(s - t)) / (kLags + 1), 0.0) * scores[s] *
              scores[t];
    }
  }
  const Inference inference = infer_hac(times, kLags);
  EXPECT_NEAR(inference.targets[0].std_errors[1] * squares / std::sqrt(meat), 1, 1e-10);
  EXPECT_EQ(inference.periods, kPeriodCount);
  EXPECT_EQ(inference.df_tests, kPeriodCount - 1);
  EXPECT_THROW(infer_hac(times, kPeriodCount), InvalidArgument);
}

TEST_F(DriscollKraay, IsNeweyWestWhenNoTimeRepeats) {
  std::vector<std::int64_t> times(kRowCount);
  for (Index row = 0; row < kRowCount; ++row) times[row] = -row;
  const Inference inference = infer_hac(times, 3);
  EXPECT_EQ(inference.periods, 0);
  EXPECT_TRUE(
      all_close(inference.targets[0].std_errors, infer_hac({}, 3).targets[0].std_errors, 1e-12));
}

TEST_F(DriscollKraay, RejectsASingleTimeAndAWrongLength) {
  EXPECT_THROW(infer_hac(std::vector<std::int64_t>(kRowCount), 0), InvalidArgument);
  EXPECT_THROW(infer_hac(std::vector<std::int64_t>{1, 2}, 0), InvalidArgument);
}

}  // namespace
}  // namespace warpfit::testing
