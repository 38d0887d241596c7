#include "base/thread_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

namespace warpfit::cpu {
namespace {

using Body = std::function<void(Index)>;

/// One call of `run`.
class Job {
 public:
  Job(Index tasks, const Body& body) : tasks_(tasks), body_(body) {}

  /// Takes tasks until none is left. A failure cancels those that have not started.
  void work() {
    try {
      for (Index task = next_++; task < tasks_; task = next_++) body_(task);
    } catch (...) {
      next_ = tasks_;
      if (!failed_.test_and_set()) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  Index tasks_;
  const Body& body_;
  std::atomic<Index> next_ = 0;
  std::atomic_flag failed_;
  std::exception_ptr failure_;
};

/// Linux may wake a thread on its waker's core though another is free, above all in a virtual
/// machine, and then does so for job after job. The two would take turns, so this one moves.
/// Beside other busy processes, that halves the time of jobs that follow each other at once.
void leave_core(int core) {
  cpu_set_t allowed;
  if (sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

/// The helper threads of one process. A job offers seats, and the caller waits only for helpers
/// that took one, so a thread that is slow to wake delays nobody.
class Crew {
 public:
  ~Crew() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    offered_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void run(Job& job, int helpers) {
    while (std::ssize(threads_) < helpers) threads_.emplace_back([this] { serve(); });
    {
      const std::lock_guard lock(mutex_);
      job_ = &job;
      callers_core_ = sched_getcpu();
      free_seats_ = helpers;
    }
    offered_.notify_all();
    job.work();
    {
      const std::lock_guard lock(mutex_);
      free_seats_ = 0;
    }
    await(finished_, [this] { return working_ == 0; });
  }

 private:
  /// Polls for about the time that a sleep and a wake-up would take, then sleeps.
  template <class Ready>
  void await(std::condition_variable& signal, Ready ready) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::microseconds(50);
    while (!ready() && Clock::now() < deadline) continue;
    std::unique_lock lock(mutex_);
    signal.wait(lock, ready);
  }

  void serve() {
    while (true) {
      await(offered_, [this] { return free_seats_ > 0 || stopping_; });
      leave_core(callers_core_);  // Before it takes a seat, as the move may be slow.
      std::unique_lock lock(mutex_);
      if (stopping_) return;
      if (free_seats_ == 0) continue;
      --free_seats_;
      Job& job = *job_;
      ++working_;
      lock.unlock();
      job.work();
      lock.lock();
      if (--working_ == 0) finished_.notify_one();
    }
  }

  std::vector<std::thread> threads_;
  std::mutex mutex_;  // Held for every write below; the atomics are also polled without it.
  std::condition_variable offered_;
  std::condition_variable finished_;
  Job* job_ = nullptr;
  std::atomic<int> callers_core_ = -1;
  std::atomic<int> free_seats_ = 0;
  std::atomic<int> working_ = 0;
  std::atomic<bool> stopping_ = false;
};

/// Goes up by one in the child of each fork.
int fork_depth() {
  static int depth = 0;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

class ThreadPool final : public Workers {
 public:
  ThreadPool(int threads, std::function<void()> poll) : threads_(threads), poll_(std::move(poll)) {}
  ~ThreadPool() override { abandon_inherited_crew(); }

  int count() const override { return threads_; }

  void poll() const override {
    if (poll_) poll_();
  }

  void run(Index tasks, const Body& body) override {
    Job job(tasks, body);
    const int helpers = static_cast<int>(std::min<Index>(tasks, threads_)) - 1;
    if (helpers > 0) {
      abandon_inherited_crew();
      if (!crew_) crew_ = std::make_unique<Crew>();
      crew_->run(job, helpers);
    } else {
      job.work();
    }
    job.rethrow_failure();
  }

 private:
  /// A forked child has its parent's locks but not its threads, so it can neither use nor destroy
  /// that crew.
  void abandon_inherited_crew() {
    if (fork_depth_ != fork_depth()) std::ignore = crew_.release();
    fork_depth_ = fork_depth();
  }

  int threads_;
  std::function<void()> poll_;
  int fork_depth_ = fork_depth();
  std::unique_ptr<Crew> crew_;
};

}  // namespace

int available_threads() {
  cpu_set_t allowed;
  Index cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : static_cast<int>(std::thread::hardware_concurrency());
  // A container's CPU quota (cgroup v2). Without one, the first word is "max".
  Index quota = 0;
  Index period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return static_cast<int>(std::max<Index>(cores, 1));
}

std::unique_ptr<Workers> make_thread_pool(int threads, std::function<void()> poll) {
  return std::make_unique<ThreadPool>(threads, std::move(poll));
}

}  // namespace warpfit::cpu
