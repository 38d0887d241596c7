#include <cmath>

#include "cli/harness.hpp"
#include "warpfit/network_model.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

class PredictCommand : public ProgramTest {
 protected:
  // y = 1 + 2a + 10b
  LinearModel model{.features = 2,
                    .targets = 1,
                    .intercepts = {1},
                    .coefficients = {2, 10},
                    .feature_names = {"a", "b"},
                    .target_names = {"y"}};

  Outcome predict_text(std::string_view text, const std::string& flags = "") const {
    save_model(model, path() / "model");
    write("data.csv", text);
    return run("predict model data.csv " + flags);
  }
};

TEST_F(PredictCommand, UsesWhatFitSaved) {
  fit_text("a,twice,y\n1,2,3\n2,4,5\n4,8,9\n", "--target y --save model");
  const Outcome outcome = shell("printf 'twice,a\\n20,10\\n' | warpfit predict model -");
  expect_near(predictions(outcome.out), {21});
}

TEST_F(PredictCommand, MatchesColumnsByName) {
  EXPECT_EQ(predict_text("note;B;y;a\nup;1;?;0,5\ndown;2;oops;-1\n").out, "y\n12\n19\n");
  EXPECT_EQ(predict_text("1 2\n3 4\n", "--names b,a").out, "y\n15\n39\n");
  EXPECT_EQ(predict_text("a,b\n").out, "y\n");
}

TEST_F(PredictCommand, TakesColumnsInOrderForAModelWithoutNames) {
  model.feature_names.clear();
  model.target_names.clear();
  EXPECT_EQ(predict_text("1,2\n3,4\n").out, "y1\n23\n47\n");
  expect_failure(predict_text("1,2,3\n"), {"2 features", "3 columns"});
}

TEST_F(PredictCommand, KeepsALineForARowWithAMissingValue) {
  const Outcome outcome = predict_text("a,b\n1,1\nNA,1\n,\n2,\n0,0\n");
  EXPECT_EQ(outcome.out, "y\n13\n\"\"\n\"\"\n\"\"\n1\n");
  EXPECT_THAT(outcome.err, HasSubstr("no prediction for 3 rows"));
  EXPECT_THAT(outcome.err, HasSubstr("column 'a' has 1 'NA'; column 'b' has 1 empty"));
}

TEST_F(PredictCommand, ReadsASingleColumn) {
  model = {1, 2, true, {0, 1}, {2, 0}, {"a"}, {"u", "v"}};
  EXPECT_EQ(predict_text("a\n1.5\n\"\"\n2").out, "u,v\n3,1\n,\n4,1\n");
  EXPECT_EQ(predict_text("a\n1,5\n2,25\n").out, "u,v\n3,1\n4.5,1\n");
  EXPECT_EQ(predict_text("1,5\n2,25\n", "--names a").out, "u,v\n3,1\n4.5,1\n");
}

TEST_F(PredictCommand, PrintsNumbersThatRoundTrip) {
  model.intercepts = {0};
  model.coefficients = {1, 0};
  EXPECT_EQ(
      predictions(predict_text("a,b\n0.30000000000000004,0\n-1.2345678901234567e-300,0\n").out),
      (Numbers{0.30000000000000004, -1.2345678901234567e-300}));
}

TEST_F(PredictCommand, WritesHeadersThatStayText) {
  const std::pair<const char*, const char*> cases[] = {{"=1+1", "'=1+1"},
                                                       {" @SUM(A1)", "' @SUM(A1)"},
                                                       {"-x", "'-x"},
                                                       {"+a,b", "\"'+a,b\""},
                                                       {"a;=b", "\"a;'=b\""},
                                                       {"5\" disk", "\"5\"\" disk\""},
                                                       {"\t=a\n\x1b", "\\x09=a\\n\\x1b"},
                                                       {"价格", "价格"}};
  for (const auto& [name, cell] : cases) {
    model.target_names = {name};
    EXPECT_EQ(predict_text("a,b\n0,0\n").out, std::string(cell) + "\n1\n");
  }
}

// Most line ends lie inside quotes, so most cuts between chunks are wrong at first.
TEST_F(PredictCommand, KeepsTheOrderOfALargeFileOnAnyThreadCount) {
  constexpr int kRows = 60'000;
  std::string text = "a,note,b\r\n";
  Numbers expected;
  for (int row = 0; row < kRows; ++row) {
    text += std::to_string(row) +
            ",\"looks like rows:\r\n7,x,7\r\n8,\"\"é\"\",8\r\n9,x,9\r\nbut is not\"," +
            std::to_string(row % 7) + "\r\n";
    expected.push_back(1 + 2 * row + 10 * (row % 7));
  }
  for (const char* threads : {"--threads 1", "--threads 2", "--threads 7"}) {
    EXPECT_TRUE(predictions(predict_text(text, threads).out) == expected) << threads;
  }
  const std::string rows = text.substr(text.find('\n') + 1);
  expect_failure(predict_text(text + "first,x,1\r\n" + rows + "second,x,1\r\n", "--threads 7"),
                 {"line 300002", "'first'"});
  expect_failure(predict_text(text + "1,\xe9,1\r\n"), {"line 300002", "--encoding"});
}

