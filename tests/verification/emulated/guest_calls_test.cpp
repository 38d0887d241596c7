// Every public call as a guest: on the caller's stream, on a GPU that is not the current
// one. The emulator itself faults on any use of the legacy stream.
#include <cuda_runtime.h>

#include <fstream>
#include <functional>
#include <iomanip>
#include <sstream>

#include "emulator/control.hpp"
#include "support/compare.hpp"
#include "support/paths.hpp"
#include "support/public_calls.hpp"

namespace warpfit::testing {
namespace {

// Runs the caller's own CUDA calls on the second GPU, and leaves the first current.
void on_second_gpu(const std::function<void()>& calls) {
  cudaSetDevice(1);
  calls();
  cudaSetDevice(0);
}

std::shared_ptr<CUstream_st> stream_of_second_gpu() {
  cudaStream_t made = nullptr;
  on_second_gpu([&] { cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking); });
  return {made, [](cudaStream_t old) { on_second_gpu([&] { cudaStreamDestroy(old); }); }};
}

// One line of call_counts.txt.
struct Cost {
  Index operations = 0;
  Index round_trips = 0;
  Index allocations = 0;
  Index bytes_read = 0;
  Index bytes_written = 0;
  Index bytes_uploaded = 0;

  Cost operator-(const Cost& other) const {
    return {operations - other.operations,       round_trips - other.round_trips,
            allocations - other.allocations,     bytes_read - other.bytes_read,
            bytes_written - other.bytes_written, bytes_uploaded - other.bytes_uploaded};
  }
};

constexpr int kNameWidth = 28;

std::string pinned_line(const std::string& name) {
  std::ifstream file(source_path("tests/verification/emulated/call_counts.txt"));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + ' ')) return line;
  }
  return "(none)";
}

class GuestCalls : public ::testing::TestWithParam<PublicCall> {
 protected:
  // Enough that tables and partial sums come to less than a value a row.
  static constexpr Index kRows = 512;

  // What the second of two calls does.
  Cost warm_cost(CallData& data) {
    GetParam().run(gpu, data);
    gpu.synchronize();
    emulator::reset_counters();
    GetParam().run(gpu, data);
    int current = -1;
    cudaGetDevice(&current);
    EXPECT_EQ(current, 0) << "the current device was not restored";

    // Only a call that writes to a view of device memory may leave work behind.
    const emulator::Counters returned = emulator::counters();
    gpu.synchronize();
    emulator::Counters done = emulator::counters();
    if (done.operations > returned.operations) {
      EXPECT_TRUE(data.x.memory == Memory::device && data.wrote_out()) << "work was left behind";
      EXPECT_EQ(returned.synchronizations, 0) << "a call that only enqueues has waited";
    }
    EXPECT_EQ(done.calls["cudaDeviceSynchronize"], 0);
    return {
        done.operations, returned.round_trips, done.device_allocations + done.pinned_allocations,
        done.bytes_read, done.bytes_written,   done.bytes_uploaded};
  }

  static void expect_pinned(const std::string& name, const Cost (&costs)[2]) {
    const auto each_row = [](Index bytes) { return bytes / kRows / 8 * 8; };
    std::ostringstream line;
    line << std::left << std::setw(kNameWidth) << name << std::right;
    for (const Cost& cost : costs) {
      line << " |";
      for (const Index count :
           {cost.operations, cost.round_trips, cost.allocations, each_row(cost.bytes_read),
            each_row(cost.bytes_written), each_row(cost.bytes_uploaded)}) {
        line << std::setw(6) << count;
      }
    }
    EXPECT_TRUE(line.str() == pinned_line(name))
        << "pinned:  " << pinned_line(name) << "\ncounted: " << line.str();
  }

  emulator::ScopedMachine machine;
  std::shared_ptr<CUstream_st> stream = stream_of_second_gpu();
  Context gpu{Device::cuda(1),
              {.threads = 1, .stream = stream.get(), .gpu_kernel = GetParam().kernel}};
};

INSTANTIATE_TEST_SUITE_P(, GuestCalls, ::testing::ValuesIn(public_calls()),
                         ::testing::PrintToStringParamName());

TEST_P(GuestCalls, CallCountsMatchBaseline) {
  CallData data[] = {{gpu, Memory::device, kRows}, {gpu, Memory::host, kRows}};
  const Cost costs[] = {warm_cost(data[0]), warm_cost(data[1])};
  const std::string name = GetParam().name;
  expect_pinned(name, costs);
  if (!GetParam().iterates) return;
  for (CallData& placed : data) ++placed.iterations;
  expect_pinned(name + "+1", {warm_cost(data[0]) - costs[0], warm_cost(data[1]) - costs[1]});
}

// The inputs are pinned host memory, which the caller's stream has yet to fill.
TEST_P(GuestCalls, FollowTheCallersWork) {
  constexpr Index kSmallRowCount = 40;
  CallData source(gpu, Memory::device, kSmallRowCount);
  CallData data(gpu, Memory::host, kSmallRowCount);
  GetParam().run(gpu, data);  // Otherwise scratch memory would wait as it grew.
  data.collect({});

  std::vector<std::shared_ptr<void>> pinned;
  const auto fill_later = [&](const void* from, Index values) {
    void* to = nullptr;
    on_second_gpu([&] {
      cudaMallocHost(&to, values * 8);
      cudaMemcpyAsync(to, from, values * 8, cudaMemcpyDefault, stream.get());
    });
    return pinned.emplace_back(to, cudaFreeHost).get();
  };
  for (const auto view : {&CallData::x, &CallData::y, &CallData::weights, &CallData::x_with_nan}) {
    (data.*view).data = fill_later((source.*view).data, kSmallRowCount * (data.*view).cols);
  }
  for (const auto labels : {&RowLabels::keys, &RowLabels::times}) {
    const void* filled = fill_later((source.labels.*labels).data(), kSmallRowCount);
    data.labels.*labels = {static_cast<const std::int64_t*>(filled), kSmallRowCount};
  }
  EXPECT_TRUE(all_close(data.collect(GetParam().run(gpu, data)),
                        expected_answer(GetParam(), kSmallRowCount), kCallTolerance));
}

}  // namespace
}  // namespace warpfit::testing
