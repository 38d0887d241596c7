#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace warpfit::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The seconds that each of `calls` calls takes.
inline std::vector<double> time_calls(int calls, const std::function<void()>& call) {
  std::vector<double> seconds;
  for (int i = 0; i < calls; ++i) {
    const Stopwatch watch;
    call();
    seconds.push_back(watch.seconds());
  }
  return seconds;
}

/// A ceiling: `amount` over the shortest time.
inline double best_rate(double amount, int calls, const std::function<void()>& call) {
  return amount / std::ranges::min(time_calls(calls, call));
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace warpfit::bench
