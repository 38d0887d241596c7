// What a test may set and observe of the emulated machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace warpfit::emulator {

/// The exit status of a process in which the emulator found a fault.
inline constexpr int kFaultStatus = 70;

/// A process starts with these defaults, changed by two environment variables:
/// WARPFIT_EMULATOR_NO_DRIVER (set to anything) and WARPFIT_EMULATOR_MEMORY (in bytes).
struct Machine {
  int devices = 2;
  int compute_capability = 90;  ///< 61, 75, 80, 86, 89, 90, 100 or 120.
  int multiprocessors = 3;
  std::size_t memory_bytes = std::size_t{80} << 30;  ///< Of each device.
  bool driver = true;
  int clock_kilohertz = 1'980'000;
  bool invalidates_captures = false;  ///< As if another thread synchronized the device during each.
};

/// Replaces the machine, cancels planned and sticky failures, and resets the counters.
void configure(const Machine& machine);

/// Configures a machine for as long as it lives. Declare it before whatever uses the machine.
class ScopedMachine {
 public:
  explicit ScopedMachine(const Machine& machine = {}) { configure(machine); }
  ~ScopedMachine() { configure({}); }
  ScopedMachine(const ScopedMachine&) = delete;
  ScopedMachine& operator=(const ScopedMachine&) = delete;
};

enum class Failure {
  once,    ///< That call alone fails.
  sticky,  ///< Queued work is lost, and every later call but cudaGetLastError fails.
};

/// Makes the nth CUDA, cuBLAS or cuSOLVER call from now fail, counting from 1. Calls that free or
/// destroy, or that only describe an error, are not counted.
void fail_call(std::int64_t nth, Failure failure = Failure::once);

/// Makes the nth allocation from now, device or pinned, run out of memory.
void fail_allocation(std::int64_t nth);

/// Whether a planned failure has yet to happen. A loop over `nth` ends when this stays true.
bool failure_pending();

/// The name of the call that `fail_call` last picked.
std::string failed_call();

/// What has happened since `configure` or `reset_counters`.
struct Counters {
  std::map<std::string, std::int64_t> calls;  ///< By name: "cudaMalloc", "cublasDsyrk".
  std::int64_t launches = 0;
  std::int64_t synchronizations = 0;  ///< Calls in which the host waits for a device.
  std::int64_t device_allocations = 0;
  std::int64_t pinned_allocations = 0;
  // These count work when it runs, which is when the host waits for it.
  std::int64_t operations = 0;     ///< Kernels, copies, fills and library calls, a graph's too.
  std::int64_t round_trips = 0;    ///< Synchronizations that had work to wait for.
  std::int64_t bytes_read = 0;     ///< Of device memory, each once for an operation that reads it.
  std::int64_t bytes_written = 0;  ///< Of device memory, each once for an operation.
  std::int64_t bytes_uploaded = 0;
};

Counters counters();
void reset_counters();

/// Whether `device` has been initialized since `configure`.
bool has_context(int device);

/// What exists now.
struct Resources {
  std::int64_t device_allocations = 0;
  std::int64_t device_bytes = 0;
  std::int64_t pinned_allocations = 0;
  std::int64_t streams = 0;
  std::int64_t events = 0;
  std::int64_t handles = 0;  ///< Of cuBLAS and cuSOLVER.
  std::int64_t graphs = 0;   ///< Executable or not.

  bool operator==(const Resources&) const = default;
};

Resources live_resources();

}  // namespace warpfit::emulator
