#include "design/table_reader.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "design/split.hpp"
#include "support/temporary_directory.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::ThrowsMessage;

class DatasetTest : public ::testing::Test, protected testing::TemporaryDirectory {
 protected:
  TableReader open(std::string_view text, const ColumnSelection& roles, int threads = 0) {
    write("data.csv", text);
    return {path() / "data.csv", {.threads = threads}, roles, warnings};
  }

  // Row i is on line 2 + 2i, has x = i, and lacks y if i ends in 0.
  static std::string long_table(int rows) {
    std::string text = "x,note,y\n";
    for (int i = 0; i < rows; ++i) {
      text += std::to_string(i) + (i % 10 == 0 ? ",\"a\nb\",\n" : ",\"a\nb\",1\n");
    }
    return text;
  }

  Warnings warnings;
};

TEST_F(DatasetTest, GivesEachRoleItsColumn) {
  TableReader table = open(
      "firm,x,w,day,y\nb,1,2,1970-01-03,5\n\n7,2,0,1970-01-02,6\n,3,1,1970-01-01,7\n b "
      ",4,3,1970-01-09,8\n",
      {.targets = {"Y"}, .weights = "w", .keys = {"firm"}, .time = "day"});
  const EncodedChunk<double> samples = table.load<double>();
  EXPECT_THAT(table.target_names(), ElementsAre("y"));
  EXPECT_THAT(samples.values, ElementsAre(1, 5, 2, 6, 4, 8));
  EXPECT_THAT(samples.weights, ElementsAre(2, 0, 3));
  EXPECT_THAT(samples.times, ElementsAre(2, 1, 8));
  EXPECT_THAT(samples.keys[0], ElementsAre(0, 1, 0));
  EXPECT_THAT(table.key_labels(0), ElementsAre("b", "7"));
  EXPECT_THAT(samples.lines, ElementsAre(2, 4, 6));
  EXPECT_EQ(samples.rows_dropped, 1);
}

TEST_F(DatasetTest, ReadsOneColumnInSeveralRoles) {
  const EncodedChunk<float> samples =
      open("x,y\n5,1\n2,3\n5,4\n",
           {.targets = {"y"}, .features = {"x"}, .weights = "x", .keys = {"x"}, .time = "x"})
          .load<float>();
  EXPECT_THAT(samples.values, ElementsAre(5, 1, 2, 3, 5, 4));
  EXPECT_THAT(samples.weights, ElementsAre(5, 2, 5));
  EXPECT_THAT(samples.times, ElementsAre(5, 2, 5));
  EXPECT_THAT(samples.keys[0], ElementsAre(0, 1, 0));
}

TEST_F(DatasetTest, NamesTheLineOfANegativeWeight) {
  TableReader table = open("x,w,y\n1,1,2\n2,-0.5,3\n", {.targets = {"y"}, .weights = "w"});
  EXPECT_THAT([&] { table.load<double>(); },
              ThrowsMessage<InvalidArgument>(HasSubstr("line 3, column 'w': the weight -0.5")));
}

TEST_F(DatasetTest, KeepsIncompleteRowsOnRequest) {
  const EncodedChunk<double> samples =
      open("g,x,y\na,1,\n,2,3\na,,4\na,5,6\n",
           {.targets = {"y"}, .keys = {"g"}, .keep_incomplete = true})
          .load<double>();
  EXPECT_THAT(samples.values, ElementsAre(1, IsNan(), 2, 3, IsNan(), 4, 5, 6));
  EXPECT_THAT(samples.keys[0], ElementsAre(0, std::numeric_limits<Index>::min(), 0, 0));
  EXPECT_EQ(samples.rows_dropped, 0);
}

