#pragma once

#include <atomic>
#include <functional>

#include "base/workers.hpp"
#include "cpu/panel.hpp"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace warpfit::cpu {

/// While it lives, this thread takes subnormal numbers for zero. The moments of a unit that gets no
/// gradient decay into them, and x86 processors take up to a hundred times as long over those.
class FlushSubnormals {
#ifdef __SSE__
 public:
  FlushSubnormals() { _mm_setcsr(callers_mode_ | kFlushResults | kFlushOperands); }
  ~FlushSubnormals() { _mm_setcsr(callers_mode_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x0040;

  unsigned callers_mode_ = _mm_getcsr();
#endif
};

/// The threads that share some training: a context's, or just the caller's. It allocates nothing.
/// The caller flushes subnormals, and the team sees that its other threads do.
class Team {
 public:
  Team() = default;
  explicit Team(Workers& workers) : workers_(workers.count() > 1 ? &workers : nullptr) {}

  Index size() const { return workers_ == nullptr ? 1 : workers_->count(); }

  /// Calls body(task, seat) for each task. Calls that overlap in time have different seats, all
  /// below both `tasks` and `size()`.
  template <class Body>
  void run(Index tasks, const Body& body) const {
    if (workers_ == nullptr || tasks == 1) {
      for (Index task = 0; task < tasks; ++task) body(task, Index{0});
      return;
    }
    std::atomic<Index> next = 0;
    const auto work = [&](Index seat) {
      [[maybe_unused]] const FlushSubnormals flush;
      for (Index task = next++; task < tasks; task = next++) body(task, seat);
    };
    workers_->run(std::min(tasks, size()), std::cref(work));
  }

  /// Calls body(range) for pieces of [0, count), each long enough to be worth a thread. They start
  /// at multiples of any vector's length.
  template <class Body>
  void share_values(Index count, const Body& body) const {
    constexpr Index kPiece = 1 << 15;
    run(divide_up(count, kPiece),
        [&](Index piece, Index) { body(Range{0, count}.take(piece * kPiece, kPiece)); });
  }

 private:
  Workers* workers_ = nullptr;
};

}  // namespace warpfit::cpu
