#include <cmath>

#include "math/shift.hpp"
#include "support/compare.hpp"
#include "unit/cpu/fixture.hpp"

namespace warpfit::testing {
namespace {

using CpuShiftedSums = CpuBackendTest;
INSTANTIATE_TEST_SUITE_P(, CpuShiftedSums, each_instruction_set(), kernels_name);

std::vector<double> packed(const LowerTriangle& triangle) {
  std::vector<double> values;
  for (Index i = 0; i < triangle.order; ++i) {
    for (Index j = 0; j <= i; ++j) values.push_back(triangle(i, j));
  }
  return values;
}

/// Checks every `step`th row of the triangle, and the last, against plain loops.
template <class T>
void expect_right_sums(Backend& backend, Sample<T> sample, Index step = 1) {
  const Index rows = sample.rows();
  const Index ones = sample.columns();
  const ShiftedGram got = backend.compute_gram(sample.data());
  ASSERT_EQ(got.products.order, ones + 1);
  ASSERT_EQ(std::ssize(got.shift), ones);
  std::vector<std::vector<double>> z(ones + 1, std::vector<double>(rows, 1));
  for (Index j = 0; j < ones; ++j) {
    ASSERT_EQ(got.shift[j], column_shift(rows, [&](Index row) { return sample(row, j); }));
    for (Index row = 0; row < rows; ++row) z[j][row] = sample(row, j) - got.shift[j];
  }
  for (Index i = ones; i >= 0; i -= step) {
    for (Index j = 0; j <= i; ++j) {
      long double sum = 0;
      double magnitude = 0;
      for (Index row = 0; row < rows; ++row) {
        sum += static_cast<long double>(z[i][row]) * z[j][row];
        magnitude += std::abs(z[i][row] * z[j][row]);
      }
      ASSERT_LE(std::abs(got.products(i, j) - sum), 16 * kEpsilon * magnitude) << i << ", " << j;
    }
  }
}

TEST_P(CpuShiftedSums, MatchAWorkedExample) {
  TestMatrix<double> x{{1}, {2}, {4}};
  TestMatrix<double> y{{5}, {3}, {10}};
  const ShiftedGram sums = backend().compute_gram({x.view(), y.view()});
  EXPECT_EQ(std::vector(sums.shift.begin(), sums.shift.end()), (std::vector<double>{2, 5}));
  EXPECT_EQ(packed(sums.products), (std::vector<double>{5, 10, 29, 1, 3, 3}));
}

TEST_P(CpuShiftedSums, MatchPlainLoopsAtEveryWidth) {
  std::vector<Shape> shapes;
  for (Index features = 0; features <= 80; ++features) {
    shapes.push_back({1 + features * 7 % 37, features, 1 + features % 3});
  }
  Backend& reused = backend();
  for_each_sample(shapes, [&](auto sample) { expect_right_sums(reused, std::move(sample)); });
}

TEST_P(CpuShiftedSums, MatchPlainLoopsOverManyPanelsAndSegments) {
  Backend& reused = backend(2);
  for_each_sample({{200'003, 1}, {30'011, 3}, {20'001, 8}, {9001, 13, 2}, {2999, 33, 5}},
                  [&](auto sample) { expect_right_sums(reused, std::move(sample)); });
  for_each_sample({{1701, 101}, {1100, 5, 70}, {301, 61, 30}, {1, 130}},
                  [&](auto sample) { expect_right_sums(reused, std::move(sample), 3); });
}

TEST_P(CpuShiftedSums, MatchPlainLoopsOverSeveralColumnBlocks) {
  Backend& reused = backend(2);
  for_each_sample({{5, 575}, {3, 301, 900}},
                  [&](auto sample) { expect_right_sums(reused, std::move(sample), 7); });
  expect_right_sums(reused, Sample<double>({1030, 601, 2}), 43);
}

TEST_P(CpuShiftedSums, ReadXAndYFromOneTable) {
  for (Index features = 1; features <= 9; ++features) {
    Sample<double> apart({203, features, 2});
    TestMatrix<double> table(apart.rows(), apart.columns());
    for (Index row = 0; row < table.rows(); ++row) {
      for (Index j = 0; j < table.cols(); ++j) table(row, j) = apart(row, j);
    }
    const auto columns = [&](Index first, Index count) {
      return MatrixView<double>::row_major(&table(0, first), table.rows(), count, table.cols());
    };
    const auto want = packed(backend().compute_gram(apart.data()).products);
    EXPECT_EQ(packed(backend().compute_gram({columns(0, features), columns(features, 2)}).products),
              want);
  }
}

TEST_P(CpuShiftedSums, GiveTheSameBitsAtAnyThreadCount) {
  for (const Shape shape : {Shape{500'000, 1}, {60'000, 9}, {4000, 70}, {1100, 580}}) {
    Sample<float> sample(shape);
    expect_same_at_any_thread_count(
        [&](Backend& cpu) { return packed(cpu.compute_gram(sample.data()).products); });
  }
}

// Equal terms round the same way every time, so one running sum would be off by 10^5 ulps here.
TEST_P(CpuShiftedSums, KeepTheirAccuracyOverMillionsOfRows) {
  const Index rows = 6'000'000;
  TestMatrix<double> x(rows, 1);
  std::ranges::fill(x.storage(), 0.1);
  x(rows / 6, 0) = x(rows / 2, 0) = 0;
  const LowerTriangle sums = backend(2).compute_gram({x.view(), x.view()}).products;
  EXPECT_TRUE(all_close({sums(1, 0)}, {0.1 * 0.1 * (rows - 2)}, 64 * kEpsilon));
  EXPECT_TRUE(all_close({sums(2, 0)}, {0.1 * (rows - 2)}, 64 * kEpsilon));
}

TEST_P(CpuShiftedSums, AreZeroForAConstantColumn) {
  for (const Index features : {4, 90}) {
    Sample<double> sample({777, features});
    for (Index row = 0; row < sample.rows(); ++row) sample(row, 2) = 0.1;
    const LowerTriangle sums = backend().compute_gram(sample.data()).products;
    for (Index i = 2; i < sums.order; ++i) EXPECT_EQ(sums(i, 2), 0) << i;
  }
}

TEST_P(CpuShiftedSums, ShowANonFiniteValueOnItsOwnDiagonalOnly) {
  Backend& reused = backend();
  for (const double bad : {kNaN, -kInfinity}) {
    for_each_sample({{3, 1}, {1203, 7}, {131, 77}}, [&](auto sample) {
      const Index column = sample.columns() / 2;
      sample(sample.rows() - 1, column) = bad;
      const LowerTriangle sums = reused.compute_gram(sample.data()).products;
      for (Index j = 0; j < sums.order; ++j) EXPECT_EQ(std::isfinite(sums(j, j)), j != column) << j;
    });
  }
}

}  // namespace
}  // namespace warpfit::testing
