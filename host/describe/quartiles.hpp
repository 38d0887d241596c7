#pragma once

#include <cstddef>
#include <map>
#include <random>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit::table {

/// The exact quartiles of finite values that can be read again, by Floyd and Rivest's selection. A
/// pass samples the values in a window, and the next one narrows it around the rank that is
/// wanted, until it holds few enough to sort. Two passes serve about capacity^1.5 / 6 values. The
/// first pass also guesses those windows from its first values, and is often the only one.
class Quartiles {
 public:
  /// A window holds up to `capacity` values, which is at least 64, and there are about three.
  explicit Quartiles(std::size_t capacity);

  void add(std::span<const double> values);
  /// Throws FileError if this pass had another number of values than the first.
  void end_pass();
  bool needs_pass() const { return !windows_.empty(); }

  /// Quartile 1, 2 or 3, interpolated linearly as pandas and R do; NaN without values.
  double quartile(int which) const;

 private:
  // The values in [low, high]. Those at the ends are only counted, so ties cannot fill it.
  struct Window {
    double low;
    double high;
    std::vector<Index> ranks;  // Those that it is thought to hold, counted from 0.
    Index below = 0;
    Index at_low = 0;
    Index at_high = 0;
    Index between = 0;
    // One at random from each run of `stride` values between the ends.
    std::vector<double> sample;
    Index stride = 1;
    Index next_sampled = 0;
    std::set<Index> in_place;  // Where `sample` is already as if it were sorted.

    double sorted(Index place);
    bool holds(Index rank) const;
    /// Ends that very likely enclose a place among the values between its own.
    std::pair<double, double> around(Index place);
  };

  void add(Window& window, std::span<const double> values);
  void add_between(Window& window, std::span<const double> values);
  void guess_windows();
  void settle(Window& window, Index rank);
  void search(double low, double high, Index rank);

  std::size_t capacity_;
  std::size_t passes_ = 0;
  Index count_ = 0;
  Index count_in_pass_ = 0;
  std::vector<Window> windows_;
  std::vector<Window> guesses_;  // In the first pass.
  std::vector<double> held_;
  std::minstd_rand random_;
  std::map<Index, double> found_;  // By rank.
};

}  // namespace warpfit::table
