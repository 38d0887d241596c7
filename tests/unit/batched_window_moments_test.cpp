// Windows that the batched passes leave to single fits.
#include <gtest/gtest.h>

#include "batched/window_moments.hpp"
#include "support/many_fits.hpp"

namespace warpfit::testing {
namespace {

TEST(WindowMoments, ReadABoundedNumberOfRowsForAWindowOfAnyLength) {
  constexpr Index kRowCount = 4000;
  const Index offsets[] = {0, kRowCount};
  for (const Index window : {Index{100}, Index{1500}, kRowCount}) {
    const many::Job job{
        .offsets = offsets, .groups = 1, .window = window, .partial = true, .chunk_bits = 3};
    Index rows_read = 0;
    many::WindowMoments moments({}, 8, [&](Accumulator& /*total*/, const many::Reach& reach) {
      rows_read += reach.loose_rows();
    });
    for (Index row = 0; row < kRowCount; ++row) moments.compute(job.fit_of(row).rows);
    EXPECT_LT(rows_read, 16 * kRowCount) << window;
  }
}

TEST(WindowMoments, GiveTheSeparateFitsOfWindowsWithHugeValues) {
  Context cpu(Device::cpu());
  for (const double alpha : {0.0, 0.5}) {
    ManyProblem<double> problem({.sizes = {450, 300},
                                 .hardship = DataPathology::missing_values,
                                 .weighted = alpha == 0,
                                 .shuffled = true,
                                 .options = {.alpha = alpha}});
    for (Index row = 0; row < problem.x.rows(); ++row) problem.x(row, 1) *= 1e200;
    const Groups groups = Groups::from_labels(cpu, {problem.keys, problem.times});
    for (const std::optional<Index> length : {std::optional<Index>(), std::optional<Index>(270)}) {
      const Windows windows{.length = length, .groups = groups};
      const ManyFits fits =
          fit_windows(cpu, problem.x.view(), problem.y.view(), windows, problem.options);
      EXPECT_GT(fits.single_fits, 150);
      problem.expect_separate_windows(cpu, windows, fits, 7);
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
