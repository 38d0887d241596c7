#include "unit/training/fixture.hpp"

namespace warpfit::testing {
namespace {

using Divergence = TrainingTest;

// On standardised features, full batches are unstable above a rate of about 2.
TEST_F(Divergence, SlowGrowthIsNotConvergence) {
  for (int step = 0; step < 75; ++step) {
    const double rate = 1.5 + 0.02 * step;
    const DescentFit fit = descent({.learning_rate = rate, .patience = 5});
    if (fit.status == TrainingStatus::diverged) continue;
    EXPECT_GT(fit.r_squared[0] + fit.r_squared[1], -2) << rate;
  }
}

TEST_F(Divergence, GrowthAcrossResumedRunsIsDetected) {
  TrainingOptions options{.learning_rate = 2.3, .epochs = 1};
  for (int call = 0; call < 100; ++call) {
    const DescentFit fit = descent(options);
    if (fit.status == TrainingStatus::diverged) return;
    ASSERT_GT(fit.r_squared[0], -200);
    options.resume = fit.state;
  }
  FAIL() << "the run is stable";
}

TEST_F(Divergence, NetworkThatCollapsesAfterASpikeHasDiverged) {
  int diverged_count = 0;
  for (int step = 0; step < 21; ++step) {
    const double rate = 0.5 * std::pow(1.2, step);
    const NetworkFit fit = network({.learning_rate = rate, .epochs = 20});
    if (fit.status == TrainingStatus::diverged) {
      ++diverged_count;
    } else if (std::ranges::max(fit.loss) > 1e3) {
      EXPECT_GT(std::ranges::min(fit.r_squared), 0.1) << rate;
    }
  }
  EXPECT_GT(diverged_count, 0);
}

TEST_F(Divergence, SmallUnscaledTargetsDoNotHideIt) {
  for (double& value : y.storage()) value *= 1e-9;
  EXPECT_EQ(descent({.learning_rate = 10, .epochs = 3, .scaling = Scaling::none}).status,
            TrainingStatus::diverged);
}

TEST_F(Divergence, PoorStartIsNotDivergence) {
  LinearModel start = descent().model;
  for (double& coefficient : start.coefficients) coefficient += 1e4;
  const DescentOptions options{.initial_model = start,
                               .training = {.learning_rate = 1e-6, .epochs = 3}};
  EXPECT_EQ(fit_descent(context, x.view(), y.view(), options).status, TrainingStatus::epoch_limit);
}

}  // namespace
}  // namespace warpfit::testing
