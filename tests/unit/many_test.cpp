// Grouped, rolling and expanding fits on the CPU.
#include <gmock/gmock.h>

#include <cstring>

#include "base/thread_pool.hpp"
#include "batched/resident_data.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/kernels.hpp"
#include "math/rank_rule.hpp"
#include "support/many_fits.hpp"
#include "support/paths.hpp"

namespace warpfit::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Doubles = ManyProblem<double>;

class Many : public ::testing::Test {
 protected:
  Groups groups_of(const auto& problem) {
    return Groups::from_labels(cpu, {problem.keys, problem.times});
  }

  template <class T>
  ManyFits check_groups(const ManyShape& shape) {
    ManyProblem<T> problem(shape);
    const Groups groups = groups_of(problem);
    ManyFits fits = fit_groups(cpu, problem.x.view(), problem.y.view(), groups, problem.options);
    problem.expect_separate_groups(cpu, groups, fits);
    return fits;
  }

  template <class T>
  ManyFits check_windows(const ManyShape& shape, Windows windows, Index step = 1) {
    ManyProblem<T> problem(shape);
    windows.groups = groups_of(problem);
    ManyFits fits = fit_windows(cpu, problem.x.view(), problem.y.view(), windows, problem.options);
    problem.expect_separate_windows(cpu, windows, fits, step);
    return fits;
  }

  ManyFits roll(Doubles& problem, const Windows& windows, const ManyOptions& options = {}) {
    return fit_windows(cpu, problem.x.view(), problem.y.view(), windows, options);
  }

  static bool same_bits(const double* a, const double* b, Index count) {
    return std::memcmp(a, b, count * sizeof(double)) == 0;
  }

  Context cpu{Device::cpu(), {.threads = 2}};
};

TEST_F(Many, EveryGroupEqualsASeparateFit) {
  for (unsigned seed = 0; seed < 600 && !HasFailure(); ++seed) {
    const ManyShape shape = ManyShape::draw(seed, seed % 7 == 0 ? 1500 : 80, 9);
    seed % 11 < 8 ? check_groups<double>(shape) : check_groups<float>(shape);
  }
}

TEST_F(Many, EveryWindowEqualsASeparateFit) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    const ManyShape shape = ManyShape::draw(seed, 120, 5);
    Windows windows{.partial = seed % 3 == 0};
    if (seed % 7 > 0) windows.length = 6 + seed * 13 % 50;
    seed % 11 < 8 ? check_windows<double>(shape, windows) : check_windows<float>(shape, windows);
  }
}

