// The rank rule, on every route that applies it.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "support/fits.hpp"
#include "warpfit/warpfit.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using TermList = std::vector<Index>;

double round_as_printed(const char* format, int precision, double value) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, precision, value);
  return std::strtod(text.data(), nullptr);
}

// `make_row(index, a, b)` gives a row from its index and two standard normal values.
template <class T = double, class MakeRow>
TestMatrix<T> generate_features(Index row_count, MakeRow make_row) {
  std::mt19937_64 engine(7);
  std::normal_distribution<double> normal;
  TestMatrix<T> x(row_count, std::ssize(make_row(0.0, 0.0, 0.0)));
  for (Index row = 0; row < row_count; ++row) {
    const double a = normal(engine);
    const auto values = make_row(static_cast<double>(row), a, normal(engine));
    for (Index j = 0; j < x.cols(); ++j) x(row, j) = static_cast<T>(values[j]);
  }
  return x;
}

// Expects the same aliased terms from whole, accumulated and grouped fits.
template <class T>
void expect_aliased_terms(TestMatrix<T> x, const TermList& expected, bool intercept = true) {
  Context cpu(Device::cpu());
  auto y = TestMatrix<T>::random(x.rows(), 1);
  for (const Form form : {Form::automatic, Form::careful}) {
    const LeastSquaresFit fit =
        fit_least_squares(cpu, x.view(), y.view(), {.intercept = intercept, .form = form});
    EXPECT_EQ(fit.aliased, expected);
    EXPECT_NE(fit.status, FitStatus::inaccurate);
  }
  for (const Index chunk_rows : {1, 150}) {
    EXPECT_EQ(accumulate(cpu, x, y, chunk_rows, {.intercept = intercept}).solve(cpu).aliased,
              expected)
        << "in chunks of " << chunk_rows;
  }
  const Groups groups = Groups::from_offsets(cpu, std::array<Index, 2>{0, x.rows()});
  const ManyFits fits = fit_groups(cpu, x.view(), y.view(), groups, {.intercept = intercept});
  TermList undefined;
  for (Index j = 0; j < x.cols(); ++j) {
    if (std::isnan(fits.coefficients.data()[j + (intercept ? 1 : 0)])) undefined.push_back(j);
  }
  EXPECT_EQ(undefined, expected) << "in a grouped fit";
}

TEST(RankRule, AliasesATotalAtThePrintedPrecision) {
  for (const auto& printing : std::vector<std::pair<const char*, int>>{
           {"%.*g", 7}, {"%.*g", 10}, {"%.*g", 15}, {"%.*f", 5}, {"%.*f", 9}}) {
    const char* format = printing.first;
    const int precision = printing.second;
    for (const bool total_first : {false, true}) {
      SCOPED_TRACE(::testing::Message() << format << precision << total_first);
      const auto make_row = [&](double, double a, double b) {
        std::array row{std::exp(3 + a), std::exp(2 + b), std::exp(3 + a) + std::exp(2 + b)};
        if (total_first) std::swap(row[0], row[2]);
        for (double& value : row) value = round_as_printed(format, precision, value);
        return row;
      };
      expect_aliased_terms(generate_features(400, make_row), {2});
      expect_aliased_terms(generate_features(40, make_row), {2}, false);
    }
  }
}

TEST(RankRule, AliasesAQuantityInTwoUnits) {
  const auto round7 = [](double value) { return round_as_printed("%.*g", 7, value); };
  // Kelvin and Celsius, pounds and exact kilograms, and rounded Fahrenheit and exact Celsius.
  expect_aliased_terms(generate_features(300,
                                         [&](double, double a, double) {
                                           return std::array{round7(310.15 + a / 2),
                                                             round7(37 + a / 2)};
                                         }),
                       {1});
  expect_aliased_terms(generate_features(300,
                                         [&](double, double a, double) {
                                           const double kilograms = std::round(700 + 100 * a) / 10;
                                           return std::array{round7(kilograms / 0.45359237),
                                                             kilograms};
                                         }),
                       {1});
  expect_aliased_terms(generate_features(300,
                                         [](double, double a, double) {
                                           return std::array{
                                               round_as_printed("%.*f", 8, 1.8 * a + 32), a};
                                         }),
                       {1});
}

template <class T>
std::array<double, 2> standardize_temperatures(double, double a, double) {
  const auto celsius = static_cast<T>(15 + 5 * a);
  const T kelvin = celsius + static_cast<T>(273.15);
  return {(celsius - 15) / 5, (kelvin - static_cast<T>(288.15)) / 5};
}

TEST(RankRule, AliasesStandardizedCopiesAtTheirOwnPrecision) {
  expect_aliased_terms(generate_features(300, standardize_temperatures<double>), {1});
  expect_aliased_terms(generate_features<float>(300, standardize_temperatures<float>), {1});
  // The same float32 values, widened.
  expect_aliased_terms(generate_features<double>(300, standardize_temperatures<float>), {1});
}

TEST(RankRule, KeepsADifferenceAboveThePrintedPrecision) {
  expect_aliased_terms(generate_features(300,
                                         [](double, double a, double b) {
                                           return std::array{
                                               round_as_printed("%.*g", 12, a),
                                               round_as_printed("%.*g", 12, a + 1e-8 * b)};
                                         }),
                       {});
}

