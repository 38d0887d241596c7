// The expected values are statsmodels' and scikit-learn's.
#include <cmath>

#include "cli/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ContainsRegex;

class InferenceCommand : public ProgramTest {
 protected:
  InferenceCommand() {
    write("data.csv",
          "x,y,w,shop,day\n1,2.5,1,a,2024-01-08\n2,3.0,2,a,2024-01-02\n3,7.5,1,b,2024-01-05\n"
          "4,NA,1,b,2024-01-09\n5,9.0,3,b,2024-01-01\n6,14.5,1,c,2024-01-04\n"
          "7,13.0,2,c,2024-01-03\n8,18.5,1,c,2024-01-06\n");
  }

  Json first_target(const std::string& flags) const {
    return fit("data.csv --target y --features x " + flags)["targets"][0];
  }
};

TEST_F(InferenceCommand, GivesClassicalStatistics) {
  const Json target = first_target("--cov-matrix --level 0.9");
  expect_near(target["std_errors"], {1.3563857575, 0.261729886158});
  expect_near(target["t_values"], {-0.201987230569, 8.34803980135});
  expect_near(target["p_values"], {0.847887769386, 0.000403484650929});
  expect_near(target["conf_low"], {-3.00715551699, 1.65753312549});
  expect_near(target["conf_high"], {2.45921031151, 2.7123298882});
  expect_near(target["covariance"][0], {1.83978232314, -0.313154437981});
  expect_near({target["adjusted_r_squared"], target["residual_sd"], target["f_statistic"],
               target["aic"], target["bic"]},
              {0.919667711944, 1.69042428005, 69.6897685249, 28.8595475184, 28.7513678166});
}

TEST_F(InferenceCommand, GivesEachKindOfError) {
  const std::pair<const char*, Numbers> cases[] = {
      {"--weights w", {1.43068573302, 0.278159626434}},
      {"--cov hc3", {1.19672360114, 0.295988495264}},
      {"--cov cluster:shop", {0.377947103135, 0.10684639161}},
      {"--cov hac:2 --time day", {0.644143912165, 0.113020829173}}};
  for (const auto& [flags, errors] : cases) {
    SCOPED_TRACE(flags);
    expect_near(first_target(flags)["std_errors"], errors);
  }
}

TEST_F(InferenceCommand, WritesDiagnosticsByLine) {
  EXPECT_NEAR(first_target("--diagnostics rows.csv")["durbin_watson"], 3.63899250056, 1e-9);
  const std::string csv = read("rows.csv");
  EXPECT_THAT(csv, ContainsRegex("^line,leverage,residual_y\n2,"));
  expect_near(predictions(csv),
              {2, 0.448630136986, 0.58904109589, 3, 0.301369863014, -1.09589041096,
               4, 0.202054794521, 1.21917808219, 6, 0.147260273973, -1.65068493151,
               7, 0.191780821918, 1.66438356164, 8, 0.284246575342, -2.02054794521,
               9, 0.424657534247, 1.29452054795});
}

TEST_F(InferenceCommand, RaisesNumbersButNotLevels) {
  EXPECT_EQ(fit("data.csv --target y --features x,shop --degree 2")["terms"],
            Json(Words{"intercept", "x", "x^2", "shop=b", "shop=c"}));
}

TEST_F(InferenceCommand, ReportsWhatIsUndefinedAsNull) {
  const Json target = fit_text("x,y\n1,2\n2,5\n")["targets"][0];
  expect_near(target["coefficients"], {-1, 3});
  EXPECT_EQ(target["std_errors"], Json::parse("[null, null]"));
  EXPECT_TRUE(target["f_statistic"].is_null());
}

TEST_F(InferenceCommand, FitsFewerRowsThanTermsOnlyWhenAsked) {
  write("wide.csv", "a,b,c,y\n1,0,0,1\n0,1,1,2\n");
  expect_failure(run("fit wide.csv --target y"), {"too few rows", "--minimum-norm"});
  expect_near(coefficients(fit("wide.csv --target y --no-intercept --minimum-norm")), {1, 1, 1});
}

