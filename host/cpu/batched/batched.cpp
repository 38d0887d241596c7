#include "cpu/batched/batched.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "cpu/batched/group_index.hpp"
#include "cpu/batched/group_sums.hpp"
#include "cpu/batched/window_runs.hpp"
#include "math/batched/passes.hpp"

namespace warpfit::cpu {
namespace {

using many::Fit;
using many::Job;
using many::Step;

constexpr int kMaxLanes = 8;
constexpr int kAheadFits = 2;
constexpr Index kMaxTaskFits = 256;
constexpr Index kMaxTaskWindows = 4096;

// Some of a step's chunks or items.
struct Task {
  const Job& job;
  Step step;
  Range items;
  const RowPrefetcher& prefetcher;
  double* memory;
};

bool takes_runs(const Job& job, Step step) {
  return step == Step::items && job.window > 0 && !job.careful;
}

// In the careful pass lanes wait for the longest among them, so groups of a like size go together.
void list_fits(const Task& task, std::span<Fit> fits) {
  const Job& job = task.job;
  Index strip = 0;
  for (Index i = 0; i < task.items.count; ++i) {
    const Index item = task.items.first + i;
    if (task.step == Step::chunks) strip = job.strip_from(strip, item);
    fits[i] = task.step == Step::chunks ? job.chunk_at(item, strip) : job.fit_of(item);
  }
  if (!job.careful || job.window > 0) return;
  std::ranges::sort(fits, {}, [](const Fit& fit) { return fit.rows.loose_rows(); });
}

// The work of a task, for one width of vector. `fits` is followed by N + kAheadFits that have no
// rows.
template <int N>
struct LaneWork {
  using Fast = many::FastFits<Lanes<N>>;
  using Careful = many::DoubleDoubleFits<LongLanes<N>>;

  static void run(const Task& task, std::span<const Fit> fits) {
    const Job& job = task.job;
    if (takes_runs(job, task.step)) {
      return on_lanes<N>(
          [&] { WindowRuns<Lanes<N>>(job, task.memory).fit(task.items.first, task.items.end()); });
    }
    std::optional<GroupSums<N>> sums;
    if (!job.careful && job.window == 0) {
      sums.emplace(job, task.prefetcher, task.memory + Fast::memory_size(job.table));
    }
    for (Index first = 0; first < std::ssize(fits); first += N) {
      const Fit* batch = &fits[first];
      const auto count = static_cast<int>(std::min<Index>(N, std::ssize(fits) - first));
      if (job.careful) {
        on_lanes<N>([&] { many::take_step<Careful>(job, task.step, batch, count, task.memory); });
      } else if (sums) {
        take_group_step(task, *sums, batch, count);
      } else {
        on_lanes<N>([&] { many::take_step<Fast>(job, Step::chunks, batch, count, task.memory); });
      }
    }
  }

  static void take_group_step(const Task& task, GroupSums<N>& sums, const Fit* batch, int count) {
    const auto state = [&task] {
      return Fast(task.job, task.memory, task.memory + Fast::state_size(task.job.table));
    };
    on_lanes<N>([&] {
      Fast summed = state();
      for (int lane = 0; lane < N; ++lane) {
        sums.sum(batch[lane].rows, batch[lane + kAheadFits].rows, summed, lane);
      }
    });
    on_lanes<N>([&] {
      Fast summed = state();
      many::finish_step(task.job, task.step, summed, batch, count);
    });
  }

  static Index memory_size(const Job& job) {
    if (job.careful) return Careful::memory_size(job.table);
    if (job.window > 0) return WindowRuns<Lanes<N>>::memory_size(job.table);
    return Fast::memory_size(job.table) + GroupSums<N>::memory_size(job.table);
  }
};

struct Width {
  void (*run)(const Task&, std::span<const Fit>);
  Index (*memory_size)(const Job&);
};

Width width_for([[maybe_unused]] const Kernels& kernels) {
#ifdef WARPFIT_HAS_WIDE_LANES
  if (kernels.lanes == 8) return {LaneWork<8>::run, LaneWork<8>::memory_size};
  if (kernels.lanes == 4) return {LaneWork<4>::run, LaneWork<4>::memory_size};
#endif
  return {LaneWork<2>::run, LaneWork<2>::memory_size};
}

[[gnu::flatten]] void apply_fits(const Job job, Range positions, const RowPrefetcher& prefetcher) {
  constexpr Index kAhead = 32;
  Index group = 0;
  for (Index i = 0; i < positions.count; ++i) {
    if (i % kAhead == 0) prefetcher.request({positions.first, positions.end()}, i + kAhead, kAhead);
    group = job.group_from(group, positions.first + i);
    many::apply_fit(job, positions.first + i, group);
  }
}

class CpuBatchedBackend final : public BatchedBackend {
 public:
  explicit CpuBatchedBackend(CpuContext& cpu_context)
      : cpu_context_(cpu_context), width_(width_for(cpu_context.kernels())) {}

