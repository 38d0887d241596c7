#include "support/compare.hpp"

#include "support/test_matrix.hpp"

namespace warpfit::testing {
namespace {

TEST(AllClose, MeasuresAgainstTheLargestValue) {
  EXPECT_TRUE(all_close({100, 0.5}, {100, 0}, 0.01));
  EXPECT_FALSE(all_close({100, 1.5}, {100, 0}, 0.01));
}

TEST(AllClose, FailsOnValuesThatAreNotFinite) {
  EXPECT_FALSE(all_close({kNaN}, {1}, 1));
  EXPECT_FALSE(all_close({1}, {kNaN}, 1));
  EXPECT_FALSE(all_close({kNaN}, {kNaN}, 1));
  EXPECT_FALSE(all_close({1}, {kInfinity}, 1));
  EXPECT_FALSE(all_close({kInfinity}, {kInfinity}, 1));
}

TEST(AllClose, FailsOnMissingValues) {
  EXPECT_FALSE(all_close({1}, {1, 2}, 1));
  EXPECT_FALSE(all_close({}, {}, 1));
}

}  // namespace
}  // namespace warpfit::testing
