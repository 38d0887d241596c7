// What the command line adds to the estimators. The values are statsmodels' and scikit-learn's.
#include "cli/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

const std::string kCars = "'" + source_path("examples/auto-mpg.csv").string() + "'";
const std::string kByWeight = kCars + " --target mpg --features weight,model_year --model ";
const std::string kStages = kByWeight + "iv --endogenous weight --instruments ";

using EstimatorCommand = ProgramTest;

TEST_F(EstimatorCommand, GivesThePeersValues) {
  const Json quantile = fit(kByWeight + "quantile --quantile 0.75")["targets"][0];
  expect_near(quantile["coefficients"], {-16.8405797101, -0.00652173913043, 0.813405797101});
  expect_near(quantile["std_errors"], {5.30107966578, 0.000317577661935, 0.0664019861656}, 1e-5);
  EXPECT_LT(quantile["duality_gap"], 1e-10);
  const Json huber = fit(kByWeight + "huber --threshold 2")["targets"][0];
  expect_near(huber["coefficients"], {-12.019137943, -0.00655652235828, 0.722102198658});
  expect_near(huber["std_errors"], {3.72580767984, 0.000199523370282, 0.0460064555381});
  expect_near(coefficients(fit(kByWeight + "elasticnet --alpha 2 --l1-ratio 0.8 --weights origin")),
              {-7.8103186174, -0.00716096372259, 0.694616532043});
  const Json stages = fit(kStages + "cylinders,horsepower --cov cluster:origin");
  expect_near(coefficients(stages), {-13.743939649, -0.00670395638945, 0.752194782152});
  expect_near(stages["targets"][0]["std_errors"], {8.79338232249, 0.000487812806083, 0.140666981});
  // The first stage's Wald statistic under the same clustered covariance, from NumPy.
  expect_near({stages["first_stages"][0]["f_statistic"]}, {1085.70530937});
  EXPECT_TRUE(stages["warnings"].empty());
}

TEST_F(EstimatorCommand, EachSavesPredictsAndReports) {
  write("new.csv", "model_year,weight\n80,3000\n");
  for (const char* flags : {"quantile", "quantile --alpha 0.1", "huber", "elasticnet --cv 3",
                            "iv --endogenous weight --instruments horsepower"}) {
    SCOPED_TRACE(flags);
    const Json result = fit(kByWeight + flags +
                            " --weights origin --test-split 0.1 --save model --report page.html");
    const Numbers b = coefficients(result);
    expect_near(predictions(run("predict model new.csv").out), {b[0] + 3000 * b[1] + 80 * b[2]});
    EXPECT_NEAR(result["targets"][0]["rmse"]["test"], 4, 2);
    EXPECT_THAT(read("page.html"), HasSubstr(" fit of mpg"));
  }
}

TEST_F(EstimatorCommand, EachSavedModelEncodesTextAndDates) {
  write("data.csv",
        "day,shop,z,y\n1970-01-02,a,1,3\n1970-01-03,b,3,9\n1970-01-04,a,2,4\n"
        "1970-01-05,b,5,14\n1970-01-06,a,4,9\n1970-01-07,b,7,15\n1970-01-08,a,6,13\n");
  write("new.csv", "shop,day\nb,1970-01-11\n");
  const std::string data = "data.csv --target y --features day,shop --model ";
  const auto expect_prediction = [&](const Json& result) {
    const Numbers b = coefficients(result);
    expect_near(predictions(run("predict model new.csv").out), {b[0] + 10 * b[1] + b[2]});
  };
  for (const std::string model : {"ridge", "elasticnet --alpha 0.1", "ridge --cv 2", "quantile",
                                  "huber", "gd", "iv --endogenous day --instruments z"}) {
    SCOPED_TRACE(model);
    expect_prediction(fit(data + model + " --save model"));
  }
  fit(data + "ols --save-accumulator sums");
  for (const std::string model : {"ridge", "elasticnet --alpha 0.1"}) {
    SCOPED_TRACE(model);
    expect_prediction(Json::parse(run("solve sums --json --save model --model " + model).out));
  }
}

TEST_F(EstimatorCommand, AMisplacedFlagNamesOnlyModelsThatTakeIt) {
  expect_failure(run("fit " + kByWeight + "ols --cv 3"), {"ridge or elasticnet, not ols"});
  expect_failure(run("fit " + kByWeight + "gd --l1-ratio 1"), {"--model elasticnet, not gd"});
  expect_failure(run("fit " + kByWeight + "gd --time origin"), {"ols, ridge or iv, not gd"});
}

