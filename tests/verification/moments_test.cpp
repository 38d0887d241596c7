// Every moments kernel against the CPU's, entry by entry.
#include <cmath>
#include <limits>

#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

// Each product over the norms of its two columns, so that one tolerance fits them all.
std::vector<double> scaled(const ShiftedGram& sums, const ShiftedGram& units) {
  std::vector<double> entries;
  for (Index i = 0; i < sums.products.order; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double norms = std::sqrt(units.products(i, i) * units.products(j, j));
      entries.push_back(sums.products(i, j) / (norms > 0 ? norms : 1));
    }
  }
  return entries;
}

struct Case {
  GpuKernel kernel;
  Index columns;
};

class Moments : public DeviceTest, public ::testing::WithParamInterface<Case> {
 protected:
  template <class T>
  void compare(Index rows, Index targets, Arrangement x_is, Arrangement y_is,
               Memory memory = Memory::device) {
    SCOPED_TRACE(::testing::Message() << rows << " rows, " << targets << " targets, x " << x_is
                                      << ", y " << y_is << ", " << sizeof(T) << " bytes");
    auto x = TestMatrix<T>::random(rows, GetParam().columns - targets, x_is);
    auto y = TestMatrix<T>::random(rows, targets, y_is, 2);
    const ShiftedGram want = reference_backend().compute_gram({x.view(), y.view()});
    Placed placed_x(context(), x, memory);
    Placed placed_y(context(), y, memory);
    const ShiftedGram got = backend().compute_gram({placed_x.view(), placed_y.view()});
    EXPECT_TRUE(std::ranges::equal(got.shift, want.shift));
    EXPECT_TRUE(all_close(scaled(got, want), scaled(want, want), 256 * kEpsilon));
  }

  template <class T>
  void compare_awkward_shapes() {
    use_options({.gpu_kernel = GetParam().kernel});
    const Index columns = GetParam().columns;
    const Index many_targets = std::min<Index>(columns - 1, 11);
    const auto [rows, cols, padded_rows, padded_cols, pointers] = kArrangements;
    compare<T>(rows_to_fill_device(columns), 1, sizeof(T) == 4 ? rows : cols, rows);
    compare<T>(1, 1, sizeof(T) == 4 ? cols : rows, cols);
    if (GetParam().kernel == GpuKernel::cublas && columns < 30) compare<T>(9000, 1, rows, rows);
    if (columns > 300) return;
    compare<T>(67, many_targets, padded_rows, padded_cols);
    compare<T>(64, many_targets, padded_cols, padded_rows);
    compare<T>(3, many_targets, pointers, pointers);
    compare<T>(33, 1, pointers, padded_rows, Memory::host);
  }
};

TEST_P(Moments, MatchTheCpuInFloat32) { compare_awkward_shapes<float>(); }
TEST_P(Moments, MatchTheCpuInFloat64) { compare_awkward_shapes<double>(); }

auto cases(GpuKernel kernel, std::initializer_list<Index> widths) {
  std::vector<Case> all;
  for (const Index columns : widths) all.push_back({kernel, columns});
  return ::testing::ValuesIn(all);
}

std::string name_of(const ::testing::TestParamInfo<Case>& test) {
  return std::to_string(test.param.columns) + "_columns";
}

// Each width reaches another instantiation, or the other edge of one.
INSTANTIATE_TEST_SUITE_P(Thin, Moments, cases(GpuKernel::automatic, {2, 3, 4, 5, 6, 7, 8, 9}),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Warp, Moments, cases(GpuKernel::automatic, {10, 15, 16, 27, 33, 47, 55}),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Block, Moments,
                         cases(GpuKernel::automatic, {56, 63, 65, 72, 87, 90, 101, 104, 119, 120,
                                                      129, 143, 150, 167, 180}),
                         name_of);
INSTANTIATE_TEST_SUITE_P(Panels, Moments,
                         cases(GpuKernel::automatic, {200, 239, 257, 280, 333, 513, 700}), name_of);
