#include <algorithm>
#include <cmath>

#include "unit/cpu/fixture.hpp"

namespace warpfit::testing {
namespace {

using CpuExactSums = CpuBackendTest;
INSTANTIATE_TEST_SUITE_P(, CpuExactSums, each_instruction_set(), kernels_name);

__extension__ using Wide = __int128;

/// The oracle works in whole numbers: every value is a multiple of 2^-kBits below 1.
constexpr int kBits = 53;

Wide in_units(DoubleDouble value) {
  return static_cast<Wide>(std::ldexp(value.high, 2 * kBits)) +
         static_cast<Wide>(std::ldexp(value.low, 2 * kBits));
}

/// The error is within `allowed` times 2^-106 of the sum of magnitudes, or the oracle's last unit.
template <class T>
void expect_double_double_gram(Backend& backend, Sample<T> sample, double allowed = 8) {
  const Index ones = sample.columns();
  std::vector<double> scale(ones);
  for (Index j = 0; j < ones; ++j) scale[j] = std::ldexp(1, -6 - static_cast<int>(j % 2));
  std::vector<std::vector<Index>> z(ones + 1);
  for (Index row = 0; row < sample.rows(); ++row) {
    bool complete = true;
    for (Index j = 0; j < ones; ++j) complete = complete && !std::isnan(sample(row, j));
    for (Index j = 0; j < ones && complete; ++j) {
      const double units = std::trunc(std::ldexp(sample(row, j) * scale[j], kBits));
      sample(row, j) = static_cast<T>(std::ldexp(units, -kBits) / scale[j]);
      z[j].push_back(static_cast<Index>(units));
    }
    if (complete) z[ones].push_back(Index{1} << kBits);
  }
  const std::vector<DoubleDouble> got = backend.compute_gram_double_double(
      std::ssize(z[ones]) == sample.rows() ? sample.data() : sample.complete_rows(),
      {.scale = scale});
  ASSERT_EQ(std::ssize(got), packed_index(ones + 1, 0));
  for (Index i = 0; i <= ones; ++i) {
    for (Index j = 0; j <= i; ++j) {
      Wide sum = 0;
      double magnitude = 0;
      for (Index row = 0; row < std::ssize(z[i]); ++row) {
        sum += Wide{z[i][row]} * z[j][row];
        magnitude += std::abs(static_cast<double>(z[i][row]) * static_cast<double>(z[j][row]));
      }
      const DoubleDouble entry = got[packed_index(i, j)];
      ASSERT_TRUE(std::isfinite(entry.high + entry.low)) << i << ", " << j;
      ASSERT_LE(std::abs(static_cast<double>(in_units(entry) - sum)),
                allowed * std::ldexp(magnitude, -106))
          << i << ", " << j;
    }
  }
}

TEST_P(CpuExactSums, KeepWhatFloat64RoundsAway) {
  TestMatrix<double> x{{9 + 0x1p-40}};
  TestMatrix<double> y{{3}};
  const auto sums =
      backend().compute_gram_double_double({x.view(), y.view()}, {{8.0, 0.0}, {1.0, 0.5}});
  EXPECT_EQ(sums[0].high, 1 + 0x1p-39);
  EXPECT_EQ(sums[0].low, 0x1p-80);
  EXPECT_EQ(sums[packed_index(1, 1)].high, 2.25);
  EXPECT_EQ(sums[packed_index(2, 2)].high, 1);
}

TEST_P(CpuExactSums, MatchWholeNumberArithmetic) {
  Backend& reused = backend(2);
  for_each_sample(
      {{1, 1}, {2, 0}, {67, 2}, {9001, 3, 2}, {1300, 13}, {130, 38}, {150, 39}, {9, 50, 45}},
      [&](auto sample) { expect_double_double_gram(reused, std::move(sample)); });
  expect_double_double_gram(reused, Sample<double>({1100, 47}));
}

TEST_P(CpuExactSums, LeaveOutEveryRowThatHoldsANaN) {
  Backend& reused = backend(2);
  for_each_sample({{1, 2}, {3001, 4}, {140, 83, 2}}, [&](auto sample) {
    for (Index row = 0; row < sample.rows(); row += 3) sample(row, row % sample.columns()) = kNaN;
    sample(sample.rows() - 1, sample.columns() - 1) = kNaN;
    expect_double_double_gram(reused, std::move(sample));
  });
}

// Equal terms round the same way every time: the worst case for an error that grows.
TEST_P(CpuExactSums, KeepTheirAccuracyOnLongConstantColumns) {
  Sample<double> sample({1'000'003, 2});
  for (Index row = 0; row < sample.rows(); ++row) {
    sample(row, 0) = 0.1 * 512;
    sample(row, 1) = 0.7 * 128;
    sample(row, 2) = 128.0 / 3;
  }
  expect_double_double_gram(backend(2), std::move(sample));
}

TEST_P(CpuExactSums, KeepTheirAccuracyWhateverTheConstant) {
  Sample<double> sample({256, 150});
  for (Index j = 0; j < sample.columns(); ++j) {
    for (Index row = 0; row < sample.rows(); ++row)
      sample(row, j) = 32 + std::sqrt(6.1 * static_cast<double>(j));
  }
  expect_double_double_gram(backend(), std::move(sample));
}

TEST_P(CpuExactSums, GiveTheSameBitsAtAnyThreadCount) {
  for (const Shape shape : {Shape{100'000, 2}, {1600, 45}}) {
    Sample<double> sample(shape);
    sample(5, 1) = kNaN;
    expect_same_at_any_thread_count([&](Backend& cpu) {
      std::vector<double> words;
      for (const auto sum : cpu.compute_gram_double_double(sample.complete_rows(), {})) {
        words.insert(words.end(), {sum.high, sum.low});
      }
      return words;
    });
  }
}

}  // namespace
}  // namespace warpfit::testing
