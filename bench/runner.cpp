#include "runner.hpp"

#include <sched.h>

#include <optional>

#include "compare.hpp"
#include "machine.hpp"
#include "peak_memory.hpp"
#include "report.hpp"
#include "sampling.hpp"
#include "targets.hpp"
#include "warpfit/error.hpp"

namespace warpfit::bench {
namespace {

int usable_cores() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  return CPU_COUNT(&cores);
}

/// Runs `step`, and keeps its failure in the result. A GPU that is beyond use ends the run.
void attempt(const Case& item, Result& result, const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    const auto* fault = dynamic_cast<const DeviceError*>(&error);
    if (fault != nullptr && !fault->recoverable()) {
      throw DeviceError(item.name() + " [" + result.kernel + "]: " + error.what(), false);
    }
    if (result.error.empty()) result.error = error.what();
  }
}

class Runner {
 public:
  explicit Runner(const Settings& settings)
      : settings_(settings),
        gpu_(settings.device.kind == Device::Kind::cuda),
        threads_(settings.threads > 0 ? settings.threads : usable_cores()),
        sampling_{settings.selection.tiny ? 0 : settings.repeats, gpu_ ? 0.08 : 1.0},
        reference_(Device::cpu(), {.threads = threads_}) {}

  bool run(const std::vector<Case>& cases) {
    // Before anything else has touched the device.
    std::optional<Result> cold;
    if (cases.front().cold) cold = measure_cold_start(cases.front());
    for (const std::string& kernel : settings_.kernels) contexts_.push_back(new_context(kernel));
    peers_ = start_peers(settings_.peers, cases, settings_.device, threads_);
    machine_ = gpu_ ? make_gpu_machine(settings_.device.index) : make_cpu_machine(threads_);
    for (Peer& peer : peers_) peer.await_start();
    ceilings_ = measure_ceilings(cases);

    Report report({hardware(), threads_, ceilings_}, settings_.json_path);
    if (cold) report.add(cases.front(), *cold);
    for (const Case& item : std::span(cases).subspan(cold ? 1 : 0)) {
      const std::size_t kernels = gpu_ && item.each_kernel ? contexts_.size() : 1;
      for (std::size_t k = 0; k < kernels; ++k) report.add(item, measure(item, k));
    }
    return report.finish();
  }

 private:
  Context new_context(const std::string& kernel) const {
    return Context(settings_.device, {.threads = threads_, .gpu_kernel = kKernelNames.at(kernel)});
  }

  std::string hardware() const {
    if (!gpu_) return "CPU";  // To list the devices would load CUDA.
    const std::vector<GpuInfo> gpus = list_devices().gpus;
    return std::ranges::find(gpus, settings_.device, &GpuInfo::device)->name;
  }

  Ceilings measure_ceilings(const std::vector<Case>& cases) const {
    const Selection& selection = settings_.selection;
    const bool uploads = std::ranges::any_of(cases, [&](const Case& item) {
      return item.input.place != Place::device && (selection.tiny || !item.input.small());
    });
    const Ceilings ceilings = machine_->measure_ceilings(
        selection.bytes(Place::device), uploads ? selection.bytes(Place::host) : 0);
    return selection.tiny ? Ceilings{} : ceilings;
  }

  /// A new context and its first call, which on a GPU loads CUDA. A process can do that once.
  Result measure_cold_start(const Case& item) {
    Result result{settings_.kernels.front()};
    const std::unique_ptr<Machine> host = make_cpu_machine(1);
    const std::unique_ptr<Job> job = item.prepare(*host, reference_);
    const Stopwatch watch;
    Context context = new_context(result.kernel);
    attempt(item, result, [&] {
      job->call(context);
      if (sampling_.rounds > 0) result.seconds = watch.seconds();
      job->check(context, reference_, result);
    });
    return result;
  }

  Result measure(const Case& item, std::size_t kernel) {
    Result result{settings_.kernels[kernel]};
    Context& context = contexts_[kernel];
    attempt(item, result, [&] {
      const std::unique_ptr<Job> job = item.prepare(*machine_, context);
      job->call(context);
      // A wrong result is still timed, which helps to find the fault, but meets no target.
      attempt(item, result, [&] { job->check(context, reference_, result); });

      const Contender ours = [&](int calls) { return job->time(context, calls); };
      result.seconds = sampling_.medians({ours})[0];
      result.share = roofline_share(item, result.seconds, ceilings_);
      if (item.measures_memory) {
        result.extra_bytes = peak_memory_of([&] {
          Context fresh = new_context(result.kernel);
          job->call(fresh);
        });
      }
      if (!item.baseline.empty()) {
        PeerResult& baseline =
            result.peers.emplace_back(PeerResult{kBaselineName, item.baseline, item.input.type});
        take_turns(
            ours,
            [&](int calls) { return time_calls(calls, [&] { job->call_baseline(context); }); },
            sampling_, baseline);
      }
      if (kernel == 0) meet_peers(item, *job, ours, result);
    });
    return result;
  }

  void meet_peers(const Case& item, Job& job, const Contender& ours, Result& result) {
    const std::vector<std::string> names = settings_.peers.names_for(item);
    if (names.empty()) return;
    const PeerTask task = job.peer_task();
    for (Peer& peer : peers_) {
      if (std::ranges::count(names, peer.name()) == 0) continue;
      const std::vector<PeerResult> more = compare(peer, item.input, task, ours, sampling_);
      result.peers.insert(result.peers.end(), more.begin(), more.end());
    }
  }

  const Settings& settings_;
  bool gpu_;
  int threads_;
  Sampling sampling_;
  Context reference_;
  std::vector<Context> contexts_;  ///< One for each of the settings' kernels.
  std::unique_ptr<Machine> machine_;
  Ceilings ceilings_;
  std::vector<Peer> peers_;
};

}  // namespace

bool run_cases(const Settings& settings, const std::vector<Case>& cases) {
  return Runner(settings).run(cases);
}

}  // namespace warpfit::bench