INSTANTIATE_TEST_SUITE_P(Plain, Moments, cases(GpuKernel::plain, {10, 33, 87, 88, 130}), name_of);
INSTANTIATE_TEST_SUITE_P(Cublas, Moments, cases(GpuKernel::cublas, {2, 21, 260}), name_of);
INSTANTIATE_TEST_SUITE_P(Wide, Moments, cases(GpuKernel::automatic, {2050}), name_of);

class ExactMoments : public DeviceTest, public ::testing::WithParamInterface<Index> {
 protected:
  template <class T>
  void compare(Index rows, Arrangement arrangement) {
    SCOPED_TRACE(::testing::Message() << rows << " rows, " << arrangement);
    const Index columns = GetParam();
    auto x = TestMatrix<T>::random(rows, columns - 1, arrangement);
    auto y = TestMatrix<T>::random(rows, 1, arrangement, 2);
    for (Index row = 0; row < rows; ++row) x(row, 0) = static_cast<T>(0.1);
    for (Index row = 5; row < rows; row += 37) x(row, row % x.cols()) = y(row - 1, 0) = kNaN;
    std::vector<double> shift(columns);
    shift.front() = 0.125;
    const std::vector<double> scale(columns, 0.25);
    const TermScaling scaling{shift, scale};
    const auto want =
        reference_backend().compute_gram_double_double({x.view(), y.view(), {}, {}, true}, scaling);
    Placed placed_x(context(), x);
    Placed placed_y(context(), y);
    const auto got = backend().compute_gram_double_double(
        {placed_x.view(), placed_y.view(), {}, {}, true}, scaling);
    ASSERT_EQ(got.size(), want.size());
    for (Index i = 0; i <= columns; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const double norms =
            std::sqrt(want[packed_index(i, i)].high * want[packed_index(j, j)].high);
        const DoubleDouble difference = got[packed_index(i, j)] - want[packed_index(i, j)];
        ASSERT_LE(std::abs(difference.high), 4 * kEpsilon * kEpsilon * norms) << i << ", " << j;
      }
    }
  }
};

TEST_P(ExactMoments, MatchTheCpuTo102Bits) {
  compare<double>(rows_to_fill_device(std::max<Index>(GetParam(), 5)), kArrangements[0]);
  compare<double>(1, kArrangements[1]);
  compare<float>(70, kArrangements[2]);
  compare<double>(45, kArrangements[4]);
}

INSTANTIATE_TEST_SUITE_P(Columns, ExactMoments, ::testing::Values(2, 9, 30, 87, 90));

using Scan = DeviceTest;

TEST_F(Scan, FindsEachColumnsRangeAndFirstFaults) {
  for (const Arrangement arrangement : kArrangements) {
    for (const Index features : {3, 290}) {
      auto x = TestMatrix<float>::random(131, features, arrangement);
      auto y = TestMatrix<float>::random(131, 2, arrangement, 2);
      x(130, 0) = x(17, 0) = y(99, 1) = kNaN;
      x(0, features - 1) = y(130, 0) = -std::numeric_limits<float>::infinity();
      for (Index row = 0; row < x.rows(); ++row) x(row, 1) = -std::abs(x(row, 1));
      x(99, 1) = -1e30F;
      Placed placed_x(context(), x);
      Placed placed_y(context(), y);
      for (const bool drops : {false, true}) {
        const auto want = reference_backend().scan_columns({x.view(), y.view(), {}, {}, drops});
        const auto got = backend().scan_columns({placed_x.view(), placed_y.view(), {}, {}, drops});
        ASSERT_EQ(got.size(), want.size());
        for (std::size_t j = 0; j < want.size(); ++j) {
          EXPECT_EQ(got[j].lowest, want[j].lowest) << j;
          EXPECT_EQ(got[j].highest, want[j].highest) << j;
          EXPECT_EQ(got[j].least, want[j].least) << j;
          if (drops) continue;
          EXPECT_EQ(got[j].first_nan, want[j].first_nan) << j;
          EXPECT_EQ(got[j].first_infinity, want[j].first_infinity) << j;
        }
      }
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
