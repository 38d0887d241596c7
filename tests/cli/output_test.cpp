// What the commands print and save when a stream or a file fails, and that no row is lost or
// doubled.
#include <cmath>

#include "cli/harness.hpp"
#include "cli/reader_support.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

class Output : public ProgramTest {
 protected:
  Output() { write("line.csv", "x,y\n1,3\n2,5\n4,9\n8,17\n"); }

  std::string predict(const std::string& text, const std::string& flags = "") const {
    write("new.csv", text);
    return run("predict model new.csv " + flags).out;
  }
};

TEST_F(Output, SavesBeforePrintingToAClosedPipe) {
  write("shops.csv",
        "shop,x,y\n" + numbered_lines("", 5000, ",1,2") + numbered_lines("", 5000, ",2,4"));
  const Outcome outcome =
      shell("warpfit fit shops.csv --target y --group shop --save model | head -1");
  EXPECT_EQ(outcome.err, "");
  expect_near(predictions(predict("shop,x\n4999,3\n")), {6});
}

TEST_F(Output, FailsIfStandardOutputIsClosed) {
  fit("line.csv --target y --save model");
  write("long.csv", "x\n" + repeat("0.1234567890123\n", 600'000));
  expect_failure(shell("cat long.csv | warpfit predict model - >&-"), {"standard output"});
}

TEST_F(Output, SavesAllFilesOrNone) {
  write("page.html", "older");
  const std::string command = "fit line.csv --target y --report page.html --diagnostics rows.csv ";
  expect_failure(run(command + "--save /dev/full"), {"/dev/full"});
  expect_failure(run(command + "--save " + repeat("m", 300)), {"too long"});
  EXPECT_EQ(read("page.html"), "older");
  EXPECT_EQ(entries(), 2);
  EXPECT_EQ(run(command + "--save model").status, 0);
  EXPECT_EQ(entries(), 4);
}

TEST_F(Output, PredictsALineForEachEmptyRow) {
  fit_text("a,b,y\n1,0,1\n0,1,2\n", "--target y --no-intercept --save model");
  EXPECT_EQ(predict("a,b\n,\n1,1\n\n,\n"), "y\n\"\"\n3\n\"\"\n");
  EXPECT_EQ(predict(",\n1,1\n", "--names a,b"), "y\n\"\"\n3\n");
  fit_text("a,y\n1,2\n", "--target y --no-intercept --save model");
  EXPECT_EQ(predict("a\n1\n\n2\n\n"), "y\n2\n\"\"\n4\n");
}

TEST_F(Output, GroupedPredictionSkipsALevelThatTheGroupLacked) {
  write("shops.csv", "shop,size,y\n" +
                         repeat("a,l,8\na,m,4\na,s,2\nb,l,8\nb,s,2\nc,m,4\nc,s,2\n", 2) +
                         "b,m,NA\n");
  ASSERT_EQ(run("fit shops.csv --target y --group shop --save model").status, 0);
  const std::string output = predict("shop,size\na,m\nb,s\nc,m\nb,m\nc,l\n");
  expect_near(predictions(output), {4, 2, 4});
  EXPECT_THAT(output, ::testing::EndsWith("\n\"\"\n\"\"\n"));
}

TEST_F(Output, EachTargetOfAGroupHasItsOwnRowCount) {
  write("shops.csv", "shop,x,u,v\na,1,2,3\na,2,4,NA\na,3,7,9\na,4,8,12\n");
  const std::string output = run("fit shops.csv --target u,v --group shop").out;
  EXPECT_THAT(output, HasSubstr("a,u,ok,4,"));
  EXPECT_THAT(output, HasSubstr("a,v,ok,3,"));
}

TEST_F(Output, SolveRejectsRowsThatItHasCounted) {
  fit("line.csv --target y --save-accumulator a");
  fit_text("x,y\n3,7\n5,12\nND,1\n", "--target y --missing ND --save-accumulator b");
  fit_text("x,y\n6,7\n7,12\n", "--target y --save-accumulator c");
  expect_failure(shell("cp a copy; warpfit solve b a copy"), {"a and copy", "twice"});
  ASSERT_EQ(run("solve a b --save-accumulator total").status, 0);
  expect_failure(run("solve a b total --save-accumulator total"), {"a and total"});
  ASSERT_EQ(run("solve total c --save-accumulator total").status, 0);
  expect_failure(run("solve total c --save-accumulator total"), {"total and c"});
  expect_failure(run("solve b total"), {"b and total"});
  EXPECT_EQ(Json::parse(run("solve total --json").out)["rows_used"], 8);
}

// The residuals are 1 and -1, but for the row with its own dummy.
TEST_F(Output, ALargeFileWithAFillValueHasAnRmse) {
  const Json result =
      fit_text("x,fill,y\n0,1,1e20\n" + repeat("0,0,1\n0,0,-1\n1,0,3\n1,0,1\n", 90'000));
  EXPECT_NEAR(result["targets"][0]["residual_sd"], std::sqrt(360'000.0 / 359'998), 1e-9);
  EXPECT_THAT(shell("cat data.csv | warpfit fit - --target y").err, HasSubstr("instead of a pipe"));
}

// The test rows have a variance of 4 and residuals of 1 and -1.
TEST_F(Output, ReportHeadlinesNameTheirRows) {
  write("test.csv", "x,y\n0,0\n1,4\n");
  fit("line.csv --target y --test test.csv --report page.html");
  EXPECT_THAT(read("page.html"),
              ::testing::ContainsRegex("R², train[^R]*1\\.0000.*R², test[^R]*0\\.7500"));
  fit("line.csv --target y --test test.csv --model quantile --quantile 0.1,0.9 --report page.html");
  const std::string page = read("page.html");
  EXPECT_THAT(page, ::testing::ContainsRegex("Pinball loss of q0.1, test[^P]*0\\.5[^P]*50\\.0%"));
  EXPECT_THAT(page, ::testing::Not(HasSubstr("True y_q")));
}

}  // namespace
}  // namespace warpfit::testing
