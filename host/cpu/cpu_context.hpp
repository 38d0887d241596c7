// Shares a pass among threads so that its result does not depend on how many there are.
#pragma once

#include <functional>

#include "base/workers.hpp"
#include "cpu/kernels.hpp"
#include "cpu/scratch.hpp"

namespace warpfit::cpu {

/// The rows of an input, cut into segments of whole panels by a rule on its shape alone.
class Segments {
 public:
  /// `row_cost` is roughly the cycles that a row takes. Each segment is read `passes` times, each
  /// time as a task of its own.
  Segments(Index rows, Index panel_rows, Index row_cost, Index passes = 1);

  Index count() const { return count_; }
  Range operator[](Index segment) const;

 private:
  Index rows_;
  Index panel_rows_;
  Index panels_;
  Index count_;
};

/// What every operation of the backend works with.
class CpuContext {
 public:
  /// Receives a task and its slot: uninitialised memory that no other task is using.
  using Step = std::function<void(Index task, double* slot)>;

  CpuContext(Workers& workers, const Kernels& kernels) : workers_(workers), kernels_(kernels) {}

  Workers& workers() const { return workers_; }
  const Kernels& kernels() const { return kernels_; }

  /// Calls `compute` for the tasks in parallel, and then `fold`, if there is one, for one task at a
  /// time and in order. Neither may throw. The slots share a fixed budget, unless `result_values`
  /// is larger; when they are all in use, threads wait. Between tasks it polls, which may throw.
  void run(Index tasks, Index slot_values, const Step& compute, const Step& fold = {},
           Index result_values = 0);

 private:
  Workers& workers_;
  const Kernels& kernels_;
  Scratch slots_;
};

}  // namespace warpfit::cpu
