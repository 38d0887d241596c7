// Rows of totals, averages and codes are rejected anywhere; rows with similar names are data.
#include <algorithm>

#include "cli/harness.hpp"

namespace warpfit::testing {
namespace {

// The sums are 21 and 48, and the means 3.5 and 8.
constexpr const char* kUpperRows = "a,1,3\nb,2,6\nc,3,6\n";
constexpr const char* kLowerRows = "d,4,10\ne,5,11\nf,6,12\n";

class SummaryRows : public ProgramTest {
 protected:
  static std::string make_table(const std::string& top, const std::string& middle,
                                const std::string& bottom) {
    return "name,x,y\n" + top + kUpperRows + middle + kLowerRows + bottom;
  }

  void expect_rejected(const std::string& text, const std::string& line) const {
    SCOPED_TRACE(text);
    write("data.csv", text);
    expect_failure(run("fit data.csv --target y --features x"), {line + ":", "--keep-totals"});
    expect_all_rows_used(text, "--keep-totals");
  }

  void expect_all_rows_used(const std::string& text, const std::string& flags = "") const {
    EXPECT_EQ(fit_text(text, "--target y --features x " + flags)["rows_used"],
              std::ranges::count(text, '\n') - 1)
        << text;
  }
};

TEST_F(SummaryRows, RejectsTotalsInAnyPosition) {
  expect_rejected(make_table("Total,21,48\n", "", ""), "line 2");
  expect_rejected(make_table("", "TOTAL:,21,48\n", ""), "line 5");
  expect_rejected(make_table("", "", "Total,21,48\nAverage,3.5,8\n"), "line 8");
  expect_rejected(make_table("", "World,21,48\n", ""), "line 5");
  expect_rejected(make_table("", "Total,30,70\n", ""), "line 5");
}

TEST_F(SummaryRows, RejectsSubtotals) {
  expect_rejected(make_table("", "East Total,6,15\n", "West Total,15,33\n"), "line 5");
  expect_rejected(make_table("Subtotal,6,15\n", "Subtotal,15,33\n", ""), "line 2");
}

TEST_F(SummaryRows, RejectsAverages) {
  expect_rejected(make_table("", "Mean,3.5,8\n", ""), "line 5");
  expect_rejected(make_table("", "", "Average,4,8\n"), "line 8");
}

TEST_F(SummaryRows, KeepsNamesAndLevels) {
  expect_all_rows_used(make_table("", "Total,2,5\n", ""));
  expect_all_rows_used(make_table("Total Corn Flakes,9,30\n", "Total Raisin Bran,2,5\n", ""));
  expect_all_rows_used(make_table("Average,3.5,8\n", "Average,2,5\n", "Average,4,8\n"));
  expect_all_rows_used(make_table("g,1e20,1e20\n", "", "") + "h,0,1\ni,3,1e20\n");
}

TEST_F(SummaryRows, RejectsCodesInAnUnusedDateColumn) {
  const std::string rows =
      "1/1/1990,1,3\n2/1/1990,2,6\n3/1/1990,3,6\n4/1/1990,4,10\n5/1/1990,5,9\n";
  expect_rejected("date,x,y\nTransform:,5,2\n" + rows, "line 2");
  expect_rejected("date,x,y\nfactors,1,0\ntransform,5,2\n" + rows, "line 2");
  expect_rejected("date,x,y\n" + rows + "Max,5,10\n", "line 7");
  expect_all_rows_used("date,x,y\n" + rows + "unknown,5,2\n" + rows);
}

}  // namespace
}  // namespace warpfit::testing
