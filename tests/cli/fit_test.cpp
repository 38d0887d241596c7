#include <cmath>

#include "cli/harness.hpp"

namespace warpfit::testing {

namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// y = 1 + 2x
constexpr const char* kLine = "x,y\n1,3\n2,5\n4,9\n8,17\n";

class FitCommand : public ProgramTest {
 protected:
  FitCommand() { write("line.csv", kLine); }
};

// The expected values of Auto MPG are from NumPy's lstsq.
TEST_F(FitCommand, FitsAutoMpg) {
  const Json result = fit(kAutoMpg);
  expect_near(coefficients(result),
              {-14.53525048051, -0.3298590890739, 0.007678430243918, -0.0003913555737608,
               -0.006794617913375, 0.08527324694723, 0.7533671797501});
  EXPECT_NEAR(result["targets"][0]["r_squared"], 0.8092552890383932, 1e-12);
  EXPECT_NEAR(result["targets"][0]["rmse"]["train"], 3.4044340177796406, 1e-10);
  EXPECT_TRUE(result["targets"][0]["rmse"]["test"].is_null());
  EXPECT_EQ(result["rows_used"], 392);
  EXPECT_EQ(result["rank"], 7);
  EXPECT_EQ(result["df_residual"], 385);
  EXPECT_EQ(result["status"], "ok");
  EXPECT_EQ(result["device"], "cpu");
  EXPECT_EQ(result["warnings"], Json::array());
}

TEST_F(FitCommand, AlignsTheTableOnDecimalPointsAndWideCharacters) {
  write("data.csv", "面积,twice,y\n1,2,103\n2,4,105\n3,6,104\n4,8,108\n5,10,NA\n");
  EXPECT_EQ(run("fit data.csv --target y").out, R"(Least squares fit of y

  Term         Estimate   Std. error       t    P>|t|           2.5%       97.5%    VIF
  ─────────────────────────────────────────────────────────────────────────────────────
  intercept   101.500       1.77482    57.19   0.0003 ***   93.8635    109.136
  面积          1.40000     0.648074    2.16   0.1633       -1.38844     4.18844   1.00
  twice         aliased
  ─────────────────────────────────────────────────────────────────────────────────────
  *** p < 0.001   ** p < 0.01   * p < 0.05

  Residual SD      1.44914 on 2 degrees of freedom
  R²               0.700000, adjusted 0.550000
  F                4.66667 on 1 and 2 degrees of freedom, p = 0.1633
  Log-likelihood   -5.77333, AIC 15.5467, BIC 14.3193

  Errors           classical
  Rank             2 of 3
  Aliased          'twice' is a multiple of '面积'
  RMSE             1.02470 train
  Rows             4 used, 1 dropped for a missing value
  Device           cpu
)");
}

TEST_F(FitCommand, OrdersTermsAndTargetsAsAsked) {
  const Json result = fit_text("a,b,u,v\n1,0,2,-1\n0,1,3,5\n1,1,5,4\n2,1,7,3\n",
                               "--target v,u --features B --features a --no-intercept");
  EXPECT_EQ(result["terms"], Json(Words{"b", "a"}));
  EXPECT_EQ(result["targets"][1]["name"], "u");
  expect_near(coefficients(result, 0), {5, -1});
  expect_near(coefficients(result, 1), {3, 2});
}

TEST_F(FitCommand, ReportsAnAliasedTermAsNull) {
  const Json result = fit_text("x,twice,y\n1,2,3\n2,4,5\n4,8,9\n8,16,17\n");
  EXPECT_EQ(result["status"], "rank_deficient");
  EXPECT_EQ(result["aliased"], Json(Words{"twice"}));
  EXPECT_NEAR(result["targets"][0]["coefficients"][1], 2, 1e-12);
  EXPECT_TRUE(result["targets"][0]["coefficients"][2].is_null());
  EXPECT_THAT(result["warnings"][0], HasSubstr("'twice' is aliased"));
}

TEST_F(FitCommand, HoldsDataAsFloat32) {
  const char* text = "x,y\n0,0\n1,0.1\n";
  EXPECT_NEAR(coefficients(fit_text(text))[1], 0.1, 1e-15);
  EXPECT_NEAR(coefficients(fit_text(text, "--target y --precision float32"))[1], 0.1F, 1e-15);
}

TEST_F(FitCommand, ReadsStandardInput) {
  const std::string expected = run("fit line.csv --target y").out;
  ASSERT_THAT(expected, HasSubstr("4 used"));
  EXPECT_EQ(run("fit - --target y < line.csv").out, expected);
  EXPECT_EQ(shell("cat line.csv | warpfit fit - --target y").out, expected);
}

TEST_F(FitCommand, HoldsOutTheTailInOrder) {
  const Json result = fit_text("x,y\n1,1\n2,2\n3,3\nNA,1\n4,7\n5,10\n",
                               "--target y --split tail --validation-split 0.2 --test-split 0.2");
  EXPECT_EQ(result["rows_used"], 3);
  EXPECT_EQ(result["rows_dropped"], 1);
  EXPECT_NEAR(result["targets"][0]["rmse"]["validation"], 3, 1e-12);
  EXPECT_NEAR(result["targets"][0]["rmse"]["test"], 5, 1e-12);
}

// The error is from the shuffle in the manual, written again in Python.
TEST_F(FitCommand, SplitsTheSameWayEverywhere) {
  const Json result = fit(kAutoMpg + " --test-split 0.2");
  EXPECT_EQ(result["rows_used"], 314);
  EXPECT_NEAR(result["targets"][0]["rmse"]["test"], 3.3807244822309572, 1e-9);
  EXPECT_EQ(fit(kAutoMpg + " --test-split 0.2 --seed 0 --threads 3"), result);
  EXPECT_NE(fit(kAutoMpg + " --test-split 0.2 --seed 1"), result);
}

TEST_F(FitCommand, MatchesATestFileByName) {
  write("test.csv", "Y;other;X\n6;a;1\n;b;5\n1;c;2\n");
  const Json result = fit("line.csv --target y --test test.csv");
  EXPECT_NEAR(result["targets"][0]["rmse"]["test"], std::sqrt((9 + 16) / 2.0), 1e-12);
  EXPECT_EQ(result["rows_test"], 2);
  EXPECT_THAT(result["warnings"][0], HasSubstr("test.csv: dropped 1 row"));
}

TEST_F(FitCommand, SaysThatVerifyOnTheCpuComparesNothing) {
  const Json result = fit("line.csv --target y --verify");
  EXPECT_THAT(result["warnings"][0], HasSubstr("ran on the CPU"));
  EXPECT_FALSE(result.contains("verify"));
}

TEST_F(FitCommand, KeepsControlCharactersFromTheTerminal) {
  write("data.csv", "\x1b[31mx\xc2\x9b\u202e\u202c,y\n1,3\n2,5\n4,9\n");
  for (const char* flags : {"--target y", "--target y --json", "--target z"}) {
    const Outcome outcome = run(std::string("fit data.csv ") + flags);
    const std::string shown = outcome.out + outcome.err;
    EXPECT_THAT(shown, HasSubstr("[31mx\\u009b\\u202e"));
    EXPECT_THAT(shown, Not(HasSubstr("\x1b")));
  }
}

TEST_F(FitCommand, RejectsBadUsage) {
  const std::pair<const char*, Words> cases[] = {
      {"", {"--target"}},
      {"--target y --frob", {"--frob"}},
      {"--target y,", {"empty name"}},
      {"--target y --features y", {"'y'", "twice"}},
      {"--target y --features x --ignore x", {"'x'", "--ignore"}},
      {"--target y --ignore x --no-intercept", {"no column left to be a feature"}},
      {"--target y --ignore z", {"no column 'z'"}},
      {"--target y --model tree", {"--model", "tree"}},
      {"--target y --device tpu", {"tpu"}},
      {"--target y --threads 0", {"--threads"}},
      {"--target y --precision half", {"float32|float64"}},
      {"--target y --encoding klingon", {"--encoding 'klingon'"}},
      {"--target y --seed -1", {"--seed"}},
      {"--target y --test-split 1", {"--test-split"}},
      {"--target y --test-split nan", {"--test-split"}},
      {"--target y --test-split 0.1", {"--test-split", "empty"}},
      {"--target y --test-split 0.5 --validation-split 0.5", {"training part is empty"}},
      {"--target y --test-split 0.7", {"too few rows", "3 held out"}},
      {"--target y --test-split 0.5 --test line.csv", {"--test"}},
      {"--target y --test absent.csv", {"absent.csv", "No such file"}},
      {"--target y --test .", {"Is a directory"}},
      {"--target y --save absent/model", {"absent/model", "directory"}},
      {"--target y --save .", {"--save"}}};
  for (const auto& [flags, words] : cases) {
    SCOPED_TRACE(flags);
    expect_failure(run(std::string("fit line.csv ") + flags), words);
  }
  expect_failure(run("fit - --target y --test -"), {"standard input"});
  expect_failure(run(""), {"name a command"});
}

TEST_F(FitCommand, NeverSavesOverItsInput) {
  write("test.csv", kLine);
  std::filesystem::create_symlink("line.csv", path() / "link");
  for (const char* arguments :
       {"line.csv --save ./line.csv", "line.csv --save link", "- --save line.csv < line.csv",
        "test.csv --test line.csv --save line.csv"}) {
    expect_failure(run(std::string("fit --target y ") + arguments), {"overwrite the input"});
    EXPECT_EQ(read("line.csv"), kLine);
  }
}

TEST_F(FitCommand, LeavesAnOlderModelAloneWhenItFails) {
  write("model", "older");
  write("infinite.csv", "x,y\n1,2\ninf,3\n");
  write("steep.csv", "x,y\n1e-200,1e200\n2e-200,3e200\n3e-200,4e200\n");
  const std::string fit_and_save = "warpfit fit --target y --save model ";

  expect_failure(shell(fit_and_save + "infinite.csv"), {"infinite"});
  expect_failure(shell(fit_and_save + "line.csv > /dev/full"), {"standard output", "No space"});
  expect_failure(shell(fit_and_save + "line.csv --device cuda:999"), {"error"}, 4);
  const Outcome steep = shell(fit_and_save + "steep.csv --json");
  EXPECT_EQ(steep.status, 3);
  EXPECT_EQ(Json::parse(steep.out)["status"], "inaccurate");
  // The limit stands in for a full disk. It does not bind a pipe.
  EXPECT_THAT(shell("(ulimit -f 0; " + fit_and_save + "line.csv; echo status $?) 2>&1 | cat").out,
              ContainsRegex("cannot write 'model'.*status 2"));

  EXPECT_EQ(read("model"), "older");
  EXPECT_EQ(entries(), 4);
}

TEST_F(FitCommand, SavesToRedirectedStandardOutputWithoutReplacingIt) {
  EXPECT_THAT(run("fit line.csv --target y --save /dev/stdout").out,
              ContainsRegex("4 used.*warpfit-model"));
}

using OtherCommands = ProgramTest;

TEST_F(OtherCommands, AnswerWithOrWithoutAGpu) {
  const std::pair<const char*, const char*> cases[] = {
      {"--version", "^warpfit [0-9]+\\.[0-9]+\\.[0-9]+\n$"},
      {"--help", "fit.*predict.*devices"},
      {"fit --help", "--target.*--save"},
      {"devices", "^cpu +[0-9]+ thread.*\n(cuda:0 |no GPU: .)"}};
  for (const auto& [arguments, pattern] : cases) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, ContainsRegex(pattern));
  }
}

TEST_F(OtherCommands, NeverFallBackFromAGpu) {
  expect_failure(shell("export CUDA_VISIBLE_DEVICES=; warpfit fit --device cuda " + kAutoMpg),
                 {"error"}, 4);
}

}  // namespace
}  // namespace warpfit::testing
