#include "cuda/batched/batched.hpp"

#include <array>
#include <deque>

#include "kernels/batched/fits.hpp"
#include "kernels/batched/sorting.hpp"
#include "math/batched/strips.hpp"

namespace warpfit::cuda {
namespace {

using many::Job;

class CudaBatchedBackend final : public BatchedBackend {
 public:
  explicit CudaBatchedBackend(DeviceContext& device_context)
      : device_context_(device_context), gpu_(device_context.gpu) {}

  GroupIndex arrange(const RowLabels& labels, Index rows) override {
    return device_context_.run([&] {
      const std::int64_t* keys = labels.keys.data();
      const std::int64_t* times = labels.times.data();
      auto* sorted = labels_.reserve<std::int64_t>(rows);
      auto* marks = marks_.reserve<std::int32_t>(rows);
      check(flag_unsorted_rows(gpu_.queue(), keys, times, rows, marks),
            "the flag_unsorted_rows kernel");
      GroupIndex found;
      if (list_marked(marks, rows) == 0) {
        take(keys, times, nullptr, false, rows, sorted);
      } else {
        found.order = sort(keys, times, rows, sorted);
      }

      const Index* order = found.order.data();
      const auto find = [&](const std::int64_t* repeated_times) {
        check(mark_positions(gpu_.queue(), sorted, repeated_times, order, rows, marks),
              "the mark_positions kernel");
        return list_marked(marks, rows);
      };
      if (order != nullptr && times != nullptr && find(times) > 0) {
        std::array<Index, 2> pair{};
        gpu_.download<Index>(order + listed_places(1).front() - 1, pair);
        found.repeated = {pair[0], pair[1]};
      }
      found.offsets = listed_places(find(nullptr));
      found.keys = keys_at_listed_places(sorted, std::ssize(found.offsets));
      found.offsets.push_back(rows);
      return found;
    });
  }

  std::vector<Index> fit(Job job, const many::Lists& lists) override {
    return device_context_.run([&] {
      send_layout(job, lists);
      job.strips = send(lists.strips, strips_);
      job.strip_count = std::ssize(lists.strips);
      job.listed = send(lists.listed, listed_);
      job.tolerances = send(lists.tolerances, tolerances_);
      job.nodes = nodes_.reserve<double>(job.chunks * node_size(job));
      job.left = marks_.reserve<std::int32_t>(job.items);
      if (job.chunks > 0) run_step(job, many::Step::chunks);
      for (Index stride = 1; 2 * stride <= lists.longest_strip(); stride *= many::kRadix) {
        check(build_level(gpu_.queue(), job, stride), "the build_level kernel");
      }
      run_step(job, many::Step::items);
      return listed_places(list_marked(job.left, job.items));
    });
  }

  void apply(Job job, const many::Lists& lists) override {
    device_context_.run([&] {
      send_layout(job, lists);
      check(apply_fits(gpu_.queue(), job), "the apply_fits kernel");
      gpu_.synchronize();
    });
  }

 private:
  void send_layout(Job& job, const many::Lists& lists) {
    job.table.starts = device_context_.arguments.send(lists.starts);
    if (job.offsets == nullptr) job.offsets = send(lists.offsets, offsets_);
  }

  void run_step(const Job& job, many::Step step) {
    if (job.window == 0 && !job.careful) {
      return check(step_by_warps(gpu_.queue(), job, step), "the warp_fits kernel");
    }
    constexpr Index kMaxSpilledBytes = 256 << 20;
    constexpr Index kThreadsPerMultiprocessor = 256;
    ThreadMemory memory;
    if (const Index values = spilled_thread_memory(job); values > 0) {
      const Index useful = std::min(std::max(job.items, job.chunks),
                                    kThreadsPerMultiprocessor * gpu_.queue().multiprocessors);
      memory.threads = std::clamp<Index>(
          gpu_.working_bytes(kMaxSpilledBytes) / (values * Index{sizeof(double)}), 1, useful);
      memory.values = spilled_.reserve<double>(memory.threads * values);
    }
    check(step_by_threads(gpu_.queue(), job, step, memory), "the thread_fits kernel");
  }

