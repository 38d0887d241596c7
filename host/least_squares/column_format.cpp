#include "least_squares/column_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>

#include "backend/backend.hpp"
#include "base/narrow_rows.hpp"
#include "math/rank_rule.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// The sample is evenly spaced blocks of consecutive rows, so that a GPU copies each in one call.
constexpr Index kSampleBlockCount = 4;
constexpr Index kSampleBlockRows = 32;

// A shorter value is exact, or is rounded to this many digits of which the last are zeros.
constexpr int kMinRoundedDigits = 7;
// Such a column is taken as rounded only beside terms of up to this many digits.
constexpr int kMaxDigitsBesideShort = 10;
// Fractions that need no more bits, such as multiples of 1/1024, are exact.
constexpr int kMaxExactBits = 18;
constexpr int kFloat64Bits = std::numeric_limits<double>::digits;
// Any shorter value passes for a float32 number.
constexpr int kFloat32Digits = 8;
constexpr int kFloat64Digits = std::numeric_limits<double>::max_digits10;
constexpr int kMaxDecimalExponent = 400;
constexpr Index kNumbersPerFormat = 7;

// Integers are taken as rounded only if their standard deviation is this many rounding errors.
constexpr double kMinIntegerSpread = 0x1p16;
constexpr double kMaxOverTypicalMagnitude = 0x1p10;

constexpr ColumnTolerance kFloat32Tolerance{.binary = get_binary_tolerance(ScalarType::float32),
                                            .operations = 0x1p-18,
                                            .constant = 0x1p-22,
                                            .digits = kFloat32Digits};
constexpr ColumnTolerance kFloat64Tolerance{.binary = get_binary_tolerance(ScalarType::float64),
                                            .operations = 0x1p-42,
                                            .constant = 6 * 0x1p-52,
                                            .digits = kFloat64Digits};

struct DecimalForm {
  int digits = 0;
  int last_exponent = 0;  // The power of ten of the last digit.
};

DecimalForm find_shortest_decimal(double magnitude) {
  std::array<char, 32> text{};
  const char* first = text.data();
  const char* end = std::to_chars(text.data(), text.data() + text.size(), magnitude,
                                  std::chars_format::scientific)
                        .ptr;
  const char* marker = std::find(first, end, 'e');
  int exponent = 0;
  std::from_chars(marker + (marker[1] == '+' ? 2 : 1), end, exponent);
  const int digits = std::max(static_cast<int>(marker - first) - 1, 1);
  return {digits, exponent - digits + 1};
}

int count_significant_bits(double value) {
  constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << (kFloat64Bits - 1);
  return kFloat64Bits - std::countr_zero(std::bit_cast<std::uint64_t>(value) | kLeadingBit);
}

double get_half_unit(int exponent) { return std::pow(10.0, exponent) / 2; }

double compute_float32_error(double magnitude) {
  if (magnitude > std::numeric_limits<float>::max()) return HUGE_VAL;
  return std::abs(magnitude - static_cast<float>(magnitude));
}

// `values` is non-empty, and is overwritten.
ColumnFormat infer_format(std::span<double> values) {
  const auto [minimum, maximum] = std::ranges::minmax(values);
  ColumnFormat format{
      .finest_exponent = kMaxDecimalExponent, .minimum = minimum, .maximum = maximum};
  for (double& value : values) {
    value = std::abs(value);
    format.bits = std::max(format.bits, count_significant_bits(value));
    const double float32_error = compute_float32_error(value);
    const bool is_decided =
        format.fits_float32
            ? float32_error == 0 && format.digits >= kFloat32Digits && format.finest_exponent < 0
            : format.digits == kFloat64Digits;
    if (is_decided) continue;
    const DecimalForm form = find_shortest_decimal(value);
    format.digits = std::max(format.digits, form.digits);
    format.finest_exponent = std::min(format.finest_exponent, form.last_exponent);
    format.fits_float32 =
        format.fits_float32 &&
        (form.digits < kFloat32Digits || float32_error <= get_half_unit(form.last_exponent));
  }
  const auto quartile = values.begin() + (std::ssize(values) - 1) * 3 / 4;
  std::ranges::nth_element(values, quartile);
  format.typical_magnitude = *quartile;
  return format;
}

