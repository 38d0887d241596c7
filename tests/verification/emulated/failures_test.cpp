// Every public call, with each CUDA, cuBLAS or cuSOLVER call and each allocation failing in turn.
#include <cuda_runtime.h>
#include <gmock/gmock.h>

#include "emulator/control.hpp"
#include "support/compare.hpp"
#include "support/public_calls.hpp"

namespace warpfit::testing {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;

class Failures : public ::testing::TestWithParam<PublicCall> {
 protected:
  static constexpr Index kRows = 40;

  // Empty if the call throws, as `check` then hears.
  template <class Check>
  std::optional<std::vector<double>> attempt(Context& gpu, CallData& data, Check check) {
    std::optional<std::vector<double>> returned;
    try {
      returned = GetParam().run(gpu, data);
      gpu.synchronize();
    } catch (const DeviceError& error) {
      check(error);
      // Only a call that has returned may leave work behind. The emulator would see any other's
      // race with `collect`.
      if (returned && error.recoverable()) gpu.synchronize();
      returned.reset();
    }
    return returned;
  }

  // Each round has a new context, so that first uses fail too, and is followed by a call in which
  // nothing fails. Past a long call's start, where it repeats itself, only some rounds are.
  template <class Plan, class Check>
  void fail_in_turn(Plan plan, Check check, bool recovers = true) {
    for (const Memory memory : {Memory::device, Memory::host}) {
      CallData data(owner, memory, kRows);
      data.iterations = 1;
      const emulator::Resources before = emulator::live_resources();
      bool failed = true;
      // A fatal fault ends every call alike, so a long call has it at ever fewer places.
      for (std::int64_t nth = 1; failed && !HasFailure(); nth += recovers ? 1 : 1 + nth / 12) {
        SCOPED_TRACE(::testing::Message() << "failure " << nth << " with input on the "
                                          << (memory == Memory::host ? "host" : "device"));
        {
          Context gpu(Device::cuda(), {.threads = 1, .gpu_kernel = GetParam().kernel});
          plan(nth);
          const auto returned = attempt(gpu, data, check);
          failed = !emulator::failure_pending();
          if (recovers) {
            EXPECT_EQ(cudaGetLastError(), cudaSuccess) << "left for the caller";
          }
          // A destructor cannot report that it could not find the current device.
          if (failed && returned && !GetParam().falls_back) {
            EXPECT_EQ(emulator::failed_call(), "cudaGetDevice");
          }
          emulator::configure(kMachine);
          const std::vector<double> got = data.collect(returned.value_or(std::vector<double>()));
          if (returned) {
            EXPECT_TRUE(all_close(got, want, kCallTolerance));
          }
          if (failed && recovers && (nth < 80 || nth % 8 == 0)) {
            const std::vector<double> again = GetParam().run(gpu, data);
            gpu.synchronize();
            EXPECT_TRUE(all_close(data.collect(again), want, kCallTolerance));
          }
        }
        ASSERT_EQ(emulator::live_resources(), before);
      }
    }
  }

  static constexpr emulator::Machine kMachine{.multiprocessors = 1};
  emulator::ScopedMachine machine{kMachine};
  Context owner{Device::cuda(), {.threads = 1}};
  std::vector<double> want = expected_answer(GetParam(), kRows, 1);
};

INSTANTIATE_TEST_SUITE_P(, Failures, ::testing::ValuesIn(public_calls()),
                         ::testing::PrintToStringParamName());

TEST_P(Failures, OfAnyCallAreNamedAndLeaveNoHarm) {
  fail_in_turn([](std::int64_t nth) { emulator::fail_call(nth); },
               [](const DeviceError& error) {
                 EXPECT_THAT(error.what(), HasSubstr(" failed: "));
                 EXPECT_THAT(error.what(), AnyOf(HasSubstr(emulator::failed_call()),
                                                 HasSubstr(" kernel"), HasSubstr("Thrust's")));
                 EXPECT_TRUE(error.recoverable());
               });
}

TEST_P(Failures, OfAnyAllocationAreNamedAndLeaveNoHarm) {
  fail_in_turn(emulator::fail_allocation, [](const DeviceError& error) {
    EXPECT_THAT(error.what(), HasSubstr("out of memory"));
    EXPECT_TRUE(error.recoverable());
  });
}

TEST_P(Failures, ThatPoisonTheProcessSaySo) {
  fail_in_turn([](std::int64_t nth) { emulator::fail_call(nth, emulator::Failure::sticky); },
               [](const DeviceError& error) {
                 EXPECT_THAT(error.what(), HasSubstr("cannot use CUDA again"));
                 EXPECT_FALSE(error.recoverable());
               },
               false);
}

}  // namespace
}  // namespace warpfit::testing
