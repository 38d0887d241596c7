// Weights, powers and dropped rows in each operation, against plain loops.
#include <cmath>

#include "support/fits.hpp"
#include "support/random_model.hpp"
#include "unit/cpu/fixture.hpp"

namespace warpfit::testing {
namespace {

using CpuTerms = CpuBackendTest;
INSTANTIATE_TEST_SUITE_P(, CpuTerms, each_instruction_set(), kernels_name);

std::vector<Index> mixed_degrees(Index features) {
  std::vector<Index> degrees(features);
  for (Index j = 0; j < features; ++j) degrees[j] = 1 + j * 2 % 3;
  return degrees;
}

/// [terms y 1] of small whole numbers, whose sums float64 holds exactly, with weights that are
/// squares. Every seventh row has a NaN.
template <class T>
struct WholeNumbers {
  Sample<T> sample;
  TestMatrix<T> weights = counting_weights<T>(sample.rows(), {Layout::row_major, 2});
  std::vector<Index> degrees = mixed_degrees(sample.x.cols());
  std::vector<Term> terms = list_terms(sample.columns(), degrees);

  explicit WholeNumbers(Sample<T> random) : sample(std::move(random)) {
    for (Index row = 0; row < sample.rows(); ++row) {
      for (Index j = 0; j < sample.columns(); ++j) sample(row, j) = std::round(sample(row, j));
      weights(row, 0) *= weights(row, 0);
      if (row % 7 == 6) sample(row, row % sample.columns()) = kNaN;
    }
  }

  Dataset data() { return {sample.x.view(), sample.y.view(), weights.view(), degrees, true}; }
  Index order() const { return std::ssize(terms) + 1; }

