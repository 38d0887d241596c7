// Grouped and rolling fits on the device, against separate fits on the CPU.
#include "support/many_fits.hpp"
#include "verification/fixture.hpp"

namespace warpfit::testing {
namespace {

// A problem's data and labels, in one kind of memory.
template <class T>
struct PlacedProblem : ManyProblem<T> {
  PlacedProblem(Context& on, const ManyShape& many_shape, Memory where)
      : ManyProblem<T>(many_shape),
        context(on),
        placed_x(on, this->x, where),
        placed_y(on, this->y, where),
        placed_weights(on, this->weights, where),
        memory(placed_x.view().memory()) {
    if (many_shape.weighted) this->options.weights = placed_weights.view();
  }

  Groups group() {
    return Groups::from_labels(context, {place(this->keys), place(this->times), memory});
  }

  std::span<const std::int64_t> place(const std::vector<std::int64_t>& values) {
    if (memory == Memory::host) return values;
    const auto* words = reinterpret_cast<const float*>(values.data());
    labels.push_back(
        context.upload(MatrixView<const float>::column(words, 2 * std::ssize(values))));
    return {reinterpret_cast<const std::int64_t*>(labels.back().data()), values.size()};
  }

  Context& context;
  Placed<T> placed_x;
  Placed<T> placed_y;
  Placed<T> placed_weights;
  Memory memory;
  std::vector<Matrix<float>> labels;
};

class ManyFitsTest : public DeviceTest {
 protected:
  template <class T>
  void check_groups(const ManyShape& shape, Memory memory = Memory::device) {
    PlacedProblem<T> problem(context(), shape, memory);
    const Groups groups = problem.group();
    const ManyFits fits = fit_groups(context(), problem.placed_x.view(), problem.placed_y.view(),
                                     groups, problem.options);
    EXPECT_EQ(fits.device, device_under_test());
    EXPECT_EQ(fits.coefficients.memory(), problem.memory);
    problem.expect_separate_groups(context(), groups, fits);
    // Wrong sums would leave fits in doubt, and the next pass would hide that.
    if (shape.hardship > DataPathology::missing_values || shape.features > 63) return;
    Context& cpu = reference();
    if (shape.weighted) problem.options.weights = problem.weights.view();
    EXPECT_EQ(fits.careful_fits,
              fit_groups(cpu, problem.x.view(), problem.y.view(),
                         Groups::from_labels(cpu, {problem.keys, problem.times}), problem.options)
                  .careful_fits);
  }

  template <class T>
  void check_windows(const ManyShape& shape, Windows windows, Memory memory = Memory::device,
                     Index step = 1) {
    PlacedProblem<T> problem(context(), shape, memory);
    windows.groups = problem.group();
    const ManyFits fits = fit_windows(context(), problem.placed_x.view(), problem.placed_y.view(),
                                      windows, problem.options);
    problem.expect_separate_windows(context(), windows, fits, step);
  }
};

TEST_F(ManyFitsTest, EveryGroupEqualsASeparateFit) {
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    const ManyShape shape = ManyShape::draw(seed, seed % 7 == 0 ? 700 : 90, 9);
    const Memory memory = seed % 4 == 3 ? Memory::host : Memory::device;
    seed % 11 < 8 ? check_groups<double>(shape, memory) : check_groups<float>(shape, memory);
  }
}

TEST_F(ManyFitsTest, EveryWindowEqualsASeparateFit) {
  for (unsigned seed = 0; seed < 30 && !HasFailure(); ++seed) {
    const ManyShape shape = ManyShape::draw(seed, 90, 4);
    const Memory memory = seed % 4 == 3 ? Memory::host : Memory::device;
    Windows windows{.partial = seed % 3 == 0};
    if (seed % 7 > 0) windows.length = 6 + seed * 13 % 40;
    seed % 11 < 8 ? check_windows<double>(shape, windows, memory)
                  : check_windows<float>(shape, windows, memory);
  }
}

TEST_F(ManyFitsTest, FullBlocksLongStripsAndWideRows) {
  check_groups<double>({.sizes = std::vector<Index>(500, 9), .features = 1});
  check_groups<double>({.sizes = {2, 9000, 300}, .features = 1});
  for (const Index features : {14, 33, 63, 64}) {
    check_groups<double>({.sizes = {150, 3, 300}, .features = features});
  }
  check_windows<double>({.sizes = {700}}, {.length = 300}, Memory::device, 7);
  check_windows<double>({.sizes = {90}, .features = 17}, {.length = 50}, Memory::device, 3);
}

TEST_F(ManyFitsTest, ARepeatedTimeNamesItsRows) {
  PlacedProblem<double> problem(context(), {.sizes = {5, 9}}, Memory::device);
  problem.times[12] = problem.times[6];
  EXPECT_EQ(message_of<RepeatedTime>([&] { problem.group(); }),
            "rows 6 and 12 (from 0) have the same time and the same key");
}

TEST_F(ManyFitsTest, AModelPredictsTheFittedValuesByKey) {
  PlacedProblem<double> problem(context(), {.sizes = {9, 1, 20}, .shuffled = true}, Memory::device);
  const Groups groups = problem.group();
  const InputView x = problem.placed_x.view();
  const ManyFits fits = fit_groups(context(), x, problem.placed_y.view(), groups, problem.options);
  const std::vector<double> want = fits.fitted.to_host(context());
  const std::vector<double> got =
      predict(context(), make_grouped_model(context(), groups, fits), x, groups).to_host(context());
  EXPECT_TRUE(std::ranges::equal(
      got, want, [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }));
}

}  // namespace
}  // namespace warpfit::testing