TEST_F(PredictCommand, EncodesTextAndDatesAsTheFitDid) {
  using enum SourceColumn::Kind;
  model.source_columns = {{"a", date}, {"k", text, {"FALSE", "TRUE"}}};
  EXPECT_EQ(predict_text("k,a\n true ,1970-01-03\nFALSE,4 Jan 1970\n,1970-01-01\nnew,\n").out,
            "y\n15\n7\n\"\"\n\"\"\n");
  expect_failure(predict_text("k,a\nTRUE,1970-01-03\nmaybe,1970-01-03\n"),
                 {"line 3", "column 'k'", "level 'maybe'", "'FALSE', 'TRUE'"});
  expect_failure(predict_text("k,a\nTRUE,19727\n"), {"line 2", "not a date"});
  expect_failure(predict_text("k,a\nTRUE,1/2/1970\n"), {"--dates"});
  EXPECT_EQ(predict_text("k,a\nTRUE,1/2/1970\n", "--dates month-first").out, "y\n13\n");
}

TEST_F(PredictCommand, ReadsATableOfNothingButText) {
  model.source_columns = {{"k", SourceColumn::Kind::text, {"Zone 1", "Zone 2", "Zone 3"}}};
  EXPECT_EQ(predict_text("k\nZone 2\nZone 1\n").out, "y\n3\n1\n");
  EXPECT_EQ(predict_text("note,k\na,Zone 2\nb,Zone 1\n").out, "y\n3\n1\n");
  EXPECT_EQ(predict_text("Zone 2\nZone 1\n", "--names k").out, "y\n3\n1\n");
}

TEST_F(PredictCommand, RunsANetwork) {
  // y = 1 + 3 relu(2a - b)
  const NetworkModel network{.layers = {{2, 1, {2, -1}, {0}}, {1, 1, {3}, {1}}},
                             .feature_scaling = {{0, 0}, {1, 1}},
                             .target_scaling = {{0}, {1}},
                             .feature_names = {"a", "b"}};
  save_model(network, path() / "network");
  write("data.csv", "b,a\n1,2\n5,1\n,1\n");
  EXPECT_EQ(run("predict network data.csv").out, "y1\n10\n1\n\"\"\n");
  expect_failure(run("predict network data.csv --interval confidence"), {"least squares"});
}

TEST_F(PredictCommand, GivesIntervals) {
  // Group means 2 and 12, each of two rows; s^2 = 2 on 2 degrees of freedom, where the t quantile
  // is level * sqrt(2 / (1 - level^2)).
  fit_text("k,y\na,1\na,3\nb,11\nb,13\n", "--target y --save fitted");
  write("new.csv", "k,other\nb,1\n,1\n");
  const Outcome outcome = run("predict fitted new.csv --interval confidence");
  EXPECT_THAT(outcome.out, ::testing::StartsWith("y,y_low,y_high\n"));
  EXPECT_THAT(outcome.out, ::testing::EndsWith("\n,,\n"));
  const double mean = 0.95 * std::sqrt(2 / (1 - 0.95 * 0.95));
  expect_near(predictions(outcome.out), {12, 12 - mean, 12 + mean});
  const double row = 0.5 * std::sqrt(2 / 0.75) * std::sqrt(3);
  expect_near(predictions(run("predict fitted new.csv --interval prediction --level 0.5").out),
              {12, 12 - row, 12 + row});
  expect_failure(predict_text("a,b\n1,2\n", "--interval confidence"), {"standard errors"});
}

TEST_F(PredictCommand, RejectsBadInput) {
  expect_failure(predict_text("a,bb\n1,2\n"), {"no column 'b'", "did you mean 'bb'"});
  expect_failure(predict_text("a,b\n1,2\n3,inf\n"), {"line 3", "'b'", "infinite"});
  expect_failure(predict_text(""), {"empty"});
  expect_failure(predict_text("a,b\n1,2\n1,1e308\n"), {"line 3", "range"}, 3);
  expect_failure(predict_text("a,b\n1,2\n", "> /dev/full"), {"standard output"});
  expect_failure(run("predict data.csv model"), {"not a warpfit model"});
  write("model", read("model").substr(0, 100));
  expect_failure(run("predict model data.csv"), {"damaged"});
}

}  // namespace
}  // namespace warpfit::testing
