#include <algorithm>
#include <cmath>

#include "support/compare.hpp"
#include "unit/cpu/fixture.hpp"

namespace warpfit::testing {
namespace {

using CpuPredict = CpuBackendTest;
INSTANTIATE_TEST_SUITE_P(, CpuPredict, each_instruction_set(), kernels_name);

std::vector<Shape> shapes() {
  return {{1, 1},        {5, 0, 2},    {70'001, 1}, {1003, 2, 3}, {9001, 9},
          {4500, 17, 2}, {130, 64, 2}, {259, 65},   {77, 301, 5}, {600, 3, 131}};
}

template <class T>
LinearModel random_model(const Sample<T>& sample) {
  const Index features = sample.x.cols();
  const Index targets = sample.y.cols();
  return {.features = features,
          .targets = targets,
          .intercepts = TestMatrix<double>::random(targets, 1, {}, 3).values(),
          .coefficients = TestMatrix<double>::random(targets, features, {}, 4).values()};
}

template <class T>
long double prediction(const LinearModel& model, const TestMatrix<T>& x, Index row, Index target) {
  long double sum = model.intercepts[target];
  for (Index j = 0; j < x.cols(); ++j) {
    sum += static_cast<long double>(x(row, j)) * model.coefficient(target, j);
  }
  return sum;
}

TEST_P(CpuPredict, MatchesPlainLoopsAndWritesNothingElse) {
  Backend& reused = backend(2);
  for_each_sample(shapes(), [&]<class T>(Sample<T> sample) {
    const LinearModel model = random_model(sample);
    std::vector<double> want;
    for (Index row = 0; row < sample.rows(); ++row) {
      for (Index t = 0; t < model.targets; ++t) want.push_back(prediction(model, sample.x, row, t));
    }
    reused.predict(model, sample.x.view(), sample.y.view());
    const double rounding = std::numeric_limits<T>::epsilon() / 2;
    EXPECT_TRUE(all_close(sample.y.values(), want, rounding + 16 * kEpsilon));
    EXPECT_EQ(std::ranges::count_if(sample.y.storage(), [](T value) { return !std::isnan(value); }),
              std::ssize(want));
  });
}

TEST_P(CpuPredict, SumsFloat32InFloat64) {
  TestMatrix<float> x{{0x1p30F, 1, -0x1p30F}};
  TestMatrix<float> out(1, 1);
  backend().predict({3, 1, true, {0.5}, {1, 1, 1}}, x.view(), out.view());
  EXPECT_EQ(out(0, 0), 1.5F);
}

TEST_P(CpuPredict, GivesNaNOnlyForARowWithANaN) {
  Sample<double> sample({100, 5});
  LinearModel model = random_model(sample);
  model.coefficients[4] = 0;
  sample(37, 4) = kNaN;
  backend().predict(model, sample.x.view(), sample.y.view());
  for (Index row = 0; row < 100; ++row) EXPECT_EQ(std::isnan(sample.y(row, 0)), row == 37) << row;
}

TEST_P(CpuPredict, GivesTheSameBitsInEveryLayout) {
  std::vector<double> first;
  for (const Arrangement arrangement : kArrangements) {
    Sample<double> sample({301, 150, 2}, arrangement, arrangement);
    backend().predict(random_model(sample), sample.x.view(), sample.y.view());
    if (first.empty()) first = sample.y.values();
    EXPECT_TRUE(sample.y.values() == first) << arrangement;
  }
}

TEST_P(CpuPredict, AcceptsNoRows) {
  Sample<double> sample({0, 3});
  const LinearModel model = random_model(sample);
  backend().predict(model, sample.x.view(), sample.y.view());
  EXPECT_EQ(backend().squared_errors(model, sample.data(), std::vector{1.0}), std::vector{0.0});
}

TEST_P(CpuPredict, SquaredErrorsMatchPlainLoops) {
  Backend& reused = backend(2);
  for_each_sample(shapes(), [&](auto sample) {
    const LinearModel model = random_model(sample);
    std::vector<double> scale;
    std::vector<double> want;
    for (Index t = 0; t < model.targets; ++t) {
      scale.push_back(t % 3 == 0 ? 0.5 : 1);
      long double sum = 0;
      for (Index row = 0; row < sample.rows(); ++row) {
        const long double error = sample.y(row, t) - prediction(model, sample.x, row, t);
        sum += error * error * scale[t] * scale[t];
      }
      want.push_back(static_cast<double>(sum));
    }
    EXPECT_TRUE(all_close(reused.squared_errors(model, sample.data(), scale), want, 16 * kEpsilon));
  });
}

TEST_P(CpuPredict, SquaredErrorsShowANonFiniteValue) {
  Sample<double> sample({100, 2, 3});
  sample.y(99, 0) = kNaN;
  sample.y(7, 2) = kInfinity;
  const std::vector<double> errors =
      backend().squared_errors(random_model(sample), sample.data(), std::vector(3, 1.0));
  EXPECT_TRUE(std::isnan(errors[0]));
  EXPECT_TRUE(std::isfinite(errors[1]));
  EXPECT_EQ(errors[2], kInfinity);
}

TEST_P(CpuPredict, SquaredErrorsGiveTheSameBitsAtAnyThreadCount) {
  Sample<double> sample({300'000, 4, 2});
  const LinearModel model = random_model(sample);
  expect_same_at_any_thread_count(
      [&](Backend& cpu) { return cpu.squared_errors(model, sample.data(), std::vector(2, 1.0)); });
}

}  // namespace
}  // namespace warpfit::testing
