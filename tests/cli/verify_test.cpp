// The comparison behind --verify must be able to fail.
#include "fit/verify.hpp"

#include <gtest/gtest.h>

namespace warpfit::table {
namespace {

class FitDifference : public ::testing::Test {
 protected:
  // The second feature has tiny units, and the third has no effect.
  const std::vector<Extent> extents{{0, 1}, {0, 1e12}, {0, 1}, {1, 6}};
  Fitted cpu{.model = LinearModel{3, 1, true, {1}, {2, 3e-12, 0}}, .rmse = {0.5}};
  Fitted gpu = cpu;
  LinearModel& model = std::get<LinearModel>(gpu.model);

  bool agree() const { return compare_fits(gpu, cpu, extents).passed(); }
};

TEST_F(FitDifference, AllowsRounding) {
  EXPECT_EQ(compare_fits(gpu, cpu, extents).difference, 0);
  model.coefficients = {2 + 1e-14, 3e-12, -1e-16};
  EXPECT_TRUE(agree());
}

TEST_F(FitDifference, FailsOnAWrongOrUndefinedNumberInAnyUnits) {
  for (double* number :
       {&model.intercepts[0], &model.coefficients[0], &model.coefficients[1], &gpu.rmse[0]}) {
    const double right = *number;
    for (const double wrong : {right * (1 + 1e-6), std::nan(""), HUGE_VAL}) {
      *number = wrong;
      EXPECT_FALSE(agree()) << wrong;
    }
    *number = right;
  }
}

TEST_F(FitDifference, FailsOnOtherAliasedFeatures) {
  gpu.aliased = {2};
  EXPECT_FALSE(agree());
}

TEST_F(FitDifference, JudgesTrainingByItsFirstLossAndItsError) {
  cpu.history.train = gpu.history.train = {1, 0.5};
  model.coefficients[0] = 2.1;
  EXPECT_TRUE(agree());
  gpu.history.train[0] = 1.1;
  EXPECT_FALSE(agree());
  gpu.history = cpu.history;
  gpu.rmse[0] = 0.6;
  EXPECT_FALSE(agree());
}

}  // namespace
}  // namespace warpfit::table