TEST_F(InferenceCommand, WeighsHeldOutRowsToo) {
  const Json result = fit_text("x,y,w\n1,1,1\n2,2,1\n3,3,1\n4,5,3\n5,7,1\n6,99,0\n",
                               "--target y --weights w --split tail --test-split 0.5");
  EXPECT_EQ(result["rows_test"], 2);
  EXPECT_NEAR(result["targets"][0]["rmse"]["test"], std::sqrt((3 * 1 + 1 * 4) / 4.0), 1e-12);
}

TEST_F(InferenceCommand, FitsRidgeAndPicksItsPenalty) {
  expect_near(first_target("--model ridge --alpha 5 --weights w")["coefficients"],
              {0.23358778626, 1.94961832061});
  const Json result =
      fit("data.csv --target y --features x --model ridge --alpha 0.01,1,100 --cv 3 --split tail");
  EXPECT_EQ(result["alpha"], 1);
  EXPECT_EQ(result["path"].size(), 3);
  expect_near(result["path"][2]["coefficients"][0], {6.77419354839, 0.64314516129});
}

TEST_F(InferenceCommand, SolvesMergedAccumulatorsAsOneFile) {
  write("first.csv", "x,y\n1,2.5\n2,3.0\n3,7.5\n4,NA\n");
  write("second.csv", "x,y\n5,9.0\n6,14.5\n7,13.0\n8,18.5\n");
  fit("first.csv --target y --save-accumulator first");
  fit("second.csv --target y --save-accumulator second");
  ASSERT_EQ(run("solve first second --save-accumulator first --save model").status, 0);
  const Json merged = Json::parse(run("solve first --json").out);
  EXPECT_EQ(merged["rows_used"], 7);
  expect_near(merged["targets"][0]["std_errors"], first_target("")["std_errors"], 1e-12);
  EXPECT_EQ(predictions(run("predict model second.csv").out).size(), 4);

  fit("data.csv --target y --features w --save-accumulator other");
  expect_failure(run("solve first other"), {"first and other"});
  expect_failure(run("solve first --save first"), {"overwrite"});
}

TEST_F(InferenceCommand, StreamsALargeTableToTheSameAnswer) {
  std::string text = "x,y\n";
  for (int row = 0; row < 600000; ++row) {
    text += std::to_string(row % 977) + ',' + std::to_string(row % 977 * 2 + row % 13) + '\n';
  }
  write("large.csv", text);
  const Json streamed = fit("large.csv --target y")["targets"][0];
  const Json whole = fit("large.csv --target y --verify")["targets"][0];
  expect_near(streamed["coefficients"], whole["coefficients"], 1e-11);
  expect_near(streamed["std_errors"], whole["std_errors"], 1e-11);
}

TEST_F(InferenceCommand, RejectsFlagsThatWouldBeIgnored) {
  const std::pair<const char*, Words> cases[] = {
      {"--cov hc4", {"--cov", "hc4"}},
      {"--cov hac", {"hac:LAGS"}},
      {"--cov hac:-1", {"hac:LAGS"}},
      {"--cov cluster:nothing", {"no column 'nothing'"}},
      {"--time day", {"--time", "hac"}},
      {"--degree 0", {"--degree"}},
      {"--alpha 1", {"--alpha", "--model ridge"}},
      {"--model ridge --cov hc0", {"--cov", "--model ols"}},
      {"--model ridge --alpha -1", {"--alpha"}},
      {"--model ridge --alpha 1,2", {"--cv"}},
      {"--model ridge --cv 50", {"folds"}},
      {"--save out --report out", {"--report", "--save"}}};
  for (const auto& [flags, words] : cases) {
    SCOPED_TRACE(flags);
    expect_failure(run(std::string("fit data.csv --target y --features x ") + flags), words);
  }
}

}  // namespace
}  // namespace warpfit::testing