TEST_F(Many, LongStripsHaveSeveralLevels) {
  for (const DataPathology hardship :
       {DataPathology::missing_values, DataPathology::near_collinear}) {
    const ManyShape shape{.sizes = {3, 40'000, 17}, .hardship = hardship};
    check_groups<double>(shape);
    check_windows<double>(shape, {.length = 17'001}, 1999);
    check_windows<double>(shape, {}, 4999);
  }
}

TEST_F(Many, WideGroupsAreFittedSinglyAndWideWindowsAreNot) {
  for (const DataPathology hardship : {DataPathology::missing_values, DataPathology::infinity}) {
    const ManyShape shape{
        .sizes = {150, 5, 200}, .features = 70, .hardship = hardship, .shuffled = true};
    EXPECT_EQ(check_groups<double>(shape).single_fits, 3);
    EXPECT_EQ(check_windows<double>(shape, {.length = 140}, 20).single_fits, 0);
  }
}

TEST_F(Many, OnlyFitsInDoubtPayForMorePrecision) {
  const ManyShape plain{.sizes = std::vector<Index>(200, 64), .features = 8};
  EXPECT_LE(check_groups<double>(plain).careful_fits, 2);
  EXPECT_EQ(
      check_windows<double>({.sizes = {900}, .hardship = DataPathology::offsets}, {.length = 60})
          .careful_fits,
      0);
  EXPECT_EQ(check_windows<double>({.sizes = {200}, .hardship = DataPathology::dummy_column},
                                  {.length = 20})
                .careful_fits,
            0);
  for (const DataPathology hardship : {DataPathology::near_collinear, DataPathology::exact_fit}) {
    const ManyFits fits =
        check_windows<double>({.sizes = {200}, .hardship = hardship}, {.length = 20});
    EXPECT_GT(fits.careful_fits, 0);
    EXPECT_EQ(fits.single_fits, 0);
  }
}

TEST_F(Many, TinyValuesAreNeitherTakenForZeroNorFittedSingly) {
  TestMatrix<double> x{{-1e-200}, {0}, {0}, {0}, {1e-200}};
  TestMatrix<double> y{{1}, {2}, {2}, {2}, {3}};
  const ManyFits tiny = fit_windows(cpu, x.view(), y.view(), {.length = 5});
  EXPECT_EQ(tiny.status[4], ManyStatus::ok);
  EXPECT_NEAR(tiny.coefficients[9], 1e200, 1e186);

  // Were these fitted singly, the cost of expanding windows would be quadratic.
  Doubles problem({.sizes = {90}, .hardship = DataPathology::near_collinear, .weighted = true});
  problem.weights(30, 0) = problem.x(40, 0) = problem.x(40, 1) = 1e-300;
  const ManyFits fits = roll(problem, {}, problem.options);
  problem.expect_separate_windows(cpu, {}, fits);
  EXPECT_EQ(fits.single_fits, 0);
}

// A context always takes the best set, so this runs the passes itself.
TEST_F(Many, EveryInstructionSetGivesTheSameFits) {
  Doubles problem({.sizes = {40, 75, 33, 21, 64, 30, 50, 45, 90},
                   .features = 9,
                   .hardship = DataPathology::missing_values,
                   .weighted = true});
  const Groups groups = groups_of(problem);
  const Dataset data{
      .x = problem.x.view(), .y = problem.y.view(), .weights = problem.weights.view()};
  const auto workers = cpu::make_thread_pool(1);
  for (const Index window : {0, 30}) {
    const ManyFits want = window == 0 ? fit_groups(cpu, data.x, data.y, groups, problem.options)
                                      : roll(problem, {window, false, groups}, problem.options);
    for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
      const auto backend = cpu::make_backend(*workers, *kernels);
      const many::ResidentData rows(*backend, data, groups);
      std::vector<double> got(want.coefficients.size);
      many::Job job = rows.job(1, true);
      job.window = window;
      job.min_rows = want.terms;
      job.out = {want.status.data(), want.rows_used.data(), got.data()};
      job.chunk_bits = 8;
      job.items = want.fits;
      const std::vector<ColumnTolerance> tolerances(job.table.features);
      many::Lists lists = rows.lists();
      lists.tolerances = tolerances;
      for (const bool careful : {false, true}) {
        job.careful = careful;
        std::ranges::fill(got, 0);
        backend->many().fit(job, lists);
        EXPECT_THAT(got, ::testing::Pointwise(::testing::NanSensitiveDoubleNear(1e-10),
                                              want.coefficients.to_host(cpu)))
            << kernels->name << ", window " << window << ", careful " << careful;
      }
    }
  }
}

TEST_F(Many, ARowOutsideAWindowChangesNoBitOfIt) {
  constexpr Index kLength = 37;
  Doubles problem({.sizes = {200}});
  const ManyFits before = roll(problem, {.length = kLength});
  for (Index row = 60; row < 100; ++row) {
    const double value = std::exchange(problem.x(row, 0), 1e15);
    const ManyFits after = roll(problem, {.length = kLength});
    problem.x(row, 0) = value;
    const Index left = (row + kLength) * 3;
    EXPECT_TRUE(same_bits(after.coefficients.data(), before.coefficients.data(), row * 3));
    EXPECT_NE(after.coefficients[left - 1], before.coefficients[left - 1]);
    EXPECT_TRUE(same_bits(&after.coefficients[left], &before.coefficients[left], 600 - left));
  }
}

TEST_F(Many, ThreadsChangeNoBit) {
  Doubles problem({.sizes = {70'000, 9, 3000}, .shuffled = true});
  const ManyFits two = roll(problem, {.length = 300, .groups = groups_of(problem)});
  cpu = Context(Device::cpu(), {.threads = 1});
  const ManyFits one = roll(problem, {.length = 300, .groups = groups_of(problem)});
  EXPECT_TRUE(same_bits(one.coefficients.data(), two.coefficients.data(), one.coefficients.size));
}

TEST_F(Many, OrderIsCheckedAcrossTasks) {
  constexpr Index kTaskRows = 1 << 16;
  std::vector<std::int64_t> keys(kTaskRows, 5);
  keys.front() = kMissingLabel;
  keys.resize(2 * kTaskRows + 1, 7);
  const Groups sorted = Groups::from_labels(cpu, {keys});
  EXPECT_THAT(sorted.arrangement().offsets, ElementsAre(1, kTaskRows, 2 * kTaskRows + 1));
  EXPECT_EQ(sorted.arrangement().order.size, 0);
  keys.back() = 6;
  EXPECT_THAT(Groups::from_labels(cpu, {keys}).keys(), ElementsAre(5, 6, 7));

  // Enough distinct keys, far apart, that their table grows.
  for (Index row = 0; row < std::ssize(keys); ++row) keys[row] = (row * 7 % 999) << 40;
  const Groups sparse = Groups::from_labels(cpu, {keys});
  ASSERT_EQ(sparse.count(), 999);
  for (Index g = 0; g < 999; ++g) {
    EXPECT_EQ(keys[sparse.arrangement().order[sparse.arrangement().offsets[g + 1] - 1]], g << 40);
  }
}

TEST_F(Many, OffsetsMayHaveEmptyGroupsAndOutputsAreChosen) {
  TestMatrix<double> x{{1}, {2}, {3}, {5}, {5}};
  TestMatrix<double> y{{2}, {4}, {6}, {1}, {2}};
  const Groups groups = Groups::from_offsets(cpu, std::vector<Index>{0, 3, 3, 5});
  ManyFits fits = fit_groups(cpu, x.view(), y.view(), groups,
                             {.outputs = {.coefficients = false, .residuals = true}});
  EXPECT_THAT(fits.status.to_host(cpu),
              ElementsAre(ManyStatus::ok, ManyStatus::too_few_rows, ManyStatus::rank_deficient));
  EXPECT_THAT(fits.residuals.to_host(cpu), ElementsAre(0, 0, 0, -0.5, 0.5));
  EXPECT_EQ(fits.coefficients.size + fits.std_errors.size + fits.fitted.size, 0);

  const FlatArray<Index> shared = fits.rows_used;
  const ManyStatus* status = fits.status.data();
  fits = fit_groups(cpu, x.view(), y.view(), groups, {}, std::move(fits));
  EXPECT_EQ(fits.status.data(), status);
  EXPECT_NE(fits.rows_used.data(), shared.data());
}

TEST_F(Many, BadInputGetsAClearError) {
  Doubles problem({.sizes = {10}});
  const auto rolling = [&](const Windows& windows, const ManyOptions& options = {}) {
    return message_of<InvalidArgument>([&] { roll(problem, windows, options); });
  };
  const auto offsets = [&](const std::vector<Index>& given) {
    return message_of<InvalidArgument>([&] { Groups::from_offsets(cpu, given); });
  };
  EXPECT_THAT(rolling({.length = 0}), HasSubstr("the window has 0 rows"));
  EXPECT_THAT(rolling({.length = 11}), HasSubstr("from 1 to the 10 of the data"));
  EXPECT_THAT(rolling({.length = 2}), HasSubstr("each fit needs 3"));
  EXPECT_THAT(rolling({}, {.alpha = -1}), HasSubstr("alpha is -1"));
  EXPECT_THAT(rolling({}, {.min_rows = 0}), HasSubstr("min_rows is 0"));
  EXPECT_THAT(rolling({}, {.alpha = 1, .outputs = {.std_errors = true}}),
              HasSubstr("ridge has no"));
  EXPECT_THAT(rolling({.groups = Groups::from_offsets(cpu, std::vector<Index>{0, 9})}),
              HasSubstr("x has 10 rows, but the groups have 9"));
  EXPECT_THAT(offsets({0, 5, 4, 10}), HasSubstr("offset 2 is 4, after 5"));
  EXPECT_THAT(offsets({1, 10}), HasSubstr("start at 0"));
  problem.weights(4, 0) = -1;
  EXPECT_THROW(roll(problem, {}, {.weights = problem.weights.view()}), NegativeWeight);
  problem.times[7] = problem.times[2];
  EXPECT_THAT(message_of<RepeatedTime>([&] { groups_of(problem); }), HasSubstr("rows 2 and 7"));
}

TEST_F(Many, OutputsTooLargeForMemoryAreRejectedBeforeAnyRowIsRead) {
  const double value = 0;
  const auto view = MatrixView<const double>::column(&value, Index{1} << 42);
  EXPECT_THAT(message_of<InvalidArgument>([&] { fit_windows(cpu, view, view, {.length = 9}); }),
              HasSubstr("the outputs would take"));
}

TEST_F(Many, RowsWithNoKeyAreDroppedAndCounted) {
  Doubles problem({.sizes = {4}});
  const std::vector<std::int64_t> keys(4, kMissingLabel);
  const Groups none = Groups::from_labels(cpu, {keys});
  EXPECT_EQ(none.rows_dropped(), 4);
  const ManyFits fits = fit_groups(cpu, problem.x.view(), problem.y.view(), none, problem.options);
  EXPECT_EQ(fits.fits, 0);
  EXPECT_TRUE(std::isnan(fits.fitted[3]));
}

TEST_F(Many, ASavedModelPredictsByKey) {
  TestMatrix<double> x{{1}, {5}, {2}, {5}, {3}, {1}};
  TestMatrix<double> y{{2}, {1}, {4}, {2}, {6}, {1}};
  const Groups groups = Groups::from_labels(cpu, {std::vector<std::int64_t>{7, -3, 7, -3, 7, 9}});
  GroupedModel model = make_grouped_model(
      cpu, groups, fit_groups(cpu, x.view(), y.view(), groups, {.outputs = {.rmse = true}}));
  model.key_name = "shop";
  model.key_labels = {"north", "south"};
  EXPECT_EQ(deserialize_grouped_model(serialize(model)), model);
  EXPECT_EQ(load_grouped_model(source_path("tests/unit/data/version-2-grouped.model")), model);

  const std::vector<std::int64_t> keys{-3, 7, 9, kMissingLabel, 8, 7};
  const auto nan = ::testing::IsNan();
  EXPECT_THAT(predict(cpu, model, x.view(), Groups::from_labels(cpu, {keys})).to_host(cpu),
              ElementsAre(1.5, 10, nan, nan, nan, 2));
  model.coefficients.pop_back();
  EXPECT_THROW(predict(cpu, model, x.view(), groups), InvalidArgument);
}

}  // namespace
}  // namespace warpfit::testing
