// Columns of text and of dates, as features.
#include "cli/harness.hpp"
#include "cli/reader_support.hpp"

namespace warpfit::testing {
namespace {

using ::testing::HasSubstr;

// More rows than the reader looks at before it decides what a column holds.
constexpr int kLate = 3000;

class Columns : public ProgramTest {
 protected:
  Words terms(const std::string& text, const std::string& flags = "") {
    result = fit_text(text, "--target y " + flags);
    return {result["terms"].begin() + 1, result["terms"].end()};
  }
  void expect_warning(const char* words) const {
    EXPECT_THAT(result["warnings"].dump(), HasSubstr(words));
  }
  void expect_rejected(const std::string& text, const Words& words,
                       const std::string& flags = "") const {
    write("data.csv", text);
    expect_failure(run("fit data.csv --target y " + flags), words);
  }

  Json result;
};

TEST_F(Columns, TextGivesATermForEachLevelButTheFirstInByteOrder) {
  EXPECT_EQ(
      terms("k,y\nb,5\n b ,7\n\"é\",9\nZ,1\n\"Z \",3\né,11\n\"a\"\"\",20\na\",22\nb,6\nZ,2\n"),
      (Words{"k=a\"", "k=b", "k=é"}));
  expect_near(coefficients(result), {2, 19, 4, 8});
}

TEST_F(Columns, ALevelMayComeLate) {
  EXPECT_EQ(terms("k,y\n" + repeat("b,1\nc,2\n", 50'000) + "a,7\n"), (Words{"k=b", "k=c"}));
  expect_near(coefficients(result), {7, -6, -5});
}

TEST_F(Columns, ALevelOfDroppedRowsGivesNoTerm) {
  EXPECT_EQ(terms("k,y\na,NA\nb,1\nb,3\nc,5\nc,7\n,9\nb,2\n"), Words{"k=c"});
  EXPECT_EQ(result["rows_dropped"], 2);
}

TEST_F(Columns, TrueAndFalseIgnoreCase) {
  EXPECT_EQ(terms("k,y\nFALSE,1\nTRUE,4\ntrue,6\nFalse,3\nTRUE,5\nTRUE,5\nTRUE,5\nTRUE,5\n"),
            Words{"k=TRUE"});
  expect_near(coefficients(result), {2, 3});
}

TEST_F(Columns, LevelsThatLookAlikeStayApartWithAWarning) {
  for (const std::string other :
       {"café noir", "Café  noir", "Café noir.", "Cafe\u0301 noir", "Ｃafé noir"}) {
    EXPECT_EQ(terms("k,y\n" + repeat("Café noir,1\n" + other + ",2\n", 2)).size(), 1);
    expect_warning("look alike");
  }
  terms("k,y\n" + repeat("北,1\n南,2\nA+,3\nA-,4\n", 2));
  EXPECT_THAT(result["warnings"].dump(), ::testing::Not(HasSubstr("look alike")));
}

TEST_F(Columns, KeysThatLookAlikeStayApartWithAWarning) {
  write("keys.csv", "k,x,y\nNorth,1,2\nNorth,2,3\nSouth,3,5\nSouth,4,4\nNORTH,5,7\n");
  for (const std::string flag : {"--group k", "--cov cluster:k"}) {
    const Outcome outcome = run("fit keys.csv --target y " + flag);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("column 'k': 'North' and 'NORTH' look alike"));
  }
}

TEST_F(Columns, AGroupedFitNamesTheColumnThatLeavesNoRow) {
  write("gaps.csv", "k,x,y\na,1,NA\na,2,NA\nb,NA,5\n");
  EXPECT_THAT(run("fit gaps.csv --target y --group k").err, HasSubstr("column 'y' lacks 2 of 3"));
}

TEST_F(Columns, NumbersAreLevelsOnRequest) {
  EXPECT_EQ(terms("k,y\n4,1\n6,3\n10,7\n4,2\n", "--text k"), (Words{"k=4", "k=6"}));
}

TEST_F(Columns, AnIdentifierIsLeftOutUnlessAskedFor) {
  const std::string text = "k,x,y\n" + repeat(numbered_lines("id", 101, ",1,2"), 2) + "id0,2,3\n";
  EXPECT_EQ(terms(text), Words{"x"});
  EXPECT_EQ(terms(text, "--features k").size(), 100);
  EXPECT_EQ(terms("k,y\n" + repeat(numbered_lines("id", 100, ",2"), 2)).size(), 99);
}

TEST_F(Columns, AnIdentifierThatShowsLateDropsNoRow) {
  EXPECT_EQ(terms("k,c,y\n" + repeat("p,a,1\nq,b,2\n", kLate) + numbered_lines("id", 99, ",a,1") +
                  ",c,5\n"),
            (Words{"c=b", "c=c"}));
  EXPECT_EQ(result["rows_dropped"], 0);
  expect_warning("'k' is left out: it looks like an identifier");
}

TEST_F(Columns, TextWithOneValueIsLeftOut) {
  EXPECT_EQ(terms("k,x,y\nok,1,2\n,2,3\nok,3,5\n"), Words{"x"});
  EXPECT_EQ(result["rows_used"], 3);
  expect_warning("its only value is 'ok'");
}

TEST_F(Columns, AKindInDoubtIsSettledByTheWholeFile) {
  EXPECT_EQ(terms("k,y\n" + repeat(",1\n", kLate) + repeat("a,1\nb,2\n", 2)), Words{"k=b"});
  const std::string mixed = "k,y\n" + repeat("1,1\n1,1\na,2\n", kLate);
  EXPECT_EQ(terms(mixed + repeat("a,2\n", 2 * kLate)), Words{"k=a"});
  expect_rejected(mixed, {"line 4", "'a' is not a number", "--text"});
}

TEST_F(Columns, AFewQuantitiesAreText) {
  EXPECT_EQ(terms("k,y\n1st,1\n2nd,2\n1st,3\n2nd,5\n"), Words{"k=2nd"});
  expect_warning("'1st' is not a plain number");
}

TEST_F(Columns, LevelsHaveLimits) {
  expect_rejected("k,y\n" + numbered_lines("id", 17'000, ",1"),
                  {"line 16387", "'k'", "too many levels"}, "--features k");
  expect_rejected("k,y\n" + repeat("a,1\n", 4) + repeat("b", 4097) + ",2\n",
                  {"line 6", "4096 bytes"});
  expect_rejected("k,y\na,\nb,\na,\nb,\n,1\n", {"too few rows", "'y' lacks 4 of 5"});
}

TEST_F(Columns, ATestFileKeepsTheTrainingLevels) {
  const std::string text = "k,y\na,1\nb,2\nc,4\na,1\nb,2\nc,4\n";
  write("test.csv", "y,k\n7,c\n");
  terms(text, "--test test.csv");
  EXPECT_NEAR(result["targets"][0]["rmse"]["test"], 3, 1e-12);
  write("test.csv", "y,k\n7,c\n1,d\n");
  expect_rejected(text, {"test.csv, line 3", "level 'd'"}, "--test test.csv");
}

TEST_F(Columns, DatesAreDays) {
  for (const char* text : {"day,y\n1970-01-11,21\n1970-01-14,27\n1970-02-01,63\n",
                           "day;y\n11.01.1970;21\n14.01.1970;27\n01.02.1970;63\n",
                           "day,y\n1/11/1970,21\n1/14/1970 12:00,28\n2/1/1970,63\n",
                           "day,y\n\"Jan 11, 1970\",21\n14-Jan-70,27\n1 February 1970,63\n"}) {
    EXPECT_EQ(terms(text), Words{"day"});
    expect_near(coefficients(result), {1, 2});
  }
  expect_warning("'14-Jan-70' is read as 1970-01-14");
}

TEST_F(Columns, DayAndMonthAreOrderedByTheWholeColumnOrByAFlag) {
  const std::string text = "day,y\n" + repeat("01/01/1970,1\n02/01/1970,3\n", kLate);
  expect_rejected(text, {"line 3", "'02/01/1970'", "--dates day-first"});
  terms(text, "--dates month-first");
  expect_near(coefficients(result), {1, 2.0 / 31});
  terms(text + "13/01/1970,25\n");
  expect_near(coefficients(result), {1, 2});
  expect_rejected("day,y\n13/01/1970,1\n14/01/1970,2\n01/15/1970,3\n",
                  {"line 4", "--dates month-first"});
}

TEST_F(Columns, WordsForNothingAreLevels) {
  const std::string text = "k,y\n" + repeat("-,1\n\"NA\",2\nNa,3\nNone,4\nb,5\nNA,9\n,9\n", 3);
  EXPECT_EQ(terms(text), (Words{"k=NA", "k=Na", "k=None", "k=b"}));
  expect_near(coefficients(result), {1, 1, 2, 3, 4});
  expect_warning("dropped 6 rows with a missing value: column 'k' has 3 'NA', 3 empty");
  EXPECT_EQ(terms(text, "--missing None,-,NA"), Words{"k=b"});
  terms(text, "--missing ''");
  EXPECT_EQ(result["rows_dropped"], 3);
}

TEST_F(Columns, ACodeInAnotherColumnDropsALevel) {
  EXPECT_EQ(terms("k,y\na,-9.0\nb,1\nb,3\nc,5\nc,7\nb,2\n", "--missing=-9"), Words{"k=c"});
  expect_warning("column 'y' has 1 '-9'");
}

TEST_F(Columns, AModelKeepsItsLevelsAndMissingCodes) {
  terms("k,x,y\n" + repeat("None,0,1\nNA,0,3\nNone,1,2\nNA,-9,0\n", 2),
        "--missing=-9 --save model");
  write("new.csv", "k,x\nNone,2\nNA,2\n-,2\nNone,-9\n");
  const Outcome outcome = run("predict model new.csv");
  expect_near(predictions(outcome.out), {3, 5});
  EXPECT_THAT(outcome.out, ::testing::EndsWith("\n\"\"\n\"\"\n"));
}

TEST_F(Columns, WithoutAnInterceptTheFirstTextColumnHasEveryLevel) {
  const std::string text = "k,m,y\n" + repeat("a,p,10\nb,p,20\na,q,11\nb,q,21\n", 3) + "c,p,5\n";
  result = fit_text(text, "--target y --no-intercept --save model --report page.html");
  EXPECT_EQ(result["terms"], Json(Words{"k=a", "k=b", "k=c", "m=q"}));
  expect_near(coefficients(result), {10, 20, 5, 1});
  write("new.csv", "k,m\na,q\nc,p\n");
  expect_near(predictions(run("predict model new.csv").out), {11, 5});
  EXPECT_THAT(run("fit data.csv --target y --no-intercept").out, HasSubstr(" 'm=p'\n"));
  expect_near(coefficients(fit("data.csv --target y --no-intercept --split tail --test-split 0.2")),
              {10, 20, 1});
}

TEST_F(Columns, WithoutAnInterceptAnExogenousColumnHasEveryLevel) {
  result = fit_text("z,k,x,y\n" + repeat("p,a,1,12\nq,a,3,16\np,b,2,24\nq,b,5,30\n", 2),
                    "--target y --no-intercept --model iv --endogenous x --instruments z");
  EXPECT_EQ(result["terms"], Json(Words{"k=a", "k=b", "x"}));
  expect_near(coefficients(result), {10, 20, 2});
}

TEST_F(Columns, SpellingsOfAWholeNumberAreOneKey) {
  const std::string text =
      "k,x,y\n1,1,2\n1.0,2,3\n100000,3,7\n1e+05,4,4\n7.00,5,9\n7,6,5\nNone,1,1\n";
  terms(text, "--cov cluster:k");
  EXPECT_EQ(result["clusters"], 3);
  terms("k,y\n1.0,1\n2.0,5\n1,3\n", "--text k --save model");
  write("new.csv", "k\n2\n1\n");
  expect_near(predictions(run("predict model new.csv").out), {5, 2});
}

TEST_F(Columns, OtherEqualKeysNeedAFlag) {
  const std::string text = "k,x,y\n1.1,1,2\n1.10,2,3\n2,3,7\n2,4,4\n";
  expect_rejected(text, {"'1.1' and '1.10'", "--text"}, "--cov cluster:k");
  terms(text, "--cov cluster:k --text k");
  EXPECT_EQ(result["clusters"], 3);
}

TEST_F(Columns, DatesWithoutSeparatorsAreDays) {
  for (const char* text : {"day,y\n19700111,21\n19700131,61\n19700201,63\n",
                           "day,y\n19700111T120000,22\n19700131T000000,61\n19700201T000000,63\n",
                           "day,y\n197011,609\n197012,669\n197101,731\n197102,793\n"}) {
    terms(text);
    expect_near(coefficients(result), {1, 2});
  }
}

TEST_F(Columns, NumbersThatResembleDatesCanStayNumbers) {
  terms("x,y\n20230130,0\n20230131,1\n20230132,2\n");
  EXPECT_NEAR(coefficients(result)[1], 1, 1e-9);
  const std::string text = "x,y\n" + repeat("20230131,0\n20230201,70\n", 10) + "20230200,69\n";
  expect_rejected(text, {"line 22", "not a date", "--numeric"});
  terms(text, "--numeric x");
  EXPECT_NEAR(coefficients(result)[1], 1, 1e-9);
  terms("x,y\n0,20230131\n1,20230201\n");
  expect_near(coefficients(result), {20230131, 70});
}

TEST_F(Columns, ADateMustExistAndIsNoTarget) {
  expect_rejected("day,y\n2023-02-27,1\n2023-02-28,2\n2023-02-29,3\n", {"line 4", "not a date"});
  expect_rejected("x,y\n1,2023-02-27\n2,2023-02-28\n", {"line 2", "holds dates"});
}

}  // namespace
}  // namespace warpfit::testing
