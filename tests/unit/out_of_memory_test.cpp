// Every public call on the CPU, with each `operator new` failing in turn.
#include "support/compare.hpp"
#include "support/public_calls.hpp"
#include "unit/heap.hpp"

namespace warpfit::testing {
namespace {

// Each round has a new context, so that its threads and scratch memory fail too.
void fail_in_turn(const PublicCall& call, Index rows) {
  Context owner(Device::cpu(), {.threads = 1});
  CallData data(owner, Memory::host, rows);
  const std::vector<double> want = data.collect(call.run(owner, data));
  bool failed = true;
  for (long nth = 1; failed; ++nth) {
    const long live = heap.live;
    {
      std::optional<Context> cpu;
      std::optional<std::vector<double>> returned;
      const auto run = [&] {
        return call.run(cpu ? *cpu : cpu.emplace(Device::cpu(), ContextOptions{.threads = 3}),
                        data);
      };
      heap.failing = heap.allocations + nth;
      try {
        returned = run();
      } catch (const std::bad_alloc&) {
        returned.reset();
      }
      failed = heap.failing.exchange(0) <= heap.allocations;
      if (!returned) {
        data.collect({});
        returned = run();
      }
      ASSERT_TRUE(all_close(data.collect(*returned), want, 0)) << "after allocation " << nth;
    }
    ASSERT_EQ(heap.live, live) << "after allocation " << nth;
  }
}

using OutOfMemory = ::testing::TestWithParam<PublicCall>;
INSTANTIATE_TEST_SUITE_P(, OutOfMemory, ::testing::ValuesIn(public_calls()),
                         ::testing::PrintToStringParamName());

TEST_P(OutOfMemory, ThrowsBadAllocWithoutLeak) { fail_in_turn(GetParam(), 40); }

TEST(OutOfMemoryOnThreads, ThrowsBadAllocWithoutLeak) {
  for (const PublicCall& call : public_calls()) {
    for (const std::string_view name : {"least_squares_weighted", "predict_network"}) {
      if (call.name == name) fail_in_turn(call, 70'000);
    }
  }
}

}  // namespace
}  // namespace warpfit::testing
