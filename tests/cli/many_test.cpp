// --group, --window and --expanding.
#include "harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

// In time order, a is y = 2x and then bends; b has one x; and =c has one row.
constexpr const char* kShops =
    "shop,day,x,y\n"
    "a,2024-01-03,3,6\n"
    "b,2024-01-01,5,1\n"
    "a,2024-01-01,1,2\n"
    ",2024-01-02,9,9\n"
    "b,2024-01-02,5,2\n"
    "a,2024-01-02,2,4\n"
    "=c,2024-01-01,1,1\n"
    "a,2024-01-04,4,NA\n";

class ManyCommand : public ProgramTest {
 protected:
  Outcome fit_shops(const std::string& flags) const {
    write("shops.csv", kShops);
    return run("fit shops.csv --target y --features x " + flags);
  }
};

TEST_F(ManyCommand, GroupsAreLinesOfATidyCsv) {
  const Outcome outcome = fit_shops("--group shop");
  EXPECT_EQ(outcome.out,
            "key,target,status,rows_used,coef_intercept,coef_x,se_intercept,se_x,residual_sd,"
            "r_squared\n"
            "a,y,ok,3,0,2,0,0,0,1\n"
            "b,y,rank_deficient,2,1.5,,0.5,,0.7071067811865476,0\n"
            "'=c,y,too_few_rows,1,,,,,,\n");
  EXPECT_THAT(outcome.err, HasSubstr("dropped 2 rows"));
  EXPECT_THAT(outcome.err, HasSubstr("1 group ended as rank_deficient"));
}

TEST_F(ManyCommand, WindowsLineUpWithTheRowsOfTheFile) {
  EXPECT_EQ(fit_shops("--group shop --time day --window 2 --outputs coefficients,residuals").out,
            "key,end_row,time,target,status,rows_used,coef_intercept,coef_x,residual\n"
            "a,1,2024-01-03,y,ok,2,0,2,0\n"
            "b,2,2024-01-01,y,incomplete_window,0,,,\n"
            "a,3,2024-01-01,y,incomplete_window,0,,,\n"
            ",4,2024-01-02,y,dropped,0,,,\n"
            "b,5,2024-01-02,y,rank_deficient,2,1.5,,0.5\n"
            "a,6,2024-01-02,y,ok,2,0,2,0\n"
            "'=c,7,2024-01-01,y,incomplete_window,0,,,\n"
            "a,8,2024-01-04,y,too_few_rows,1,,,\n");
}

TEST_F(ManyCommand, KeysStayTextAndTimesKeepTheirFractions) {
  write("ticks.csv",
        "g,t,x,y\n-5,2024-01-01T09:30:00.25,1,2\n-5+A1,2024-01-01T23:59:59.999999,1,2\n"
        "\"a,\"\"b\"\"\",2024-01-02,1,2\n");
  const std::string fit = "fit ticks.csv --target y --group g --time t --window 1 --no-intercept ";
  EXPECT_EQ(run(fit + "--outputs coefficients").out,
            "key,end_row,time,target,status,rows_used,coef_x\n"
            "-5,1,2024-01-01T09:30:00.250000Z,y,ok,1,2\n"
            "'-5+A1,2,2024-01-01T23:59:59.999999Z,y,ok,1,2\n"
            "\"a,\"\"b\"\"\",3,2024-01-02T00:00:00.000000Z,y,ok,1,2\n");
  EXPECT_EQ(Json::parse(run(fit + "--json").out)["groups"][2]["key"], "a,\"b\"");
}

TEST_F(ManyCommand, ThreadsWriteLinesInOrder) {
  std::string table = "x,y\n";
  std::string want = "end_row,target,status,rows_used,coef_x\n";
  for (int row = 1; row < 99'000; ++row) {
    const std::string number = std::to_string(row);
    table += "1," + number + '\n';
    want.append(number).append(",y,ok,1,").append(number) += '\n';
  }
  write("long.csv", table);
  EXPECT_TRUE(
      run("fit long.csv --target y --window 1 --no-intercept --outputs coefficients --threads 3")
          .out == want);
}

TEST_F(ManyCommand, JsonHasWindowsInOrderOfTimeWithinGroups) {
  const Json result = Json::parse(fit_shops("--group shop --time day --window 3 --json").out);
  EXPECT_EQ(result["rows_used"], 6);
  EXPECT_EQ(result["rows_dropped"], 2);
  const Json& windows = result["groups"][0]["windows"];
  ASSERT_EQ(windows.size(), 2);
  EXPECT_EQ(windows[0]["end_row"], 1);
  EXPECT_EQ(windows[0]["df_residual"], 1);
  EXPECT_EQ(windows[1]["end_row"], 8);
  expect_near(coefficients(windows[1]), {0, 2});
  EXPECT_EQ(result["groups"][2]["key"], "=c");
  EXPECT_EQ(result["groups"][2]["status"], "too_few_rows");
}

TEST_F(ManyCommand, TheLastExpandingWindowIsTheWholeFit) {
  for (const std::string flags :
       {" --weights origin", " --model ridge --alpha 30 --no-intercept"}) {
    const Json whole = fit(kAutoMpg + flags);
    const Json windows = fit(kAutoMpg + flags + " --expanding")["windows"];
    EXPECT_EQ(windows[0]["status"], "too_few_rows");
    expect_near(coefficients(windows.back()), coefficients(whole));
  }
}

TEST_F(ManyCommand, AGroupWithNoTimesKeepsItsPlace) {
  const Json result = fit_text("g,t,x,y\na,,1,1\nb,-2,1,2\nb,-1.5,2,4\n",
                               "--target y --group g --time t --window 2");
  EXPECT_TRUE(result["groups"][0]["windows"].empty());
  expect_near(coefficients(result["groups"][1]["windows"][0]), {0, 2});
}

TEST_F(ManyCommand, ASavedModelPredictsByKey) {
  ASSERT_EQ(fit_shops("--group SHOP --save shops.model").status, 0);
  write("new.csv", "x,shop\n10,b\n10,new\n10,a\nNA,a\n10,\n10,=c\n");
  const Outcome outcome = run("predict shops.model new.csv");
  EXPECT_EQ(outcome.out, "y\n1.5\n\"\"\n20\n\"\"\n\"\"\n\"\"\n");
  EXPECT_THAT(outcome.err, HasSubstr("3 rows whose key"));
  write("keyless.csv", "x\n1\n");
  expect_failure(run("predict shops.model keyless.csv"), {"shop"});
}

TEST_F(ManyCommand, BadUsageIsRejected) {
  expect_failure(fit_shops("--window 0"), {"--window", "from 1"});
  expect_failure(fit_shops("--window 9"), {"9 rows", "the 8 of the data"});
  expect_failure(fit_shops("--window 2 --time day"), {"line 4", "line 3", "'day'", "--group"});
  expect_failure(fit_shops("--group x --window 2 --time day"), {"line 8", "line 4", "group '1'"});
  expect_failure(fit_shops("--min-rows 2"), {"--min-rows needs"});
  expect_failure(fit_shops("--group shop --model mlp"), {"ols or ridge"});
  expect_failure(fit_shops("--group shop --cov hc1"), {"--cov and --group"});
  expect_failure(fit_shops("--group shop --time day"), {"--time"});
  expect_failure(fit_shops("--window 3 --save m"), {"--save and --window"});
  expect_failure(fit_shops("--group shop --outputs p_values"), {"--outputs", "p_values"});
}

}  // namespace
}  // namespace warpfit::testing
