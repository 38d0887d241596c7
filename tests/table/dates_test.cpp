#include "table/dates.hpp"

#include <gtest/gtest.h>

#include <array>
#include <ctime>

namespace warpfit::table {
namespace {

constexpr double kDay = 19'727;  // 2024-01-05.

double days(const char* cell, std::optional<DateOrder> order = {}) {
  return read_date(cell).under(order).value_or(-1);
}

TEST(Dates, HaveManySpellings) {
  for (const char* cell :
       {"2024-01-05", " 2024/1/5 ", "2024.01.05", "2024年1月5日", "5-Jan-24", "05-JAN-2024",
        "5 January 2024", "5th Jan. 2024", "Jan 5, 2024", "Friday, January 5, 2024", "2024-Jan-05",
        "20240105", "20240105.0", "20240105T000000", "2024010500", "2024-01-05T00:00:00Z",
        "2024-01-05 12:00 AM", "2024-01-04 24:00"}) {
    EXPECT_EQ(days(cell), kDay) << cell;
  }
  for (const char* cell : {"2024-01", "202401", "Jan 2024", "2024年1月"})
    EXPECT_EQ(days(cell), kDay - 4) << cell;
}

TEST(Dates, HaveTimesAndZones) {
  for (const char* cell :
       {"2024-01-05 18:00", "2024-01-05 6:00:00 PM", "2024-01-05T19:30:00+01:30",
        "2024-01-05T10:00:00.000-0800", "2024-01-06 03:00:00+09", "2024-01-05 18:00:00 UTC",
        "20240105T1800Z", "20240105T190000.0+0100", "20240105T18", "20240105 18:00",
        "20240105_180000", "202401051800", "20240105180000"}) {
    EXPECT_EQ(days(cell), kDay + 0.75) << cell;
  }
  EXPECT_EQ(days("1970-01-01 00:00:10.5"), 10.5 / 86'400);
}

TEST(Dates, NeedAnOrderOnlyWhereTwoFit) {
  EXPECT_EQ(days("05/01/2024"), -1);
  EXPECT_EQ(days("05.01.24", DateOrder::day_first), kDay);
  EXPECT_EQ(days("1-5-2024", DateOrder::month_first), kDay);
  EXPECT_EQ(days("15/01/2024"), kDay + 10);
  EXPECT_EQ(days("15/01/2024", DateOrder::month_first), -1);
  EXPECT_EQ(days("1/1/70"), 0);
  EXPECT_EQ(days("5 Jan 2024", DateOrder::month_first), kDay);
}

TEST(Dates, AreNotOtherThings) {
  for (const char* cell : {"",
                           "2023-02-29",
                           "2024-13-01",
                           "2024-01-00",
                           "13/13/2024",
                           "1.2.10",
                           "1-2/2024",
                           "1 2 2024",
                           "2024-1",
                           "Jan-24",
                           "May",
                           "20240132",
                           "202413",
                           "1801011200",
                           "20240105T2500",
                           "12024-01-05",
                           "2024-01-05-",
                           "2024-01-05 25:00",
                           "2024-01-05 13:00 PM",
                           "2024-01-05 10:00 CET",
                           "2024-01-05 10:61",
                           "555-12-1234"}) {
    EXPECT_FALSE(read_date(cell).is_date()) << cell;
  }
}

TEST(Dates, AgreeWithTheCLibraryOverFourCenturies) {
  for (std::time_t day = -70'000; day < 76'000; day += 37) {
    const std::time_t seconds = day * 86'400;
    std::tm parts{};
    gmtime_r(&seconds, &parts);
    for (const char* format : {"%Y-%m-%d", "%d/%m/%Y", "%A, %B %d, %Y"}) {
      std::array<char, 64> text{};
      std::strftime(text.data(), text.size(), format, &parts);
      ASSERT_EQ(read_date(text.data()).day_first, day) << text.data();
    }
  }
}

}  // namespace
}  // namespace warpfit::table