  GroupIndex arrange(const RowLabels& labels, Index rows) override {
    return cpu::arrange(cpu_context_.workers(), labels, rows);
  }

  std::vector<Index> fit(Job job, const many::Lists& lists) override {
    job.table.starts = lists.starts.data();
    job.strips = lists.strips.data();
    job.strip_count = std::ssize(lists.strips);
    job.listed = lists.listed.empty() ? nullptr : lists.listed.data();
    job.tolerances = lists.tolerances.data();
    job.left = reinterpret_cast<std::int32_t*>(left_.reserve(divide_up(job.items, 2)));
    job.careful ? run_pass<many::DoubleDoubleFits<DoubleDouble>>(job, lists)
                : run_pass<many::FastFits<double>>(job, lists);
    std::vector<Index> left;
    for (Index item = 0; item < job.items; ++item) {
      if (job.left[item] != 0) left.push_back(item);
    }
    return left;
  }

  void apply(Job job, const many::Lists& lists) override {
    job.table.starts = lists.starts.data();
    const RowPrefetcher prefetcher(job, static_cast<int>(lists.starts.size()));
    for_each_range(job.items, 4096, 1, [&](Range positions, double* /*memory*/) {
      apply_fits(job, positions, prefetcher);
    });
  }

 private:
  // `Fits` has one lane, and only says what a node holds.
  template <class Fits>
  void run_pass(Job& job, const many::Lists& lists) {
    using Sum = typename Fits::Sum;
    const int sums = Fits::sum_count(job.table);
    job.nodes = nodes_.reserve(job.chunks * sums * Index{sizeof(Sum)} / Index{sizeof(double)});
    run_step(job, Step::chunks);
    for (Index stride = 1; 2 * stride <= lists.longest_strip(); stride *= many::kRadix) {
      for_each_range(job.chunks, 2048 * stride, 1, [&](Range chunks, double* /*memory*/) {
        Index strip = 0;
        for (Index chunk = chunks.first; chunk < chunks.end(); ++chunk) {
          strip = job.strip_from(strip, chunk);
          many::build_level<Sum>(job, job.strips[strip], chunk, stride, sums, 0, 1);
        }
      });
    }
    run_step(job, Step::items);
  }

  // Runs of windows end where tasks do, so only the table's width may set a task's size.
  void run_step(const Job& job, Step step) {
    const bool runs = takes_runs(job, step);
    const Index affordable = (runs          ? 1 << 17
                              : job.careful ? 1 << 12
                                            : 1 << 14) /
                             job.table.triangle();
    const Index each =
        std::min(round_up(affordable + 1, kMaxLanes), runs ? kMaxTaskWindows : kMaxTaskFits);
    const RowPrefetcher prefetcher(job, job.table.order());
    for_each_range(job.count(step), each, width_.memory_size(job),
                   [&](Range items, double* memory) {
                     const Task task{job, step, items, prefetcher, memory};
                     if (runs) return width_.run(task, {});
                     std::array<Fit, kMaxTaskFits + kMaxLanes + kAheadFits> list;
                     const std::span<Fit> fits(list.data(), items.count);
                     list_fits(task, fits);
                     width_.run(task, fits);
                   });
  }

  template <class Body>
  void for_each_range(Index count, Index each, Index memory_size, Body body) {
    if (count == 0) return;
    cpu_context_.run(divide_up(count, each), memory_size, [&](Index task, double* memory) {
      body(Range{0, count}.take(task * each, each), memory);
    });
  }

  CpuContext& cpu_context_;
  Width width_;
  Scratch nodes_;
  Scratch left_;
};

}  // namespace

std::unique_ptr<BatchedBackend> make_batched_backend(CpuContext& cpu_context) {
  return std::make_unique<CpuBatchedBackend>(cpu_context);
}

}  // namespace warpfit::cpu
