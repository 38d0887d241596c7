#include "report/ticks.hpp"

#include <array>
#include <chrono>
#include <span>

#include "report/dates.hpp"
#include "report/markup.hpp"

namespace warpfit::report {
namespace {

const std::string kMinus = "−";

// The multiples of `step` in [low, high].
std::vector<std::int64_t> multiples(std::int64_t step, Wide low, Wide high) {
  std::vector<std::int64_t> found;
  for (auto i = std::llround(std::ceil(low / step)); static_cast<Wide>(i * step) <= high; ++i) {
    found.push_back(i * step);
  }
  return found;
}

int digit_count(std::int64_t value) {
  return static_cast<int>(std::to_string(std::abs(value)).size());
}

// Whether numbers of this size are best written without an exponent.
bool is_plain(Decimal number) {
  const int before_point = digit_count(number.digits) + number.exponent;
  return before_point > -3 && before_point <= 7;
}

std::string plain_text(std::string digits, int exponent) {
  if (exponent >= 0) {
    digits.append(exponent, '0');
    return digits.size() > 4 ? group_thousands(digits) : digits;
  }
  digits.insert(0, std::max<std::ptrdiff_t>(0, 1 - exponent - std::ssize(digits)), '0');
  return digits.insert(digits.size() + exponent, 1, '.');
}

std::string scientific_text(std::string digits, int exponent) {
  exponent += static_cast<int>(digits.size()) - 1;
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.size() > 1) digits.insert(1, 1, '.');
  return digits + "e" + (exponent < 0 ? kMinus : "") + std::to_string(std::abs(exponent));
}

std::string label_of(Decimal number, bool plain) {
  if (number.digits == 0) return "0";
  const std::string digits = std::to_string(std::abs(number.digits));
  return (number.digits < 0 ? kMinus : "") +
         (plain ? plain_text : scientific_text)(digits, number.exponent);
}

// "− 1,000,000" for an offset of a million.
std::string offset_note(Decimal offset) {
  const std::string sign = offset.digits < 0 ? "+" : kMinus;
  offset.digits = std::abs(offset.digits);
  for (; offset.digits % 10 == 0; offset.digits /= 10) ++offset.exponent;
  return sign + " " + label_of(offset, std::abs(offset.exponent) <= 6);
}

// The first of `steps` that is no less than `least`, or else the last.
std::int64_t step_among(std::span<const int> steps, Wide least) {
  return *std::find_if(steps.begin(), steps.end() - 1, [least](int step) { return step >= least; });
}

Ticks month_ticks(const Range& range, Wide min_months) {
  using namespace std::chrono;
  const auto month_of = [](Wide day) {
    const year_month_day date{sys_days(days(std::lround(std::floor(day))))};
    return static_cast<int>(date.year()) * 12 + static_cast<int>(unsigned{date.month()}) - 1;
  };
  const std::int64_t step =
      min_months > 6 ? 12 * std::llround(round_step(std::max<Wide>(1, min_months / 12)).value())
                     : step_among(std::array{1, 2, 3, 6}, min_months);
  Ticks ticks;
  for (const std::int64_t count : multiples(step, month_of(range.low) + 1, month_of(range.high))) {
    const sys_days first = (year(0) / January + months(count)) / 1;
    const auto day = static_cast<double>(first.time_since_epoch().count());
    const std::string date = format_date(day);
    ticks.marks.push_back({day, date.substr(0, date.size() - (step < 12 ? 3 : 6))});
  }
  return ticks;
}

Ticks clock_ticks(const Range& range, Wide min_seconds) {
  const std::int64_t step = step_among(
      std::array{1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200},
      min_seconds);
  Ticks ticks;
  for (const std::int64_t second :
       multiples(step, range.low * kSecondsInDay, range.high * kSecondsInDay)) {
    const double day = static_cast<double>(second) / kSecondsInDay;
    if (ticks.marks.empty()) ticks.note = "from " + format_date(day);
    ticks.marks.push_back({day, format_clock(day).substr(0, step < 60 ? 8 : 5)});
  }
  return ticks;
}

}  // namespace

Decimal round_step(Wide least) {
  const int exponent = static_cast<int>(std::floor(std::log10(least)));
  for (const int digits : {1, 2, 5}) {
    if (const Decimal step{digits, exponent}; step.value() >= least) return step;
  }
  return {1, exponent + 1};
}

Ticks linear_ticks(const Range& range, int intervals) {
  const Decimal step = round_step(std::max<Wide>(range.span() / intervals, range.whole ? 1 : 0));
  const Wide unit = Decimal{1, step.exponent}.value();
  const std::vector<std::int64_t> places =
      multiples(step.digits, range.low / unit, range.high / unit);
  if (places.empty()) return {};
  const auto largest = [&](std::int64_t offset) {
    return Decimal{std::max(offset - places.front(), places.back() - offset), step.exponent};
  };

  // A narrow range far from zero is labelled by its distance from a round number.
  Ticks ticks;
  std::int64_t offset = 0;
  if (digit_count(largest(0).digits) > (is_plain(largest(0)) ? 6 : 3)) {
    offset = std::llround(static_cast<Wide>(places.front()) / 1000) * 1000;
    ticks.note = offset_note({offset, step.exponent});
  }
  for (const std::int64_t place : places) {
    ticks.marks.push_back({static_cast<Wide>(place) * unit,
                           label_of({place - offset, step.exponent}, is_plain(largest(offset)))});
  }
  return ticks;
}

Ticks log_ticks(const Range& range, int intervals) {
  const auto step = std::llround(round_step(std::max<Wide>(1, range.span() / intervals)).value());
  const bool plain = range.low > -5 && range.high < 7;
  const int last_digit = range.span() * 2.5 <= intervals ? 5 : 1;
  Ticks ticks;
  for (const std::int64_t exponent : multiples(step, range.low - 1, range.high)) {
    for (const int digits : {1, 2, 5}) {
      const Wide value = exponent + std::log10(static_cast<Wide>(digits));
      if (digits > last_digit || value < range.low || value > range.high) continue;
      ticks.marks.push_back({value, label_of({digits, static_cast<int>(exponent)}, plain)});
    }
  }
  return ticks;
}

Ticks date_ticks(const Range& range, int intervals) {
  const Wide least = range.span() / intervals;
  if (least > 14) return month_ticks(range, least / 30.4375);
  if (least <= 0.5 && !range.whole) return clock_ticks(range, least * kSecondsInDay);
  constexpr int kMonday = 4;  // 1970-01-05.
  Ticks ticks;
  for (const std::int64_t since_monday : multiples(step_among(std::array{1, 2, 4, 7, 14}, least),
                                                   range.low - kMonday, range.high - kMonday)) {
    const auto day = static_cast<double>(since_monday + kMonday);
    ticks.marks.push_back({day, format_date(day)});
  }
  return ticks;
}

}  // namespace warpfit::report