  void take(const std::int64_t* keys, const std::int64_t* times, Index* rows, bool fresh,
            Index count, std::int64_t* labels) {
    check(take_labels(gpu_.queue(), keys, times, rows, fresh, count, labels),
          "the take_labels kernel");
  }

  // A stable sort by time, and then one by key, which leaves the keys in `sorted`.
  FlatArray<Index> sort(const std::int64_t* keys, const std::int64_t* times, Index rows,
                        std::int64_t* sorted) {
    const FlatArray<Index> order{
        std::static_pointer_cast<Index>(gpu_.allocate(rows * sizeof(Index))), rows,
        Device::cuda(gpu_.index())};
    const auto sort_by = [&](const std::int64_t* labels, const std::int64_t* unless, bool fresh) {
      take(labels, unless, order.data(), fresh, rows, sorted);
      check(sort_rows(gpu_.queue(), sorted, order.data(), rows, temporary()), "Thrust's sort");
    };
    if (times != nullptr) sort_by(times, nullptr, true);
    sort_by(keys, times, times == nullptr);
    return order;
  }

  // Lists the marked places in `places_`, and returns how many there are.
  Index list_marked(const std::int32_t* marks, Index count) {
    auto* places = places_.reserve<Index>(count);
    Index found = 0;
    check(select_marked(gpu_.queue(), marks, count, places, found, temporary()),
          "Thrust's copy_if");
    return found;
  }

  std::vector<Index> listed_places(Index count) {
    std::vector<Index> places(count);
    if (count > 0) gpu_.download<Index>(places_.reserve<Index>(count), places);
    return places;
  }

  std::vector<std::int64_t> keys_at_listed_places(const std::int64_t* sorted, Index count) {
    std::vector<std::int64_t> keys(count);
    if (count == 0) return keys;
    auto* taken = listed_.reserve<std::int64_t>(count);
    take(sorted, nullptr, places_.reserve<Index>(count), false, count, taken);
    gpu_.download<std::int64_t>(taken, keys);
    return keys;
  }

  // Each request of one call gets a buffer of its own, which later calls reuse.
  Temporary temporary() {
    return [this, used = std::size_t{0}](std::size_t bytes) mutable -> void* {
      if (used == temporaries_.size()) temporaries_.emplace_back(gpu_, Scratch::Kind::device);
      return temporaries_[used++].reserve<std::byte>(std::max<Index>(static_cast<Index>(bytes), 1));
    };
  }

  template <class T>
  const T* send(std::span<const T> values, Scratch& scratch) {
    if (values.empty()) return nullptr;
    T* on_device = scratch.reserve<T>(std::ssize(values));
    gpu_.copy(on_device, values.data(), values.size_bytes());
    return on_device;
  }

  DeviceContext& device_context_;
  const Gpu& gpu_;
  Scratch labels_{gpu_, Scratch::Kind::device};
  Scratch marks_{gpu_, Scratch::Kind::device};
  Scratch places_{gpu_, Scratch::Kind::device};
  Scratch offsets_{gpu_, Scratch::Kind::device};
  Scratch strips_{gpu_, Scratch::Kind::device};
  Scratch listed_{gpu_, Scratch::Kind::device};
  Scratch tolerances_{gpu_, Scratch::Kind::device};
  Scratch nodes_{gpu_, Scratch::Kind::device};
  Scratch spilled_{gpu_, Scratch::Kind::device};
  std::deque<Scratch> temporaries_;
};

}  // namespace

std::unique_ptr<BatchedBackend> make_batched_backend(DeviceContext& device_context) {
  return std::make_unique<CudaBatchedBackend>(device_context);
}

}  // namespace warpfit::cuda