// A view's rows on the host: in place, or copied from the device.
template <class T>
class HostRows {
 public:
  HostRows(Backend& backend, const InputView& view, Index first, Index count)
      : view_(narrow_rows(view, first, count, pointers_)) {
    if (view.cols == 0 || view.memory == Memory::host) return;
    copy_.resize(count * view.cols);
    const auto copy = view.layout == Layout::row_major
                          ? MatrixView<T>::row_major(copy_.data(), count, view.cols)
                          : MatrixView<T>::column_major(copy_.data(), count, view.cols);
    backend.copy(view_, copy);
    view_ = copy;
  }

  double operator()(Index row, Index column) const {
    return column_start<const T>(view_, column)[row * row_step(view_)];
  }

 private:
  std::vector<const void*> pointers_;
  std::vector<T> copy_;
  InputView view_;
};

template <class T>
std::vector<std::vector<double>> sample_nonzero_values(Backend& backend, const Dataset& data) {
  const bool takes_all_rows = data.rows() <= kSampleBlockCount * kSampleBlockRows;
  const Index block_rows = takes_all_rows ? data.rows() : kSampleBlockRows;
  std::vector<std::vector<double>> columns(data.x.cols);
  for (auto& column : columns) column.reserve(kSampleBlockCount * kSampleBlockRows);
  for (Index block = 0; block < (takes_all_rows ? 1 : kSampleBlockCount); ++block) {
    const Index first = (data.rows() - block_rows) * block / (kSampleBlockCount - 1);
    const HostRows<T> x(backend, data.x, first, block_rows);
    const HostRows<T> weights(backend, data.weights, first, block_rows);
    for (Index row = 0; row < block_rows; ++row) {
      if (data.weighted() && !(weights(row, 0) > 0)) continue;
      for (Index j = 0; j < data.x.cols; ++j) {
        const double value = x(row, j);
        if (value != 0 && std::isfinite(value)) columns[j].push_back(value);
      }
    }
  }
  return columns;
}

ColumnFormat merge_formats(const ColumnFormat& a, const ColumnFormat& b) {
  if (a.digits == 0 || b.digits == 0) return a.digits == 0 ? b : a;
  return {.digits = std::max(a.digits, b.digits),
          .finest_exponent = std::min(a.finest_exponent, b.finest_exponent),
          .fits_float32 = a.fits_float32 && b.fits_float32,
          .minimum = std::min(a.minimum, b.minimum),
          .maximum = std::max(a.maximum, b.maximum),
          .typical_magnitude = std::max(a.typical_magnitude, b.typical_magnitude),
          .bits = std::max(a.bits, b.bits)};
}

double get_largest_magnitude(const ColumnFormat& format) {
  return std::max(std::abs(format.minimum), std::abs(format.maximum));
}

// The format has fixed decimal places if its largest value reaches the finest of them.
void add_decimal_rounding(const ColumnFormat& format, ColumnTolerance& tolerance) {
  const DecimalForm largest = find_shortest_decimal(get_largest_magnitude(format));
  const int width = largest.digits + largest.last_exponent - format.finest_exponent;
  const double half_unit = get_half_unit(format.finest_exponent);
  tolerance.digits = std::max(format.digits, kMinRoundedDigits);
  if (format.digits == kFloat64Digits) return;
  if (width != tolerance.digits) tolerance.decimal_relative = get_half_unit(1 - tolerance.digits);
  if (width >= kMinRoundedDigits) tolerance.decimal_absolute = half_unit;
  if (format.digits < kMinRoundedDigits) tolerance.max_term_digits = kMaxDigitsBesideShort;
  if (format.finest_exponent >= 0) tolerance.min_spread = kMinIntegerSpread * half_unit;
}

}  // namespace

