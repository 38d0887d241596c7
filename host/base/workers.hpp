#pragma once

#include <functional>

#include "warpfit/view.hpp"

namespace warpfit {

/// A context's CPU threads.
class Workers {
 public:
  virtual ~Workers() = default;

  /// The most threads that `run` uses, the caller's included.
  virtual int count() const = 0;

  /// Calls body(task) for each task in [0, tasks), and returns when all are done. Tasks start in
  /// order. The first exception is rethrown.
  virtual void run(Index tasks, const std::function<void(Index task)>& body) = 0;

  /// Runs ContextOptions::poll, which may throw. Only the thread that made the call may.
  virtual void poll() const = 0;
};

}  // namespace warpfit
