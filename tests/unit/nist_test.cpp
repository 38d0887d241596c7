// NIST's certified regressions, as they are and with their rows repeated, whole and in chunks.
#include <cmath>
#include <fstream>
#include <iterator>
#include <sstream>

#include "support/fits.hpp"
#include "support/paths.hpp"

namespace warpfit::testing {
namespace {

std::string text_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// The numbers at the start of the text, between commas and line ends.
std::vector<double> numbers_in(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<double>(stream), {}};
}

class Nist : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const auto directory = data_path("nist");
    if (!directory) GTEST_SKIP() << "WARPFIT_DATA is not set";
    const std::string all = text_of(*directory / "certified.json");
    const auto member = [&](const std::string& key) {
      const std::size_t name = all.find('"' + key + '"', all.find(GetParam()));
      return all.substr(all.find_first_not_of(" [", all.find(':', name) + 1));
    };
    certified_ = numbers_in(member("coefficients"));
    r_squared_ = numbers_in(member("r_squared")).at(0);
    options.intercept = member("intercept").starts_with("true");

    const std::string table = text_of(*directory / (GetParam() + ".csv"));
    const std::size_t header = table.find('\n');
    const Index features = std::ranges::count(table.substr(0, header), ',');
    const std::vector<double> values = numbers_in(table.substr(header));
    x = TestMatrix<double>(std::ssize(values) / (features + 1), features);
    y = TestMatrix<double>(x.rows(), 1);
    for (Index row = 0, at = 0; row < x.rows(); ++row) {
      for (Index j = -1; j < features; ++j) (j < 0 ? y(row, 0) : x(row, j)) = values[at++];
    }
    options.degrees.assign(features, static_cast<Index>(numbers_in(member("degree")).at(0)));
  }

  void expect_digits(const LeastSquaresFit& fit, double digits) const {
    const std::vector<double> got = all_terms(fit.model);
    ASSERT_EQ(got.size(), certified_.size());
    for (std::size_t j = 0; j < got.size(); ++j) {
      EXPECT_NEAR(got[j] / certified_[j], 1, std::pow(10, -digits)) << j;
    }
    EXPECT_NEAR(fit.r_squared[0] / r_squared_, 1, 1e-13);
    EXPECT_EQ(fit.status, FitStatus::ok);
  }

  void repeat_rows() {
    std::vector<Index> rows(200 * x.rows());
    for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = i % x.rows();
    x = take_rows(x, rows);
    y = take_rows(y, rows);
  }

  Context cpu{Device::cpu()};
  TestMatrix<double> x{0, 0};
  TestMatrix<double> y{0, 0};
  LeastSquaresOptions options;

 private:
  std::vector<double> certified_;
  double r_squared_ = 0;
};

TEST_P(Nist, Has13DigitsWhole) {
  expect_digits(fit_least_squares(cpu, x.view(), y.view(), options), 13);
  repeat_rows();
  expect_digits(fit_least_squares(cpu, x.view(), y.view(), options), 13);
}

TEST_P(Nist, Has13DigitsInChunksOr12OnFilip) {
  const auto expect_chunked_digits = [&](Index rows) {
    SCOPED_TRACE(rows);
    const AccumulatorOptions same{.intercept = options.intercept, .degrees = options.degrees};
    expect_digits(accumulate(cpu, x, y, rows, same).solve(cpu), GetParam() == "Filip" ? 12 : 13);
  };
  for (const Index rows : {1, 2, 5, 17, 41, 100}) expect_chunked_digits(rows);
  repeat_rows();
  expect_chunked_digits(1000);
}

INSTANTIATE_TEST_SUITE_P(, Nist,
                         ::testing::Values("Norris", "Pontius", "NoInt1", "NoInt2", "Filip",
                                           "Longley", "Wampler1", "Wampler2", "Wampler3",
                                           "Wampler4", "Wampler5"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace warpfit::testing
