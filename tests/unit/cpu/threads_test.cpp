#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <latch>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "cpu/cpu_context.hpp"
#include "support/compare.hpp"
#include "unit/cpu/fixture.hpp"
#include "warpfit/error.hpp"

namespace warpfit::testing {
namespace {

Index running_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// Returns only if all the pool's threads run at once; true if each task ran once.
bool all_workers_meet(Workers& pool) {
  std::latch meeting(pool.count());
  std::vector<std::atomic<int>> seen(pool.count());
  pool.run(pool.count(), [&](Index task) {
    ++seen.at(task);
    meeting.arrive_and_wait();
  });
  return std::count(seen.begin(), seen.end(), 1) == pool.count();
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 7}) {
    const auto pool = cpu::make_thread_pool(threads);
    for (Index tasks = 0; tasks < 300; ++tasks) {
      std::vector<std::atomic<int>> runs(tasks);
      pool->run(tasks, [&](Index task) { ++runs.at(task); });
      ASSERT_EQ(std::count(runs.begin(), runs.end(), 1), tasks);
    }
  }
}

TEST(ThreadPool, RunsAllItsThreadsAtOnce) {
  const auto pool = cpu::make_thread_pool(5);
  for (int round = 0; round < 20; ++round) ASSERT_TRUE(all_workers_meet(*pool));
}

TEST(ThreadPool, StartsNoThreadForSmallWork) {
  const Index before = running_threads();
  const auto pool = cpu::make_thread_pool(8);
  const auto backend = cpu::make_backend(*pool);
  Sample<double> sample({1000, 8});
  backend->compute_gram(sample.data());
  backend->scan_columns(sample.data());
  backend->compute_gram_double_double(sample.data(), {});
  backend->predict({8, 1, true, {0}, std::vector(8, 1.0)}, sample.x.view(), sample.y.view());
  EXPECT_LE(running_threads(), before);
}

TEST(ThreadPool, RethrowsFromAnyThreadAndGoesOn) {
  const auto pool = cpu::make_thread_pool(3);
  for (int thrower = 0; thrower < 3; ++thrower) {
    std::latch meeting(3);
    const auto body = [&](Index task) {
      meeting.arrive_and_wait();
      if (task == thrower) throw std::runtime_error("from a task");
    };
    EXPECT_EQ(message_of<std::runtime_error>([&] { pool->run(3, body); }), "from a task");
    EXPECT_TRUE(all_workers_meet(*pool));
  }
}

TEST(ThreadPool, StartsNoTaskAfterAFailure) {
  Index started = 0;
  const auto body = [&](Index task) {
    ++started;
    if (task == 4) throw std::runtime_error("from a task");
  };
  EXPECT_THROW(cpu::make_thread_pool(1)->run(100, body), std::runtime_error);
  EXPECT_EQ(started, 5);
}

TEST(ThreadPool, WorksAndEndsInAForkedChild) {
  auto used = cpu::make_thread_pool(3);
  auto unused = cpu::make_thread_pool(3);
  ASSERT_TRUE(all_workers_meet(*used) && all_workers_meet(*unused));
  const auto child = [&] {
    alarm(60);
    const bool met = all_workers_meet(*used);
    used.reset();
    unused.reset();
    _exit(met ? 0 : 1);
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), "");
  EXPECT_TRUE(all_workers_meet(*used));
}

TEST(ThreadPool, CountsOnlyTheCoresThatItMayUse) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(cpu::available_threads(), 1);
  }).join();
}

// The largest slots are so few that most threads must wait for one, or stay out.
TEST(CpuContext, FoldsInOrderWhicheverTaskEndsFirst) {
  const auto pool = cpu::make_thread_pool(6);
  cpu::CpuContext cpu_context(*pool, *cpu::supported_kernels().front());
  std::vector<double> want(500);
  std::iota(want.begin(), want.end(), 0);
  for (const Index slot_values : {1, 1'500'000, 8'000'000}) {
    std::vector<double> folded;
    const auto compute = [](Index task, double* slot) {
      *slot = static_cast<double>(task);
      if (task % 7 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    };
    cpu_context.run(500, slot_values, compute,
                    [&](Index, double* slot) { folded.push_back(*slot); });
    EXPECT_EQ(folded, want);
  }
}

TEST(Kernels, CanBeLimitedByTheEnvironment) {
  const auto chosen_with = [](const char* limit) {
    setenv("WARPFIT_CPU_INSTRUCTIONS", limit, 1);
    return std::string(cpu::chosen_kernels().name);
  };
  EXPECT_EQ(chosen_with("baseline"), "baseline");
  EXPECT_EQ(chosen_with("avx2"), cpu::supported_kernels().size() > 1 ? "AVX2" : "baseline");
  EXPECT_THROW(chosen_with("sse9"), InvalidArgument);
  EXPECT_EQ(chosen_with(""), cpu::supported_kernels().front()->name);
}

TEST(Segments, CoverEveryRowOnceBeyond2To31) {
  for (const Index rows : {Index{0}, Index{1}, Index{100'001}, (Index{1} << 33) + 5}) {
    const cpu::Segments segments(rows, 96, 20);
    Index next = 0;
    for (Index segment = 0; segment < segments.count(); ++segment) {
      ASSERT_EQ(segments[segment].first, next);
      next = segments[segment].end();
    }
    EXPECT_EQ(next, rows);
  }
}

}  // namespace
}  // namespace warpfit::testing
