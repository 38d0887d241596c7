// A file as people save it gives the clean file's fit, or a message that names the cause.
#include "cli/harness.hpp"
#include "cli/reader_support.hpp"

namespace warpfit::testing {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

constexpr const char* kClean = "x,y\n1.5,1200.5\n-2.5,2100\n3.25,3300.25\n5,4100\n";

std::string utf16(std::string_view ascii, bool big_endian) {
  std::string bytes;
  for (const char byte : ascii)
    bytes += big_endian ? std::string{'\0', byte} : std::string{byte, '\0'};
  return bytes;
}

struct Variant {
  std::string name;
  std::string text;
  std::string flags = "--target y";
};

std::vector<Variant> variants() {
  return {
      {"CrLf", "x,y\r\n1.5,1200.5\r\n-2.5,2100\r\n3.25,3300.25\r\n5,4100"},
      {"MixedLineEnds", "x,y\r1.5,1200.5\r\r\n-2.5,2100\n3.25,3300.25\r5,4100\r"},
      {"Utf8Mark", "\xef\xbb\xbf"s + kClean},
      {"Utf16Little", "\xff\xfe" + utf16(kClean, false)},
      {"Utf16Big", "\xfe\xff" + utf16(kClean, true)},
      {"Utf16Named", utf16(kClean, false), "--target y --encoding UTF-16LE"},
      {"Windows1252", "x,Gr\xf6\xdf\x65\n1.5,1200.5\n-2.5,2100\n3.25,3300.25\n5,4100\n",
       "--target GRÖßE --encoding windows-1252"},
      {"Tabs", "x\ty\n1.5\t1200.5\n-2.5\t2100\n3.25\t3300.25\n5\t4100\n"},
      {"Bars", "x|y\n1.5|1200.5\n-2.5|2100\n3.25|3300.25\n5|4100\n"},
      {"Aligned", "   x       y\n 1.5  1200.5\n-2.5\t2100 \n3.25 3300.25\n   5    4100"},
      {"AlignedComment", "# run 7\n# x y\n1.5 1200.5\n-2.5 2100\n3.25 3300.25\n5 4100\n"},
      {"AlignedDecimalCommas", "x y\n1,5 1200,5\n-2,5 2100\n3,25 3300,25\n5 4100\n"},
      {"TabsWithSpacedText",
       "the road\tx\ty\nA 1\t1.5\t1200.5\nA 2\t-2.5\t2100\nB 3\t3.25\t3300.25\n"
       "B 4\t5\t4100\n"},
      {"Padded",
       "X , Y \n1.5, 1200.5\n\n -2.5 , 2100\n  \n3.25, \"3300.25\" \n,\n5,\u00a04100\n,\n"},
      {"Quotes",
       "\"a, b\",\"x\",\"y\"\n\"c\nd\",\"1.5\",\"1200.5\"\n\"e \"\"f\"\",\",-2.5,2100\n"
       "5\" g,3.25,3300.25\n\"h\" i,5,4100\n"},
      {"NameWithComma", "x,\"y, m\"\n1.5,1200.5\n-2.5,2100\n3.25,3300.25\n5,4100\n",
       "--target '\"y, m\"'"},
      {"NoHeader", "1.5,1200.5\n-2.5,2100\n3.25,3300.25\n5,4100\n", "--target c2"},
      {"NoHeaderDecimalCommas", "1,5;1200,5\n-2,5;2100\n3,25;3300,25\n5;4100\n", "--target c2"},
      {"TitleWithoutHeader", "Sales, by region\n1,5;1200,5\n-2,5;2100\n3,25;3300,25\n5;4100\n",
       "--target c2"},
      {"NamesReplaceHeader", kClean, "--names a,b --target b"},
      {"NameAsValue", "b,1.5,1200.5\nc,-2.5,2100\nd,3.25,3300.25\ne,5,4100\n",
       "--names id,a,b --target b --features a"},
      {"NumbersAsNames", "2019,2020\n1.5,1200.5\n-2.5,2100\n3.25,3300.25\n5,4100\n",
       "--target 2020"},
      {"Titles", "Sales, by quarter\nPrepared in 2020\n\n"s + kClean},
      {"ExportDetails", "y,\nRows,4\n,\n"s + kClean},
      {"SeparatorLine", "sep=;\nx;y\n1.5;1200.5\n-2.5;2100\n3.25;3300.25\n5;4100\n"},
      {"RowIndex", ",x,y\n0,1.5,1200.5\n1,-2.5,2100\n2,3.25,3300.25\n7,5,4100\n"},
      {"RowIndexAndNames", ",x,y\n0,1.5,1200.5\n1,-2.5,2100\n2,3.25,3300.25\n7,5,4100\n",
       "--names a,b --target b"},
      {"RowNames",
       "\"x\" \"y\"\n\"1\" 1.5 1200.5\n\"2\" -2.5 2100\n\"3\" 3.25 3300.25\n\"4\" 5 4100\n"},
      {"TrailingSeparators", "x,y\n1.5,1200.5,\n-2.5,2100,\n3.25,3300.25,\n5,4100,\n"},
      {"EmptyColumns", "x,,notes,y,\n1.5,,,1200.5,\n-2.5,,NA,2100,\n3.25,,,3300.25,\n5,,,4100,\n"},
      {"RepeatedNameUnused",
       "a,a,x,y\n1,1,1.5,1200.5\n1,2,-2.5,2100\n4,3,3.25,3300.25\n1,1,5,4100\n",
       "--target y --ignore a"},
      {"Spellings", "x,y\n+1.5,1.2005E3\n\u22122.5,2100.\n325e-2,3300.25\n005,4100\n"},
      {"ThousandsCommas", "x,y\n1.5,\"1,200.5\"\n-2.5,\"2,100\"\n3.25,\"3,300.25\"\n5,\"4,100\"\n"},
      {"ThousandsPoints", "x;y\n1,5;1.200,5\n-2,5;2.100\n3,25;3.300,25\n5;4.100\n"},
      {"ThousandsSpaces", "x;y\n1,5;1\u00a0200,5\n-2,5;2 100\n3,25;3\u202f300,25\n5;4'100\n"},
      {"QuotedDecimalCommas",
       "x,y\n\"1,5\",\"1200,5\"\n\"-2,5\",2100\n\"3,25\",\"3300,25\"\n5,4100\n"},
      {"Flags", "x;y\n1,500;1200,5\n-2,500;2100\n3,250;3300,25\n5;4100\n",
       "--target y --separator semicolon --decimal comma"},
      {"Footer", kClean + "\nCopyright 2021, Example Inc.\nAll rights reserved\n"s},
      {"FooterWithoutEmptyLine", kClean + "Source: the survey of 2020\n"s},
      {"FooterOfRowCount", "x|y\n1.5|1200.5\n-2.5|2100\n3.25|3300.25\n5|4100\n(4 rows)\n"},
      {"PaddedFooter", kClean + ",\n\"Notes:\nprovisional\",\nRows,4\n,\n"s},
      {"AlignedFooter", "x y\n1.5 1200.5\n-2.5 2100\n3.25 3300.25\n5 4100\n\nCopyright 2021\n"},
      {"SkippedRows",
       "n,x,y\nCodes:,1,2\na,1.5,1200.5\nb,-2.5,2100\nTotal,-1\nc,3.25,3300.25\nd,5,4100\n",
       "--target y --skip-rows Codes:,Total"},
      {"SkippedNumericLabel", kClean + "9999,1\n"s, "--target y --skip-rows 9999"},
      {"LiteralQuotes", "n,x,y\n\"a,1.5,1200.5\n\"b, c\",-2.5,2100\n\",3.25,3300.25\n12\",5,4100\n",
       "--target y --quotes single-line"},
      {"MultiLineQuotes", "n,x,y\n\"a,1,2\nb\",1.5,1200.5\nc,-2.5,2100\nd,3.25,3300.25\ne,5,4100\n",
       "--target y --quotes multi-line"},
      {"MissingCodes", kClean + "ND,1\n1,***\n-200,1\n1,\"-200.0\"\n1,-2e2\nNA,1\n"s,
       "--target y --missing 'ND,***' --missing -200"},
      {"MissingCodeWithDecimalComma",
       "x;y\n1,5;1200,5\n-2,5;2100\n-99,99;1\n3,25;3300,25\n5;4100\n",
       "--target y --missing=-99.99"},
      {"MissingValues",
       kClean + "NA,1\n1,nan\n?,1\n#N/A,1\n#DIV/0!,1\n,1\nnull,1\n1,\"\"\n-,1\n"s}};
}

template <class Case>
std::string case_name(const ::testing::TestParamInfo<Case>& info) {
  return info.param.name;
}

class SavedFile : public ProgramTest, public ::testing::WithParamInterface<Variant> {};

TEST_P(SavedFile, GivesTheCleanFit) {
  const Json result = fit_text(GetParam().text, GetParam().flags);
  EXPECT_EQ(result["rows_used"], 4);
  EXPECT_EQ(coefficients(result), coefficients(fit_text(kClean)));
}

INSTANTIATE_TEST_SUITE_P(Reader, SavedFile, ::testing::ValuesIn(variants()), case_name<Variant>);

struct Fault {
  std::string name;
  std::string text;
  Words words;
  std::string flags = "--target y";
};

std::vector<Fault> faults() {
  const std::string float32 = "--target y --precision float32";
  return {
      {"Empty", "", {"data.csv is empty"}},
      {"OnlySeparators", " \n,,\n\n", {"is empty"}},
      {"OnlyHeader", "x,y\n", {"no rows"}},
      {"TooFewRows", "a,b,y\n1,2,3\n2,1,NA\n4,5,6\n", {"too few rows", "3 terms", "1 dropped"}},
      {"NoCompleteRow", "x,y\n1,\n,2\n,3\n", {"too few rows", "'x' lacks 2 of 3"}},
      {"EmptyTarget", "x,y\n1,\n2,\n", {"'y' has no values"}},
      {"UnknownColumn", "area,price\n1,2\n", {"'prize'", "did you mean 'price'"}, "--target prize"},
      {"SwappedLetters", "area,mpg\n1,2\n", {"did you mean 'mpg'"}, "--target mgp"},
      {"UnknownWithoutHeader", "1,2\n3,4\n", {"no column 'y'", "'c2'", "--names"}},
      {"WrongNameCount", kClean, {"3 names", "2 columns"}, "--names a,b,y --target y"},
      {"RepeatedName", "x,x,y\n1,2,3\n2,1,4\n3,5,1\n", {"columns 1 and 2", "'x'"}},
      {"Infinity", "x,y\r\n1,2\r\r\n\r-Infinity,6\n", {"line 4", "column 'x'", "infinite"}},
      {"Overflow", "x,y\n1,2\n2,1e999\n", {"line 3", "column 'y'", "infinite"}},
      {"Float32Overflow", "x,y\n1,2\n1e39,3\n", {"line 3", "'x'", "float32"}, float32},
      {"Float32Underflow", "x,y\n1e-44,2\n3e-44,3\n", {"'x'", "float32"}, float32},
      {"StrayWord", kClean + "6O,1\n"s, {"line 6", "column 'x'", "'6O'"}},
      {"TwoSigns", kClean + "--6,1\n"s, {"line 6", "'--6'"}},
      {"StrayWordFirst", "6O,1\n2,3\n4,5\n", {"line 1", "'6O'"}, "--target c2"},
      {"ShortRow", kClean + "7\n"s, {"line 6", "1 field"}},
      {"ShortRowFirst", "7\n2,3\n4,5\n", {"line 1", "1 field"}, "--target c2"},
      {"ShortRowLate", kClean + repeat("1,2\n", 3000) + "7", {"line 3006", "1 field"}},
      {"LongRowLate", kClean + repeat("1,2\n", 3000) + "7,5,1\n", {"line 3006", "3 fields"}},
      {"UnquotedDecimalCommas", "x,y\n1,5,2\n1,7,3\n2,5,4\n", {"line 2", "3 fields"}},
      {"UnclosedQuote", "n,x,y\na,1,2\n\"b,2,3\nc,3,5\n\"d\",4,4\n", {"line 3", "quote"}},
      {"UnitsRow", "x,y\nm,kg\n1,2\n2,3\n3,5\n", {"line 2", "'m'"}},
      {"Currency", "x,z,y\n$1,1,2\n$2,4,3\n$3,2,5\n", {"line 2", "'$1'", "plain number"}},
      {"LabelledTotal", "n,x,y\na,1,2\nb,2,3\nTotal,3,5\n", {"line 4", "--keep-totals"}},
      {"BareTotal", "x,y\n1,2\n2,3\n3,5\n4,4\n5,7\n15,21\n", {"line 7", "totals"}},
      {"RowsAfterNote", kClean + "\nAnnual figures\n1,2\n"s, {"line 7", "1 field"}},
      {"TruncatedLastRow", "n,x,y\na,1,2\nb,2,3\nc,3,5\nNew Yo", {"line 5", "1 field"}},
      {"StrayQuotes", "n,x,y\na,1,2\n\"b,2,3\nc,3,5\n12\",4,4\nd,5,1\n", {"line 3", "--quotes"}},
      {"StrayQuotesInTwoColumns",
       "n,x,y,m\na,1,2,a\n\"b,2,3,a\nc,3,5,4\"\nd,5,1,a\n",
       {"line 3", "--quotes"}},
      {"StrayQuoteInHeader", "x,y,\"n\n1,2,a\n2,3,4\"\n3,5,b\n4,4,c\n", {"line 1", "--quotes"}},
      {"DittoMarksLate",
       "x,y,n\n" + repeat("1,2,a\n", 90'000) + "2,3,\"\n3,5,\"\n",
       {"line 90002", "--quotes"},
       "--target y --features x"},
      {"ListForOneColumn", kClean, {"one column"}, "--target y --cov cluster:x,y"},
      {"Transform", kClean, {"transforms"}, "--target y --features 'log(x)'"},
      {"CodePointOutOfRange", "x,y,n\n1,2,a\n2,3,\xf4\x90\x80\x80\n", {"line 3", "--encoding"}},
      {"AmbiguousComma", "x,y\n1,\"1,200\"\n2,950\n", {"line 2", "1200 or 1.2", "--decimal"}},
      {"AmbiguousPoint", "x;y\n1;950\n2;1.200\n", {"line 3", "--decimal"}},
      {"AmbiguousLate", "x;y\n" + repeat("1;2\n", 3000) + "2;1,500\n", {"line 3002", "--decimal"}},
      {"MixedMarks", kClean + "\"1,5\",2\n"s, {"line 6", "--decimal comma"}},
      {"OneMistypedMark", "x;y\n1;1,234\n2;2,345\n3;3.5\n4;4,567\n", {"--decimal"}},
      {"BadGrouping", kClean + "1,\"12,00.5\"\n"s, {"line 6", "not a number"}},
      {"TextTarget", "x,y\n1,a\n2,b\n", {"line 2", "'y'", "text"}},
      {"NotUtf8", "x,y,n\n1,2,a\n2,3,\xe9\n", {"line 3", "--encoding"}},
      {"Utf16WithoutMark", utf16(kClean, false), {"--encoding"}},
      {"CutUtf16", "\xff\xfe" + utf16(kClean, false) + "1", {"line 6", "UTF-16LE"}},
      {"CutGzip", "\x1f\x8b\x08", {"gzip", "cut short"}},
      {"Zstd", "\x28\xb5\x2f\xfd", {"zstd -dc"}},
      {"LongName", repeat("n", 4097) + ",y\n1,2\n", {"column 1", "4096 bytes"}},
      {"Workbook", "PK\x03\x04", {"CSV"}},
      {"TooManyColumns", repeat("1,", 100'001) + "1\n", {"more than 100000 columns"}},
      {"TooManyFeatures", repeat("1,", 17'000) + "1\n", {"at most 16384"}, "--target c1"}};
}

class FaultyFile : public ProgramTest, public ::testing::WithParamInterface<Fault> {};

TEST_P(FaultyFile, GetsAMessageThatNamesTheCause) {
  write("data.csv", GetParam().text);
  expect_failure(run("fit data.csv " + GetParam().flags), GetParam().words);
}

INSTANTIATE_TEST_SUITE_P(Reader, FaultyFile, ::testing::ValuesIn(faults()), case_name<Fault>);

using Reader = ProgramTest;

TEST_F(Reader, WarnsOfWhatItLeavesOutOrPresumes) {
  const std::pair<std::string, const char*> cases[] = {
      {"id,x,y\nab,1,2\ncd,2,3\nef,3,6\n", "'id' is left out: it looks like an identifier"},
      {"notes,x,y\n,1,2\n,2,3\n", "'notes' is left out: it has no values"},
      {"Title\n\n"s + kClean, "line 3: the table starts here"},
      {"x,y\n1,1,2\n2,5,3\n", "row index"},
      {"x\ty\n1\t1.200\n2\t950\n", "--decimal comma"}};
  for (const auto& [text, warning] : cases) {
    const Json result = fit_text(text);
    EXPECT_EQ(result["terms"], Json(Words{"intercept", "x"}));
    EXPECT_THAT(result["warnings"].dump(), HasSubstr(warning));
  }
  EXPECT_THAT(fit_text("0,1,2\n1,5,2\n4,4,3\n", "--target c3")["warnings"].dump(),
              HasSubstr("if it is a header"));
}

TEST_F(Reader, TakesTheDecimalMarkFromOtherColumns) {
  expect_near(coefficients(fit_text("x;y\n0,5;1.000\n1,5;3.000\n")), {0, 2000});
  expect_near(coefficients(fit_text("x;y\n0.5;1.000\n1.5;3.000\n")), {0, 2});
}

TEST_F(Reader, KeepsAColumnWhoseValuesStartLate) {
  const Json result = fit_text("x,y\n" + repeat(",1\n", 5000) + "1,3\n2,5\n");
  expect_near(coefficients(result), {1, 2});
  EXPECT_EQ(result["rows_dropped"], 5000);
}

// The padding moves the footer, byte by byte, across the end of the first block.
TEST_F(Reader, FindsAFooterAcrossBlocks) {
  constexpr int kRowCount = 65'525;
  const std::string rows = repeat("1,2\n", kRowCount) + "2,4\n\nThe end\nof the notes\n";
  for (int padding = 10; padding < 40; ++padding) {
    const Json result = fit_text("x,y" + repeat(" ", padding) + "\n" + rows);
    ASSERT_EQ(result["rows_used"], kRowCount + 1) << padding;
    ASSERT_THAT(result["warnings"][0], HasSubstr("line 65529: the table ends")) << padding;
  }
}

TEST_F(Reader, DescribePassesOverPaddedTitles) {
  write("data.csv", "Sales report,,\nYear,2024,\nregion,price,units\nN,1,2\nS,2,3\nN,4,5\n");
  const Json result = Json::parse(run("describe data.csv --json").out);
  EXPECT_EQ(result["rows"], 3);
  EXPECT_EQ(result["columns"][1]["name"], "price");
}

TEST_F(Reader, AdvisesOnlyFlagsThatApplyToTheColumn) {
  write("data.csv", "x,w,y\n1,1,2\n2,ND,3\n3,1,5\n4,2,4\n");
  for (const std::string flags : {"--target w", "--target y --weights w"}) {
    const Outcome outcome = run("fit data.csv " + flags);
    expect_failure(outcome, {"'ND'", "--missing"});
    EXPECT_THAT(outcome.err, ::testing::Not(::testing::ContainsRegex("--text|--ignore")));
    EXPECT_EQ(fit("data.csv --missing ND " + flags)["rows_used"], 3);
  }
}

TEST_F(Reader, PrefersAnExactName) {
  expect_near(coefficients(fit_text("Y,y\n1,3\n2,5\n")), {1, 2});
}

TEST_F(Reader, KeepsARowOfTotalsOnRequest) {
  EXPECT_EQ(fit_text("n,x,y\na,1,2\nb,2,3\nTotal,3,5\n", "--target y --keep-totals")["rows_used"],
            3);
}

}  // namespace
}  // namespace warpfit::testing
