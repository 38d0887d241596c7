#include "cpu/cpu_context.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace warpfit::cpu {
namespace {

/// Less work than this is not worth waking a thread for.
constexpr Index kMinTaskCycles = 200'000;
/// With fewer rows than this, folding a wide task's sums would rival forming them.
constexpr Index kMinSegmentRows = 512;
/// Enough tasks to share evenly among the usual thread counts.
constexpr Index kEnoughTasks = 48;
/// A segment's sums are plain float64, so this bounds their rounding error.
constexpr Index kMaxSegmentPanels = 128;

constexpr Index kSlotBudgetValues = (Index{40} << 20) / Index{sizeof(double)};
/// Spare slots let the other threads go on while one is held up.
constexpr Index kSlotsPerThread = 4;

/// Hands out tasks and slots, and folds each task once all earlier ones are folded.
class OrderedTasks {
 public:
  OrderedTasks(Index tasks, double* memory, Index slots, Index slot_values)
      : tasks_(tasks), computed_(slots) {
    for (Index slot = slots - 1; slot >= 0; --slot) free_.push_back(memory + slot * slot_values);
  }

  /// Does one task. False if none is left.
  bool work(const CpuContext::Step& compute, const CpuContext::Step& fold) noexcept {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [this] { return started_ == tasks_ || !free_.empty(); });
    if (started_ == tasks_) return false;
    const Index task = started_++;
    double* slot = free_.back();
    free_.pop_back();
    lock.unlock();
    compute(task, slot);
    lock.lock();
    computed(task) = slot;
    // Whoever takes the next task's slot out of the ring is the only one folding.
    while (double* next = std::exchange(computed(folded_), nullptr)) {
      lock.unlock();
      if (fold) fold(folded_, next);
      lock.lock();
      ++folded_;
      free_.push_back(next);
      freed_.notify_all();
    }
    return true;
  }

  /// No more tasks start.
  void cancel() {
    const std::lock_guard lock(mutex_);
    tasks_ = started_;
    freed_.notify_all();
  }

 private:
  double*& computed(Index task) { return computed_[task % std::ssize(computed_)]; }

  Index tasks_;
  Index started_ = 0;
  Index folded_ = 0;
  std::vector<double*> free_;      // A stack, so that as few slots as possible are ever touched.
  std::vector<double*> computed_;  // A ring of the slots that wait to be folded.
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace

Segments::Segments(Index rows, Index panel_rows, Index row_cost, Index passes)
    : rows_(rows), panel_rows_(panel_rows), panels_(divide_up(rows, panel_rows)) {
  const Index min_rows =
      std::max({kMinTaskCycles / std::max<Index>(row_cost, 1), kMinSegmentRows, panel_rows});
  const Index most = rows / min_rows;
  const Index for_threads = std::max(std::min(most, divide_up(kEnoughTasks, passes)), most / 8);
  count_ = std::max({for_threads, divide_up(panels_, kMaxSegmentPanels), Index{1}});
}

Range Segments::operator[](Index segment) const {
  const Index each = panels_ / count_;
  const Index longer = panels_ % count_;
  return Range{0, rows_}.take((segment * each + std::min(segment, longer)) * panel_rows_,
                              (segment < longer ? each + 1 : each) * panel_rows_);
}

void CpuContext::run(Index tasks, Index slot_values, const Step& compute, const Step& fold,
                     Index result_values) {
  slot_values = round_up(std::max<Index>(slot_values, 1), kLineValues);
  const Index threads = workers_.count();
  const Index affordable = std::max(kSlotBudgetValues, result_values) / slot_values;
  const Index slots =
      std::max<Index>(std::min({tasks, affordable, 1 + (threads - 1) * kSlotsPerThread}), 1);
  OrderedTasks ordered(tasks, slots_.reserve(slots * slot_values), slots, slot_values);
  const std::thread::id caller = std::this_thread::get_id();
  workers_.run(std::min(threads, slots), [&](Index) {
    try {
      while (ordered.work(compute, fold)) {
        if (std::this_thread::get_id() == caller) workers_.poll();
      }
    } catch (...) {
      ordered.cancel();
      throw;
    }
  });
}

}  // namespace warpfit::cpu