TEST(RankRule, TakesShortDecimalsAndBinaryFractionsAsExact) {
  for (const double denominator : {100, 1024}) {
    expect_aliased_terms(generate_features(300,
                                           [=](double, double a, double b) {
                                             const double exact =
                                                 std::round(denominator * a) / denominator;
                                             return std::array{exact, exact + 1e-10 * b};
                                           }),
                         {});
  }
}

TEST(RankRule, KeepsColumnsThatShareAFillValue) {
  expect_aliased_terms(generate_features(300,
                                         [](double row, double a, double b) {
                                           if (row == 3)
                                             return std::array{999999999.0, 999999999.0};
                                           return std::array{round_as_printed("%.*g", 7, a),
                                                             round_as_printed("%.*g", 7, b)};
                                         }),
                       {});
}

TEST(RankRule, KeepsFloat32TimesAndDates) {
  for (const auto& times : {std::pair{1.7e9, 2.0}, {20230101.0, 0.02}, {1e7, 0.01}}) {
    const double start = times.first;
    const double step = times.second;
    const auto make_row = [&](double row, double a, double) {
      return std::array{1.0, start + std::floor(step * row), a};
    };
    expect_aliased_terms(generate_features<float>(300, make_row), {0});
    expect_aliased_terms(generate_features<float>(300, make_row), {}, false);
  }
}

TEST(RankRule, AliasesAColumnThatIsConstantButForRounding) {
  expect_aliased_terms(
      generate_features(
          300, [](double, double a, double b) { return std::array{a, b > 0 ? 0.3 : 0.1 + 0.2}; }),
      {1});
  expect_aliased_terms(generate_features<float>(300,
                                                [](double, double a, double b) {
                                                  return std::array<double, 2>{
                                                      a, b > 0 ? 0.3F : std::nextafter(0.3F, 1.0F)};
                                                }),
                       {1});
}

TEST(RankRule, KeepsPowersThatWereComputedFromStoredValues) {
  const auto make_year_powers = [](double row, double, double) {
    const double year = 2018 + std::fmod(row, 6);
    return std::array{year, year * year};
  };
  expect_aliased_terms(generate_features<float>(300, make_year_powers), {});
  expect_aliased_terms(generate_features(300,
                                         [](double row, double, double) {
                                           const double year = 1920 + std::fmod(row, 100);
                                           return std::array{year, year * year, std::pow(year, 3),
                                                             std::pow(year, 4)};
                                         }),
                       {});
  expect_aliased_terms(
      generate_features(300,
                        [](double, double a, double) {
                          const double latitude = round_as_printed("%.*f", 5, 37.77 + 0.02 * a);
                          return std::array{latitude, latitude * latitude, std::pow(latitude, 3)};
                        }),
      {});
}

TEST(RankRule, FitsACubicToOneDayOfUnixTimes) {
  Context cpu(Device::cpu());
  auto y = generate_features(
      300, [](double row, double a, double) { return std::array{std::sin(row / 50) + a / 20}; });
  const auto fit_from = [&](double start, Index degree) {
    auto x = generate_features(
        300, [=](double row, double, double) { return std::array{start + 288 * row}; });
    return fit_least_squares(cpu, x.view(), y.view(), {.degrees = {degree}});
  };
  EXPECT_THAT(fit_from(1.8e9, 3).aliased, IsEmpty());
  EXPECT_TRUE(all_close(fit_from(1.8e9, 3).rmse, fit_from(0, 3).rmse, 1e-8));
  // No float64 coefficients can represent the higher powers' contribution.
  EXPECT_THAT(fit_from(1.8e9, 5).aliased, ElementsAre(3, 4));
}

TEST(RankRule, FitsThroughARowOfDominantWeight) {
  Context cpu(Device::cpu());
  auto x = TestMatrix<double>::random(400, 3);
  auto y = noisy_targets(x, 1);
  auto x_differences = x;
  auto y_differences = y;
  for (Index row = 0; row < x.rows(); ++row) {
    for (Index j = 0; j < 3; ++j) x_differences(row, j) -= x(0, j);
    y_differences(row, 0) -= y(0, 0);
  }
  const LeastSquaresFit expected =
      fit_least_squares(cpu, x_differences.view(), y_differences.view(), {.intercept = false});
  TestMatrix<double> weights(400, 1);
  std::ranges::fill(weights.storage(), 1);
  for (const double weight : {1e20, 1e32, 1e60}) {
    weights(0, 0) = weight;
    const LeastSquaresFit fit =
        fit_least_squares(cpu, x.view(), y.view(), {.weights = weights.view()});
    EXPECT_TRUE(all_close(fit.model.coefficients, expected.model.coefficients, 1e-12)) << weight;
  }
  // With two such rows, double-double does not resolve the others.
  weights(1, 0) = weights(0, 0);
  EXPECT_EQ(fit_least_squares(cpu, x.view(), y.view(), {.weights = weights.view()}).status,
            FitStatus::inaccurate);
}

}  // namespace
}  // namespace warpfit::testing
