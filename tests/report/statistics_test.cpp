#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "describe/quartiles.hpp"
#include "describe/spread.hpp"
#include "describe/word_counts.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

using Values = std::vector<double>;

Spread spread_of(const Values& values, std::size_t run = 2) {
  Spread spread;
  for (std::size_t at = 0; at < values.size(); at += run) {
    spread.add(std::span(values).subspan(at, std::min(run, values.size() - at)));
  }
  return spread;
}

TEST(Spread, IsRightAtAnyScaleAndOffset) {
  for (const double unit : {1.0, 1e300, 1e-300}) {
    const Spread spread = spread_of({4 * unit, 7 * unit, 16 * unit, 13 * unit, 10 * unit});
    EXPECT_DOUBLE_EQ(spread.mean(), 10 * unit);
    EXPECT_DOUBLE_EQ(spread.deviation(), std::sqrt(22.5) * unit);
    EXPECT_EQ(spread.minimum(), 4 * unit);
    EXPECT_EQ(spread.maximum(), 16 * unit);
  }
  const Spread far = spread_of({1e15 + 4, 1e15 + 7, 1e15 + 13, 1e15 + 16}, 3);
  EXPECT_EQ(far.mean(), 1e15 + 10);
  EXPECT_DOUBLE_EQ(far.deviation(), std::sqrt(30));
}

TEST(Spread, OfAConstantOrOfTooFewValues) {
  const Spread constant = spread_of(Values(100'000, 0.1), 30'000);
  EXPECT_EQ(constant.mean(), 0.1);
  EXPECT_EQ(constant.deviation(), 0);
  EXPECT_TRUE(std::isnan(spread_of({3}).deviation()));
  EXPECT_TRUE(std::isnan(spread_of({}).mean()));
}

Values quartiles_of(const Values& values, std::size_t capacity, int& passes) {
  Quartiles quartiles(capacity);
  for (passes = 0; quartiles.needs_pass(); ++passes) {
    quartiles.add(values);
    quartiles.end_pass();
  }
  return {quartiles.quartile(1), quartiles.quartile(2), quartiles.quartile(3)};
}

TEST(Quartiles, InterpolateAsPandasDoes) {
  int passes = 0;
  EXPECT_EQ(quartiles_of({10, 1, 4, 2}, 64, passes), (Values{1.75, 3, 5.5}));
  EXPECT_EQ(passes, 1);
  EXPECT_EQ(quartiles_of({7}, 64, passes), (Values{7, 7, 7}));
  EXPECT_EQ(quartiles_of({-1.6e308, 1.6e308}, 64, passes), (Values{-8e307, 0, 8e307}));
  EXPECT_TRUE(std::isnan(quartiles_of({}, 64, passes)[1]));
}

TEST(Quartiles, AreExactInLittleMemory) {
  const std::vector<double (*)(int)> shapes{[](int i) { return 1.0 * i; },
                                            [](int i) { return -1.0 * i; },
                                            [](int i) { return std::tan(i); },
                                            [](int i) { return 1.0 * (i % 2); },
                                            [](int i) { return 1.0 * (i % 4); },
                                            [](int i) { return i % 3 == 0 ? std::sin(i) : 0; },
                                            [](int i) { return std::pow(10, i % 600 - 300); },
                                            [](int) { return 5.0; }};
  for (const auto shape : shapes) {
    for (const int count : {65, 1002, 20'003, 40'000}) {
      Values values;
      values.reserve(count);
      for (int i = 0; i < count; ++i) values.push_back(shape(i));
      int passes = 0;
      const Values sorted = quartiles_of(values, count, passes);
      EXPECT_EQ(quartiles_of(values, 64, passes), sorted) << count;
      EXPECT_EQ(quartiles_of(values, 4096, passes), sorted) << count;
      EXPECT_LE(passes, 2);
    }
  }
}

TEST(Quartiles, NeedOnePassUnlessTheValuesDrift) {
  Values values(20'001);
  for (int i = 0; i <= 20'000; ++i) values[i] = i * 7919 % 20'001;
  int passes = 0;
  EXPECT_EQ(quartiles_of(values, 4096, passes), (Values{5000, 10'000, 15'000}));
  EXPECT_EQ(passes, 1);
}

// The second pass's windows are made to miss, as they rarely do by chance.
TEST(Quartiles, SearchOnWhenAWindowMisses) {
  for (const double shift : {-5000, 5000}) {
    Values values(1001);
    for (int i = 0; i <= 1000; ++i) values[i] = i;
    Quartiles quartiles(64);
    quartiles.add(values);
    for (double& value : values) value += shift;
    for (quartiles.end_pass(); quartiles.needs_pass(); quartiles.end_pass()) quartiles.add(values);
    EXPECT_EQ(quartiles.quartile(2), 500 + shift);
  }
}

TEST(Quartiles, RejectAFileThatChanges) {
  Quartiles quartiles(64);
  quartiles.add(Values(100, 1));
  quartiles.end_pass();
  EXPECT_THROW(quartiles.end_pass(), FileError);
}

TEST(ValueCounts, NameTheCommonestOnlyWhenItIsCertain) {
  ValueCounts counts(200);  // Room for two.
  for (const char* word : {"b", "a", "b", "a"}) counts.add(word);
  EXPECT_THAT(counts.summary(), ::testing::FieldsAre(2, true, "a", 2));
  counts.add("c");
  EXPECT_THAT(counts.summary(), ::testing::FieldsAre(2, false, "a", 2));
  counts.add("c");
  EXPECT_THAT(counts.summary(), ::testing::FieldsAre(2, false, "", 0));
}

}  // namespace
}  // namespace warpfit::table