  /// The matrix of scaled_terms.hpp, column by column.
  std::vector<std::vector<double>> columns(std::span<const double> shift) {
    std::vector<std::vector<double>> z(order());
    for (Index row = 0; row < sample.rows(); ++row) {
      if (row % 7 == 6) continue;
      const double root = z.back().emplace_back(std::sqrt(weights(row, 0)));
      for (Index j = 0; j < order() - 1; ++j) {
        const auto [column, power] = terms[j];
        z[j].push_back(root *
                       (std::pow(sample(row, column), power) - std::pow(shift[column], power)));
      }
    }
    return z;
  }
};

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

template <class T>
void expect_every_sum(Backend& backend, Sample<T> sample) {
  WholeNumbers<T> whole(std::move(sample));
  const ShiftedGram fast = backend.compute_gram(whole.data());
  const TermScaling scaling{{fast.shift.begin(), fast.shift.end()}};
  const std::vector<DoubleDouble> exact = backend.compute_gram_double_double(whole.data(), scaling);
  const auto z = whole.columns(scaling.shift);
  ASSERT_EQ(fast.products.order, whole.order());
  for (Index i = whole.order() - 1; i >= 0; i -= 1 + whole.order() / 30) {
    for (Index j = 0; j <= i; ++j) {
      ASSERT_EQ(fast.products(i, j), dot(z[i], z[j])) << i << ", " << j;
      ASSERT_EQ(exact[packed_index(i, j)].high, fast.products(i, j)) << i << ", " << j;
    }
  }

  std::vector<DoubleDouble> combinations(2 * whole.order());
  std::vector<double> residual(z[0].size());
  for (Index j = 0; j < whole.order(); ++j) {
    const double coefficient = combinations[whole.order() + j].high =
        static_cast<double>(j % 3 - 1);
    for (std::size_t row = 0; row < residual.size(); ++row)
      residual[row] += coefficient * z[j][row];
  }
  const auto sums = backend.residual_sums(whole.data(), scaling, combinations, ResidualSums::all);
  for (Index j = 0; j <= whole.order(); ++j) {
    ASSERT_EQ(sums[j].high, 0);
    ASSERT_EQ(sums[whole.order() + 1 + j].high, dot(residual, j < whole.order() ? z[j] : residual));
  }
  std::vector<DoubleDouble> one_column(whole.order());
  one_column[1] = {1};
  EXPECT_EQ(
      backend.residual_sums(whole.data(), scaling, one_column, ResidualSums::squares).back().high,
      dot(z[1], z[1]));
}

TEST_P(CpuTerms, EverySumMatchesPlainLoops) {
  Backend& reused = backend(2);
  for_each_sample({{1, 1}, {5003, 2}, {300, 13, 2}, {141, 29}, {133, 41, 3}},
                  [&](auto sample) { expect_every_sum(reused, std::move(sample)); });
  expect_every_sum(reused, Sample<double>({20, 300}));
}

TEST_P(CpuTerms, PowersAndResidualsKeepWhatFloat64RoundsAway) {
  // x^2 = 1 + 2^-39 + 2^-80, so x^2 - 2 x + 1 = 2^-80.
  TestMatrix<double> x{{1 + 0x1p-40}};
  TestMatrix<double> y{{3}};
  const std::vector<Index> degrees{2};
  const Dataset data{.x = x.view(), .y = y.view(), .degrees = degrees};
  EXPECT_EQ(backend().compute_gram_double_double(data, {})[packed_index(3, 1)].low, 0x1p-80);
  const auto sums = backend().residual_sums(
      data, {}, std::vector<DoubleDouble>{{-2}, {1}, {0}, {1}}, ResidualSums::all);
  EXPECT_EQ(sums[0].high, 0x1p-80 + 0x1p-120);
  EXPECT_EQ(sums[2].high, 3 * 0x1p-80);
  EXPECT_EQ(sums[4].high, 0x1p-160);
}

TEST_P(CpuTerms, ScansWeights) {
  Sample<double> sample({120'001, 2});
  TestMatrix<double> weights = counting_weights<double>(sample.rows());
  weights(3, 0) = 1e300;
  weights(100'000, 0) = -1;
  weights(70'000, 0) = sample.y(50, 0) = kNaN;
  Index positive = 0;
  long double logarithms = 0;
  for (Index row = 0; row < sample.rows(); ++row) {
    if (row == 50 || !(weights(row, 0) > 0)) continue;
    ++positive;
    logarithms += std::log(weights(row, 0));
  }
  const WeightScan got =
      backend(2).scan_weights({sample.x.view(), sample.y.view(), weights.view(), {}, true});
  EXPECT_EQ(got.positive, positive);
  EXPECT_EQ(got.missing, 2);
  EXPECT_EQ(got.largest, 1e300);
  EXPECT_EQ(got.first_negative, 100'000);
  EXPECT_EQ(got.first_nan, 50);
  EXPECT_NEAR(got.log_sum(), static_cast<double>(logarithms), 1e-9);
}

TEST_P(CpuTerms, PredictsFromRawFeatures) {
  for_each_sample({{1, 1}, {700, 3, 2}, {67, 70, 3}}, [&](auto sample) {
    const std::vector<Index> degrees = mixed_degrees(sample.x.cols());
    const std::vector<Term> terms = list_terms(sample.x.cols(), degrees);
    LinearModel model = random_model(std::ssize(terms), sample.y.cols());
    model.features = sample.x.cols();
    model.degrees = degrees;
    backend().predict(model, sample.x.view(), sample.y.view());
    std::vector<double> want;
    for (Index row = 0; row < sample.rows(); ++row) {
      for (Index t = 0; t < model.targets; ++t) {
        double& sum = want.emplace_back(model.intercepts[t]);
        for (Index j = 0; j < std::ssize(terms); ++j) {
          sum += model.coefficient(t, j) * std::pow(sample(row, terms[j].column), terms[j].power);
        }
      }
    }
    EXPECT_TRUE(all_close(sample.y.values(), want, sizeof(sample(0, 0)) == 4 ? 1e-7 : 1e-14));
  });
}

}  // namespace
}  // namespace warpfit::testing
