#include "calls.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <list>

#include "warpfit/error.hpp"

namespace warpfit::python {
namespace {

// Lets Python run its signal handlers, which it does on the main thread alone.
void check_signals() {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point next;
  const Clock::time_point now = Clock::now();
  if (now < next) return;
  next = now + std::chrono::milliseconds(100);
  if (gettid() != getpid()) return;
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

struct WarmContext {
  Machine machine;
  Context context;
};

// Those that no call is using. The GIL guards them, so a fork finds them whole. They are never
// destroyed, as CUDA may be gone by then.
std::list<WarmContext>& idle_contexts() {
  static auto& contexts = *new std::list<WarmContext>;
  return contexts;
}

// The sole use of a context, for one call.
class Lease {
 public:
  explicit Lease(const Machine& machine) : machine_(machine) {
    const auto idle = std::ranges::find(idle_contexts(), machine, &WarmContext::machine);
    if (idle != idle_contexts().end()) held_.splice(held_.end(), idle_contexts(), idle);
    if (!held_.empty()) return;
    // Each context keeps its threads, so only the two most recent of other thread counts stay.
    int kept_count = 0;
    idle_contexts().remove_if([&](const WarmContext& other) {
      return other.machine.device == machine.device && ++kept_count > 2;
    });
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { idle_contexts().splice(idle_contexts().begin(), held_); }

  // Needs no GIL, as starting a GPU is slow.
  Context& context() {
    if (held_.empty()) {
      const ContextOptions options{.threads = machine_.threads, .poll = check_signals};
      held_.push_back({machine_, Context(machine_.device, options)});
    }
    return held_.front().context;
  }

 private:
  Machine machine_;
  std::list<WarmContext> held_;
};

nb::dict describe_devices() {
  const DeviceList devices = [] {
    const WithoutGil unlocked;
    return list_devices();
  }();
  nb::dict gpus;
  for (const GpuInfo& gpu : devices.gpus) gpus[gpu.device.name().c_str()] = gpu.name;
  nb::dict result;
  result["cpu_threads"] = devices.cpu_threads;
  result["cpu_instructions"] = devices.cpu_instructions;
  result["gpus"] = gpus;
  result["why_no_gpu"] = devices.why_no_gpu;
  return result;
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // An exiting Python before 3.14 ends a daemon thread by unwinding it, which would abort.
    while (true) pause();
  }
}

void run_unlocked(Machine machine, const Data& x, const std::function<void(Context&)>& work) {
  if (x.view.memory == Memory::device) {
    if (machine.device != Device::automatic() && machine.device != x.device) {
      throw InvalidArgument("the data is on " + x.device.name() + ", but device is " +
                            machine.device.name());
    }
    machine.device = x.device;
  }
  Lease lease(machine);
  try {
    const WithoutGil unlocked;
    work(lease.context());
  } catch (const NonFiniteValue& error) {
    if (!x.column_names.is_valid() || error.column() < 0 || error.column() >= x.view.cols) throw;
    const nb::str name = nb::repr(x.column_names[nb::int_(error.column())]);
    throw InvalidArgument(std::string(error.what()) + " (column " + name.c_str() + ")");
  }
}

void run_into(const Machine& machine, const Data& x, const Output& out,
              const std::function<void(Context&, const OutputView&)>& work) {
  const OutputView view = view_of(out);
  run_unlocked(machine, x, [&](Context& context) {
    work(context, view);
    if (view.memory == Memory::device) context.synchronize();
  });
}

Rows::Rows(Context& context, const Data& features, const Data& targets, const Data* row_weights)
    : x(features.view) {
  y = beside_x(context, targets.view);
  if (row_weights != nullptr) weights = beside_x(context, row_weights->view);
}

InputView Rows::beside_x(Context& context, const InputView& view) {
  if (x.memory == Memory::host || view.memory == Memory::device) return view;
  const Buffer& copy = uploads_.emplace_back(context, view.rows, view.cols, view.type, view.layout);
  context.copy(view, copy.view);
  return as_input(copy.view);
}

void bind_calls(nb::module_& module) {
  nb::class_<Machine>(module, "Machine")
      .def("__init__", [](Machine* machine, std::string_view device, int threads) {
        new (machine) Machine{Device::parse(device), threads};
      });
  module.def("devices", describe_devices,
             "What this machine offers, and why it has no GPU if so. This loads CUDA.");
  module.def(
      "release_memory", [] { idle_contexts().clear(); },
      "Frees the threads and the host and GPU memory that earlier calls have kept for reuse.");
}

}  // namespace warpfit::python