TEST_F(EstimatorCommand, RidgeWindowsFollowTime) {
  const Json result = fit_text("t,x,y\n3,4,9\n1,0,1\n2,2,5\n",
                               "--target y --model ridge --alpha 2 --window 2 --time t");
  EXPECT_EQ(result["windows"][0]["end_row"], 3);
  expect_near(coefficients(result["windows"][0]), {2, 1});
}

TEST_F(EstimatorCommand, EachQuantileOfEachColumnIsATarget) {
  const std::string data = kCars + " --features weight --model quantile --test " + kCars;
  const Json all = fit(data + " --target mpg,horsepower --quantile 0.1,0.9 --save model");
  const Json one = fit(data + " --target mpg --quantile 0.9")["targets"][0];
  const Json& third = all["targets"][2];
  EXPECT_EQ(third["name"], "mpg_q0.9");
  expect_near(third["coefficients"], one["coefficients"]);
  expect_near(third["std_errors"], one["std_errors"]);
  expect_near({third["rmse"]["test"]}, {one["rmse"]["train"]});
  EXPECT_THAT(run("predict model " + kCars).out,
              ::testing::StartsWith("mpg_q0.1,horsepower_q0.1,mpg_q0.9,horsepower_q0.9\n"));
}

TEST_F(EstimatorCommand, SavedSumsGiveTheSameStagesAndNet) {
  const std::string roles = " --model iv --endogenous weight --instruments cylinders";
  const Json stages = fit(kStages + "cylinders --degree 2 --save-accumulator sums");
  const Json solved = Json::parse(run("solve sums --json" + roles).out);
  EXPECT_EQ(solved["terms"], stages["terms"]);
  expect_near(solved["targets"][0]["std_errors"], stages["targets"][0]["std_errors"]);
  const Json net = fit(kByWeight + "elasticnet --save-accumulator sums");
  expect_near(coefficients(Json::parse(run("solve sums --json --model elasticnet").out)),
              coefficients(net));
}

TEST_F(EstimatorCommand, WarnsOfWeakInstrumentsAndOfUndefinedErrors) {
  const Json weak = fit_text("x,z,y\n1,a,2\n2,b,5\n3,c,5\n4,a,9\n5,c,9\n6,b,14\n",
                             "--target y --model iv --endogenous x --instruments z");
  EXPECT_EQ(weak["instruments"], 2);
  EXPECT_THAT(weak["warnings"].dump(), HasSubstr("instruments of 'x' are weak"));
  for (const std::string model : {"quantile", "huber"}) {
    const Json line = fit_text("x,y\n1,3\n2,5\n3,7\n4,9\n5,100\n", "--target y --model " + model);
    expect_near(coefficients(line), {1, 2});
    EXPECT_TRUE(line["targets"][0]["std_errors"][1].is_null());
    EXPECT_THAT(line["warnings"].dump(), HasSubstr("standard errors are undefined"));
  }
}

TEST_F(EstimatorCommand, AFitThatHasNotConvergedFailsAndSavesNothing) {
  write("model", "older");
  for (const char* model : {"quantile", "huber", "elasticnet --alpha 0.5 --degree 3"}) {
    const Outcome outcome =
        run("fit " + kAutoMpg + " --max-iterations 1 --json --save model --model " + model);
    EXPECT_EQ(outcome.status, 3) << model;
    EXPECT_EQ(Json::parse(outcome.out)["status"], "not_converged");
    EXPECT_THAT(outcome.err, HasSubstr("--max-iterations"));
  }
  EXPECT_EQ(read("model"), "older");
}

TEST_F(EstimatorCommand, RejectsBadInput) {
  expect_failure(run("fit " + kStages + "model_year"), {"'model_year'", "out of --features"});
  const std::pair<const char*, const char*> cases[] = {
      {"quantile --quantile 0.5,1", "--quantile"},
      {"quantile --cv 3", "--cv is for"},
      {"huber --cov hc1", "--cov is for"},
      {"elasticnet --alpha -1", "--alpha"},
      {"elasticnet --cv 393", "393 folds for 392 rows"},
      {"iv --endogenous weight", "--instruments"},
      {"iv --endogenous origin --instruments cylinders", "no column 'origin'"},
      {"iv --endogenous weight,model_year --instruments cylinders", "too few instruments"}};
  for (const auto& [flags, words] : cases) expect_failure(run("fit " + kByWeight + flags), {words});
  write("short.csv", "a,b,c,y\n1,2,3,4\n2,1,7,3\n");
  for (const std::string model : {"quantile", "huber", "iv --endogenous a --instruments c"}) {
    expect_failure(run("fit short.csv --target y --model " + model), {"too few rows"});
  }
}

}  // namespace
}  // namespace warpfit::testing
