// Aliased terms, undefined variances and intervals, panels, and intercept-only fits.
#include <cmath>

#include "cli/harness.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class EstimabilityCommand : public ProgramTest {};

TEST_F(EstimabilityCommand, NamesADependencyAndWithholdsIntervalsThatViolateIt) {
  const Json result = fit_text("a,b,total,y\n1,2,3,1\n2,1,3,4\n4,4,8,2\n7,3,10,9\n5,9,14,3\n",
                               "--target y --save model");
  EXPECT_EQ(result["dependencies"][0]["explained_by"], Json(Words{"a", "b"}));
  EXPECT_THAT(result["warnings"][0], HasSubstr("a linear combination of 'a' and 'b'"));
  write("new.csv", "a,b,total\n1,1,2\n1,1,50\n");
  const Outcome outcome = run("predict model new.csv --interval confidence");
  EXPECT_THAT(outcome.out, ContainsRegex("[0-9],[-0-9.]+,[-0-9.]+\n[-0-9.]+,,\n$"));
  EXPECT_THAT(outcome.err, HasSubstr("no interval for 1 row"));
}

TEST_F(EstimabilityCommand, AliasesARoundedTotalInASavedAccumulator) {
  fit_text("a,thrice,y\n0.3333333,1,1\n0.6666667,2,4\n1.333333,4,2\n2.333333,7,9\n1.666667,5,3\n",
           "--target y --save-accumulator sums");
  EXPECT_EQ(Json::parse(run("solve sums --json").out)["aliased"], Json(Words{"thrice"}));
}

TEST_F(EstimabilityCommand, WarnsOfAClusterVarianceOfZero) {
  const Json result = fit_text("g,d,y\na,0,0.1\na,0,0.7\na,0,0.3\nb,1,0.9\nb,1,0.2\nb,1,1.3\n",
                               "--target y --cov cluster:g");
  EXPECT_TRUE(result["targets"][0]["p_values"][1].is_null());
  EXPECT_THAT(result["warnings"][0], HasSubstr("variance is zero"));
}

TEST_F(EstimabilityCommand, GivesAPanelsMeanADriscollKraayStandardError) {
  // The residuals sum to -4, 1 and 3 by year, so the meat is 26 + (-4 + 3).
  const Json result = fit_text("year,y\n2,4\n1,1\n3,8\n1,3\n3,3\n2,5\n",
                               "--target y --cov hac:1 --time year --save model");
  expect_near(coefficients(result), {4});
  expect_near(result["targets"][0]["std_errors"], {5.0 / 6});
  EXPECT_EQ(result["periods"], 3);
  write("new.csv", "note\nx\nz\n");
  expect_near(predictions(run("predict model new.csv").out), {4, 4});
}

TEST_F(EstimabilityCommand, UsesEachNewRowsWeightOrElseTheMean) {
  fit_text("x,w,y\n1,10,1\n2,30,4\n4,10,2\n7,30,9\n", "--target y --weights w --save model");
  const auto predict_interval = [&](std::string_view text, const std::string& flags = "") {
    write("new.csv", text);
    const Outcome outcome = run("predict model new.csv --interval prediction " + flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  };
  const auto get_low_end = [](const std::string& csv) {
    return std::stod(csv.substr(csv.find(',', csv.find('\n')) + 1));
  };
  const double at_mean_weight = get_low_end(predict_interval("x\n3\n"));
  EXPECT_NEAR(get_low_end(predict_interval("x,w\n3,20\n")), at_mean_weight, 1e-12);
  EXPECT_NEAR(get_low_end(predict_interval("x,w\n3,NA\n")), at_mean_weight, 1e-12);
  EXPECT_LT(get_low_end(predict_interval("x,w\n3,5\n")), at_mean_weight - 1);
  EXPECT_EQ(predict_interval("x,v\n3,5\n", "--weights v"), predict_interval("x,w\n3,5\n"));
}

}  // namespace
}  // namespace warpfit::testing