std::vector<ColumnFormat> sample_column_formats(Backend& backend, const Dataset& data) {
  std::vector<std::vector<double>> columns =
      with_scalar(data.x.type, [&]<class T>(T) { return sample_nonzero_values<T>(backend, data); });
  std::vector<ColumnFormat> formats(columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (!columns[j].empty()) formats[j] = infer_format(columns[j]);
  }
  return formats;
}

bool has_float64_precision(double value) {
  const double magnitude = std::abs(value);
  return compute_float32_error(magnitude) > 0 &&
         find_shortest_decimal(magnitude).digits >= kFloat64Digits - 1;
}

std::vector<ColumnFormat> merge_column_formats(std::span<const ColumnFormat> first,
                                               std::span<const ColumnFormat> second) {
  std::vector<ColumnFormat> merged(first.begin(), first.end());
  merged.resize(std::max(first.size(), second.size()));
  std::ranges::transform(merged, second, merged.begin(), merge_formats);
  return merged;
}

ColumnTolerance compute_column_tolerance(const ColumnFormat& format, ScalarType storage_type) {
  if (format.digits == 0) {
    return format.fits_float32 && storage_type == ScalarType::float32 ? kFloat32Tolerance
                                                                      : kFloat64Tolerance;
  }
  const bool is_integer = format.finest_exponent >= 0;
  if (!is_integer && format.bits <= kMaxExactBits) return kFloat64Tolerance;
  const double largest = get_largest_magnitude(format);
  const bool is_float32 =
      format.fits_float32 && format.digits >= kFloat32Digits && !(is_integer && largest <= 0x1p24);
  ColumnTolerance tolerance = is_float32 ? kFloat32Tolerance : kFloat64Tolerance;
  tolerance.max_magnitude = kMaxOverTypicalMagnitude * format.typical_magnitude;
  if (!is_float32) add_decimal_rounding(format, tolerance);
  // Integers that differ, such as times and dates, are distinct values.
  if (is_integer && largest <= 0x1p53) {
    tolerance.constant = 0;
    if (!is_float32) tolerance.binary = 0;
  } else if (is_integer) {
    tolerance.constant = kFloat64Tolerance.constant;
  }
  return tolerance;
}

bool has_varying_sample(const ColumnFormat& format, const ColumnTolerance& tolerance) {
  constexpr double kMaxRangeOverSpread = 8;
  return format.maximum - format.minimum >
         kMaxRangeOverSpread * tolerance.constant * get_largest_magnitude(format);
}

std::vector<double> flatten_column_formats(std::span<const ColumnFormat> formats) {
  std::vector<double> numbers;
  for (const ColumnFormat& format : formats) {
    numbers.insert(numbers.end(),
                   {static_cast<double>(format.digits), static_cast<double>(format.finest_exponent),
                    format.fits_float32 ? 1.0 : 0.0, format.minimum, format.maximum,
                    format.typical_magnitude, static_cast<double>(format.bits)});
  }
  return numbers;
}

std::vector<ColumnFormat> parse_column_formats(std::span<const double> numbers,
                                               Index feature_count) {
  if (std::ssize(numbers) != kNumbersPerFormat * feature_count) {
    throw InvalidArgument(fmt::format("feature_formats has {} numbers; expected {}", numbers.size(),
                                      kNumbersPerFormat * feature_count));
  }
  std::vector<ColumnFormat> formats;
  for (Index j = 0; j < feature_count; ++j) {
    const std::span members = numbers.subspan(j * kNumbersPerFormat, kNumbersPerFormat);
    if (members[0] < 0 || members[0] > kFloat64Digits ||
        std::abs(members[1]) > kMaxDecimalExponent || members[5] < 0 ||
        std::abs(members[6]) > kFloat64Bits) {
      throw InvalidArgument(fmt::format("feature_formats is out of range for feature {}", j));
    }
    formats.push_back({static_cast<int>(members[0]), static_cast<int>(members[1]), members[2] != 0,
                       members[3], members[4], members[5], static_cast<int>(members[6])});
  }
  return formats;
}

}  // namespace warpfit
