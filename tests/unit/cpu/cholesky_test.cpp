#include "cpu/cholesky.hpp"

#include "support/compare.hpp"
#include "unit/cpu/fixture.hpp"

namespace warpfit::testing {
namespace {

using CpuCholesky = CpuBackendTest;
INSTANTIATE_TEST_SUITE_P(, CpuCholesky, each_instruction_set(), kernels_name);

/// A well-conditioned system with known solutions, and NaN above its diagonal and in its padding.
struct System {
  static constexpr Index kSides = 5;
  static constexpr Index kPadding = 3;

  TestMatrix<double> a;
  std::vector<double> solutions;
  std::vector<double> sides;

  explicit System(Index order)
      : a(order, order + kPadding),
        solutions(TestMatrix<double>::random(kSides, order).values()),
        sides(solutions.size()) {
    for (Index i = 0; i < order; ++i) {
      for (Index j = 0; j < i; ++j) a(i, j) = static_cast<double>((i * i + 7 * j) % 17 - 8) / 8;
      a(i, i) = static_cast<double>(order + i % 5);
    }
    for (Index at = 0; at < std::ssize(sides); at += order) {
      for (Index i = 0; i < order; ++i) {
        long double sum = 0;
        for (Index j = 0; j < order; ++j)
          sum += a(std::max(i, j), std::min(i, j)) * solutions[at + j];
        sides[at + i] = static_cast<double>(sum);
      }
    }
  }

  bool solve(Backend& backend) {
    return backend.solve_cholesky({&a(0, 0), a.rows(), a.cols()}, sides);
  }
};

TEST_P(CpuCholesky, SolvesEachRightSideAndLeavesThePaddingAlone) {
  for (const Index order : {1, 2, 7, 31, 32, 33, 64, 65, 97, 300, 1031}) {
    System system(order);
    for (Index i = 0; i < order; ++i) system.a(i, order) = -0.0;
    ASSERT_TRUE(system.solve(backend(2))) << order;
    EXPECT_TRUE(all_close(system.sides, system.solutions, 64 * kEpsilon)) << order;
    for (Index i = 0; i < order; ++i) {
      ASSERT_TRUE(system.a(i, order) == 0 && std::signbit(system.a(i, order))) << order;
    }
  }
}

TEST_P(CpuCholesky, InvertsTheFactor) {
  for (const Index order : {1, 7, 17, 131}) {
    System system(order);
    cpu::CpuContext cpu_context(backend().workers(), *GetParam());
    ASSERT_TRUE(cpu::invert_factor(cpu_context, {&system.a(0, 0), order, system.a.cols()}));
    // inverse(A) = T'T.
    std::vector<double> got(order);
    for (Index i = 0; i < order; ++i) {
      double sum = 0;
      for (Index j = 0; j <= i; ++j) sum += system.a(i, j) * system.sides[j];
      for (Index j = 0; j <= i; ++j) got[j] += system.a(i, j) * sum;
    }
    system.solutions.resize(order);
    EXPECT_TRUE(all_close(got, system.solutions, 64 * kEpsilon)) << order;
  }
}

TEST_P(CpuCholesky, AcceptsAnEmptySystem) { EXPECT_TRUE(backend().solve_cholesky({}, {})); }

TEST_P(CpuCholesky, ReportsAPivotThatIsNotPositive) {
  for (const Index pivot : {0, 3, 50, 99}) {
    System system(100);
    system.a(pivot, pivot) = 0;
    EXPECT_FALSE(system.solve(backend())) << pivot;
  }
}

TEST_P(CpuCholesky, GivesTheSameBitsAtAnyThreadCount) {
  const System original(450);
  expect_same_at_any_thread_count([&](Backend& cpu) {
    System system = original;
    EXPECT_TRUE(system.solve(cpu));
    return system.sides;
  });
}

}  // namespace
}  // namespace warpfit::testing
