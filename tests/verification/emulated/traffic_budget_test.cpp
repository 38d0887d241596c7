// The device-memory traffic, launches and host waits of each fit at 32 features.
#include <functional>
#include <iostream>

#include "emulator/control.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

constexpr Index kFeatureCount = 32;

struct BudgetInput {
  InputView x;
  InputView y;
  InputView weights;
  std::vector<std::int64_t> clusters;
  LeastSquaresFit fit;
  Index iteration_count = 1;
};

enum class Variant { none, weighted, missing, aliased, collinear, iterative };

struct Budget {
  const char* name;
  Variant variant;
  double reads;  ///< Bytes read and written for each further row, over that row's input bytes.
  Index launches;
  Index waits;
  std::function<void(Context&, const BudgetInput&)> run;
};

std::ostream& operator<<(std::ostream& out, const Budget& budget) { return out << budget.name; }

void run_least_squares(Context& gpu, const BudgetInput& input) {
  fit_least_squares(gpu, input.x, input.y, {.missing = Missing::drop_row});
}

Budget make_covariance_budget(const char* name, Covariance covariance, double reads,
                              Index launches) {
  return {name, Variant::none, reads, launches, 1, [=](Context& gpu, const BudgetInput& input) {
            InferenceOptions options{.covariance = covariance};
            if (covariance == Covariance::cluster) options.clusters = input.clusters;
            if (covariance == Covariance::hac) options.lags = 6;
            infer(gpu, input.fit, input.x, input.y, options);
          }};
}

std::vector<Budget> list_budgets() {
  using Input = const BudgetInput&;
  return {
      {"least_squares", Variant::none, 1, 3, 1, run_least_squares},
      {"weights", Variant::weighted, 1.1, 4, 1,
       [](Context& gpu, Input in) { fit_least_squares(gpu, in.x, in.y, {.weights = in.weights}); }},
      {"powers", Variant::none, 1.1, 4, 1,
       [](Context& gpu, Input in) {
         std::vector<Index> degrees(kFeatureCount, 1);
         degrees[3] = degrees[7] = 2;
         fit_least_squares(gpu, in.x, in.y, {.degrees = degrees});
       }},
      {"dropped_rows", Variant::missing, 2.1, 8, 2, run_least_squares},
      {"aliased_column", Variant::aliased, 2.2, 8, 2, run_least_squares},
      {"nearly_collinear_column", Variant::collinear, 2.2, 8, 2, run_least_squares},
      {"weighted_rmse", Variant::weighted, 1.1, 4, 1,
       [](Context& gpu, Input in) {
         root_mean_squared_error(gpu, in.fit.model, in.x, in.y, in.weights);
       }},
      make_covariance_budget("hc0", Covariance::hc0, 1.1, 6),
      make_covariance_budget("hc3", Covariance::hc3, 1.1, 6),
      make_covariance_budget("cluster", Covariance::cluster, 1.5, 11),
      make_covariance_budget("newey_west", Covariance::hac, 2.2, 7),
      {"huber_iteration", Variant::iterative, 2.5, 12, 2,
       [](Context& gpu, Input in) {
         fit_huber(gpu, in.x, in.y, {.max_iterations = in.iteration_count});
       }},
      {"quantile_iteration", Variant::iterative, 4, 10, 2, [](Context& gpu, Input in) {
         fit_quantile(gpu, in.x, in.y, {.max_iterations = in.iteration_count});
       }}};
}

class TrafficBudget : public ::testing::TestWithParam<Budget> {
 protected:
  struct Cost {
    Index bytes;
    Index launches;
    Index waits;
  };

  // Of a warm call, or of one more iteration.
  Cost measure_cost(Index row_count) {
    const Variant variant = GetParam().variant;
    auto x = TestMatrix<double>::random(row_count, kFeatureCount);
    auto weights = TestMatrix<double>::random(row_count, 1, {}, 5);
    BudgetInput input;
    for (Index row = 0; row < row_count; ++row) {
      if (variant == Variant::missing && row % 50 == 1) x(row, 2) = kNaN;
      if (variant == Variant::aliased) x(row, 9) = x(row, 1) + x(row, 4);
      if (variant == Variant::collinear) x(row, 9) = x(row, 1) + 1e-4 * x(row, 9);
      weights(row, 0) = std::abs(weights(row, 0));
      input.clusters.push_back(row % 41);
    }
    auto y = noisy_targets(x, 1);
    input.fit = fit_least_squares(cpu_, x.view(), y.view(), {.missing = Missing::drop_row});
    Placed device_x(gpu_, x);
    Placed device_y(gpu_, y);
    Placed device_weights(gpu_, weights);
    input.x = device_x.view();
    input.y = device_y.view();
    input.weights = device_weights.view();

    const auto count = [&]() -> Cost {
      emulator::reset_counters();
      GetParam().run(gpu_, input);
      const emulator::Counters counters = emulator::counters();
      return {counters.bytes_read + counters.bytes_written, counters.operations,
              counters.round_trips};
    };
    if (!is_warm_) count();
    is_warm_ = true;
    const Cost cost = count();
    if (variant != Variant::iterative) return cost;
    ++input.iteration_count;
    const Cost longer = count();
    return {longer.bytes - cost.bytes, longer.launches - cost.launches, longer.waits - cost.waits};
  }

 private:
  // One multiprocessor is full at these sizes, so partial sums cost the same at both.
  emulator::ScopedMachine machine_{{.multiprocessors = 1}};
  Context gpu_{Device::cuda(0)};
  Context cpu_{Device::cpu()};
  bool is_warm_ = false;
};

INSTANTIATE_TEST_SUITE_P(, TrafficBudget, ::testing::ValuesIn(list_budgets()),
                         ::testing::PrintToStringParamName());

TEST_P(TrafficBudget, IsMet) {
  constexpr Index kRowCount = 1024;
  const Budget& budget = GetParam();
  const Cost large = measure_cost(2 * kRowCount);
  const Cost small = measure_cost(kRowCount);
  const Index column_count = kFeatureCount + (budget.variant == Variant::weighted ? 2 : 1);
  const double reads = static_cast<double>(large.bytes - small.bytes) /
                       static_cast<double>(kRowCount * column_count * 8);
  std::cout << budget.name << ": " << reads << " reads, " << large.launches << " launches, "
            << large.waits << " waits\n";
  EXPECT_GT(reads, 0.9);
  EXPECT_LE(reads, budget.reads);
  EXPECT_LE(large.launches, budget.launches);
  EXPECT_LE(large.waits, budget.waits);
}

TEST(Watchdog, LongGramPassIsSplitIntoLaunches) {
  // At this clock rate, 0.1 s holds a few hundred rows.
  const emulator::ScopedMachine machine({.compute_capability = 89, .clock_kilohertz = 100});
  Context gpu{Device::cuda(0)};
  Context cpu{Device::cpu()};
  auto x = TestMatrix<double>::random(2000, 20);
  auto y = noisy_targets(x, 1);
  Placed device_x(gpu, x);
  Placed device_y(gpu, y);
  emulator::reset_counters();
  const LeastSquaresFit actual = fit_least_squares(gpu, device_x.view(), device_y.view());
  EXPECT_GT(emulator::counters().launches, 10);
  expect_same_fit(actual, fit_least_squares(cpu, x.view(), y.view()), 1e-12);
}

}  // namespace
}  // namespace warpfit::testing
