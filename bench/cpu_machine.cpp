#include <thread>
#include <vector>

#include "arena.hpp"
#include "cpu_loops.hpp"
#include "machine.hpp"
#include "timing.hpp"

namespace warpfit::bench {
namespace {

class CpuMachine final : public Machine {
 public:
  explicit CpuMachine(int threads) : threads_(threads) {}

  Ceilings measure_ceilings(double bytes, double /*upload_bytes*/) override {
    // Each thread reads a whole case's worth, so that the caches and the threads' start count
    // little.
    const std::size_t share = (static_cast<std::size_t>(bytes) / 8 / kReadStep + 1) * kReadStep;
    const std::size_t total = share * static_cast<std::size_t>(threads_);
    const std::shared_ptr<void> memory = allocate_host(total * 8);
    const auto share_of = [&](int thread) {
      return static_cast<double*>(memory.get()) + share * static_cast<std::size_t>(thread);
    };
    in_parallel([&](int thread) { std::fill_n(share_of(thread), share, 1.0 + thread); });

    const std::size_t steps = share / 2;
    return {
        .read = best_rate(8.0 * static_cast<double>(total), 15,
                          [&] { in_parallel([&](int t) { read_values(share_of(t), share); }); }),
        .flops = best_rate(multiply_add(steps) * threads_, 15,
                           [&] { in_parallel([&](int) { multiply_add(steps); }); })};
  }

  Problem generate(const Synthetic& data) override {
    const Problem problem =
        Problem::dense(data.shape, arena_.reserve(Problem::bytes(data.shape)), Memory::host);
    data.shape.type == ScalarType::float32 ? fill<float>(data, problem)
                                           : fill<double>(data, problem);
    return problem;
  }

 private:
  template <class T>
  void fill(const Synthetic& data, const Problem& problem) const {
    constexpr Index kRun = 4096;  // Interleaved runs share out y, which costs more a value than x.
    const Index count = data.shape.rows * data.shape.columns();
    in_parallel([&](int thread) {
      for (Index first = thread * kRun; first < count; first += threads_ * kRun) {
        for (Index i = first; i < std::min(first + kRun, count); ++i) {
          data.write(i, static_cast<T*>(problem.x.data), static_cast<T*>(problem.y.data));
        }
      }
    });
  }

  void in_parallel(const std::function<void(int)>& body) const {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads_; ++thread) others.emplace_back(body, thread);
    body(0);
  }

  int threads_;
  Arena arena_{allocate_host};
};

}  // namespace

std::unique_ptr<Machine> make_cpu_machine(int threads) {
  return std::make_unique<CpuMachine>(threads);
}

}  // namespace warpfit::bench