TEST_F(DatasetTest, CutsTheSameChunksOnAnyThreadCountAndInEachPass) {
  constexpr int kRows = 100'001;
  const std::string text = long_table(kRows);
  for (const int threads : {1, 5}) {
    TableReader table = open(text, {.targets = {"y"}, .features = {"x"}, .replay = true}, threads);
    for (int pass = 0; pass < 2; ++pass) {
      std::vector<Index> sizes;
      Index dropped = 0;
      Index misplaced = 0;
      double last = 0;
      table.read<double>([&](const EncodedChunk<double>& chunk) {
        sizes.push_back(chunk.rows());
        dropped += chunk.rows_dropped;
        for (Index i = 0; i < chunk.rows(); ++i) {
          const double x = chunk.values[2 * i];
          if (x <= last || chunk.lines[i] != 2 + 2 * static_cast<Index>(x)) ++misplaced;
          last = x;
        }
      });
      EXPECT_THAT(sizes, ElementsAre(65'536, 90'000 - 65'536));
      EXPECT_EQ(dropped, 10'001);
      EXPECT_EQ(misplaced, 0);
    }
  }
}

TEST_F(DatasetTest, PassesOnWhatTheConsumerThrows) {
  TableReader table = open(long_table(200'000), {.targets = {"y"}, .features = {"x"}}, 4);
  EXPECT_THROW(table.read<double>([](const EncodedChunk<double>&) { throw DeviceError("full"); }),
               DeviceError);
}

TEST_F(DatasetTest, RejectsAFileThatIsShortenedAndIgnoresGrowth) {
  const std::string text = long_table(50'000);
  TableReader table = open(text, {.targets = {"y"}, .features = {"x"}, .replay = true});
  std::ofstream(path() / "data.csv", std::ios::app) << "7,more,7\n";
  EXPECT_EQ(table.load<double>().rows(), 45'000);
  std::filesystem::resize_file(path() / "data.csv", text.size() / 2);
  EXPECT_THAT([&] { table.load<double>(); }, ThrowsMessage<FileError>(HasSubstr("shortened")));
}

TEST_F(DatasetTest, SplitsEveryPartOfARowAlike) {
  std::string text = "x,w,y\n";
  for (int line = 2; line < 42; ++line) {
    text += std::to_string(line) + ',' + std::to_string(line) + ",1\n";
  }
  TableReader table = open(text, {.targets = {"y"}, .weights = "w", .keys = {"w"}, .time = "w"});
  EncodedChunk<double> samples = table.load<double>();
  std::vector<SourceColumn> columns = table.columns();
  split_samples(samples, columns, {.test = 0.5}, warnings);
  EXPECT_FALSE(std::ranges::is_sorted(samples.lines));
  for (Index i = 0; i < samples.rows(); ++i) {
    const Index line = samples.lines[i];
    EXPECT_EQ(samples.row(i)[0], line);
    EXPECT_EQ(samples.weights[i], line);
    EXPECT_EQ(samples.times[i], line);
    EXPECT_EQ(samples.keys[0][i], line - 2);
  }
}

TEST_F(DatasetTest, TakesOutTheLevelsThatOnlyHeldOutRowsHave) {
  TableReader table =
      open("k,x,y\nb,1,11\nd,2,12\nb,3,13\nd,4,14\na,5,15\nd,6,16\nc,7,17\nb,8,18\n",
           {.targets = {"y"}});
  EncodedChunk<double> samples = table.load<double>();
  std::vector<SourceColumn> columns = table.columns();
  const Split split = split_samples(samples, columns,
                                    {.validation = 0.25, .test = 0.25, .random = false}, warnings);
  EXPECT_THAT(term_names(columns), ElementsAre("k=d", "x"));
  EXPECT_THAT(samples.values,
              ElementsAre(0, 1, 11, 1, 2, 12, 0, 3, 13, 1, 4, 14, 1, 6, 16, 0, 8, 18));
  EXPECT_EQ(split.validation.count, 1);
  EXPECT_EQ(split.test.first, 5);
  EXPECT_THAT(warnings.messages(), ElementsAre(HasSubstr("'a', 'c'; left out 2 held-out rows")));
}

}  // namespace
}  // namespace warpfit::table
