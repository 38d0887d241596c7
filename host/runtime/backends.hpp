#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.hpp"
#include "base/workers.hpp"
#include "warpfit/context.hpp"
#include "warpfit/error.hpp"

namespace warpfit {

/// A view with the name that messages give it.
struct NamedView {
  const InputView& view;
  const char* name;
};

/// The rule of Device::automatic for a fit on host data: true if a GPU repays its start-up and
/// the upload.
bool fit_repays_upload(Index rows, Index columns);

/// The arithmetic of a call on host data, by which Device::automatic compares the devices.
struct Workload {
  double flops = 0;
  ScalarType precision = ScalarType::float64;
};

/// That of a Gram matrix; empty unless `fit_repays_upload`.
Workload estimate_gram_workload(Index rows, Index columns);

/// A context's backends, and the one place that chooses among them.
class Backends {
 public:
  Backends(Device device, const ContextOptions& options);

  static Backends& of(Context& context) { return context.backends(); }

  Device requested() const { return requested_; }

  /// The backend for a call on two views, each checked to lie where it says. An automatic context
  /// keeps host data on the CPU.
  Backend& for_views(NamedView first, NamedView second) { return for_workload(first, second, {}); }

  /// As `for_views`. An automatic context sends host data to its first usable GPU if that is
  /// estimated to finish `workload` before the CPU would.
  Backend& for_workload(NamedView first, NamedView second, const Workload& workload);

  /// Returns `call()`. If that sent host data to a GPU by the automatic rule and failed there with
  /// a recoverable error, as when the GPU is full, it is repeated on the CPU.
  template <class Call>
  auto run_with_cpu_fallback(const Call& call) {
    const Index previous_count = automatic_upload_count_;
    try {
      return call();
    } catch (const DeviceError& error) {
      if (!error.recoverable() || automatic_upload_count_ == previous_count) throw;
    }
    uploads_disabled_ = true;
    const auto enable = [](Backends* backends) { backends->uploads_disabled_ = false; };
    const std::unique_ptr<Backends, decltype(enable)> guard(this, enable);
    return call();
  }

  /// The backend that holds the context's matrices.
  Backend& home();

  Backend& cpu() { return *cpu_; }

  void synchronize();

  /// Runs ContextOptions::poll, which may throw.
  void poll() const {
    if (options_.poll) options_.poll();
  }

  bool polls() const { return static_cast<bool>(options_.poll); }

  Workers& workers() const { return *workers_; }

 private:
  Backend& choose(NamedView data, const Workload& workload);
  Backend& gpu(int index);

  Device requested_;
  ContextOptions options_;
  std::unique_ptr<Workers> workers_;
  std::unique_ptr<Backend> cpu_;
  std::map<int, std::unique_ptr<Backend>> gpus_;
  std::optional<std::vector<GpuInfo>> usable_gpus_;  // Listed on first use.
  Index automatic_upload_count_ = 0;
  bool uploads_disabled_ = false;
};

}  // namespace warpfit
