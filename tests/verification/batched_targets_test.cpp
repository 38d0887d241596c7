// Grouped and rolling fits of several targets, each with its own missing rows.
#include "support/fits.hpp"
#include "verification/fixture.hpp"
#include "warpfit/rolling.hpp"

namespace warpfit::testing {
namespace {

class BatchedTargets : public DeviceTest {
 protected:
  static constexpr Index kRowCount = 60;
  static constexpr Index kTargetCount = 4;

  // Groups of 20 rows, or windows of 10.
  static ManyFits fit(Context& on, const InputView& x, const InputView& y, bool rolling) {
    const ManyOptions options{.outputs = {true, true, true, true, true, true, true}};
    if (rolling) return fit_windows(on, x, y, {.length = 10}, options);
    return fit_groups(on, x, y, Groups::from_offsets(on, std::vector<Index>{0, 20, 40, kRowCount}),
                      options);
  }

  template <class T>
  std::vector<T> select_target(const FlatArray<T>& array, Index target, Index width = 1) {
    const std::vector<T> all = array.to_host(context());
    std::vector<T> selected;
    for (Index i = 0; i < array.size; ++i) {
      if (i / width % kTargetCount == target) selected.push_back(all[i]);
    }
    return selected;
  }

  void expect_target_matches(const ManyFits& all, Index target, const ManyFits& expected) {
    EXPECT_EQ(select_target(all.target_status, target), expected.status.to_host(reference()));
    EXPECT_EQ(select_target(all.target_rows_used, target), expected.rows_used.to_host(reference()));
    for (const auto member :
         {&ManyFits::coefficients, &ManyFits::std_errors, &ManyFits::residual_sd,
          &ManyFits::r_squared, &ManyFits::rmse, &ManyFits::fitted, &ManyFits::residuals}) {
      const bool has_terms = member == &ManyFits::coefficients || member == &ManyFits::std_errors;
      const std::vector<double> actual =
          select_target(all.*member, target, has_terms ? all.terms : 1);
      ASSERT_EQ(std::ssize(actual), (expected.*member).size);
      for (Index i = 0; i < std::ssize(actual); ++i) {
        const double value = (expected.*member)[i];
        ASSERT_TRUE(std::isnan(value) ? std::isnan(actual[i])
                                      : std::abs(actual[i] - value) <= 1e-9 * (1 + std::abs(value)))
            << actual[i] << " is not " << value;
      }
    }
  }
};

TEST_F(BatchedTargets, EachEqualsAFitOfThatTargetAlone) {
  auto x = TestMatrix<double>::random(kRowCount, 2);
  for (const Layout layout : {Layout::row_major, Layout::column_pointers}) {
    auto y = noisy_targets(x, kTargetCount, {layout});
    for (Index row = 0; row < 19; ++row) y(row, 2) = kNaN;
    for (Index row = 0; row < kRowCount; row += 7) y(row, 3) = kNaN;
    const Memory memory = layout == Layout::row_major ? Memory::device : Memory::host;
    Placed<double> placed_x(context(), x, memory);
    Placed<double> placed_y(context(), y, memory);
    for (const bool rolling : {false, true}) {
      const ManyFits all = fit(context(), placed_x.view(), placed_y.view(), rolling);
      for (Index target = 0; target < kTargetCount; ++target) {
        TestMatrix<double> column(kRowCount, 1);
        for (Index row = 0; row < kRowCount; ++row) column(row, 0) = y(row, target);
        expect_target_matches(all, target, fit(reference(), x.view(), column.view(), rolling));
      }
      if (rolling) continue;
      EXPECT_EQ(all.status.to_host(context()),
                (std::vector{ManyStatus::too_few_rows, ManyStatus::ok, ManyStatus::ok}));
      EXPECT_EQ(all.rows_used.to_host(context()), (std::vector<Index>{1, 17, 17}));
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
