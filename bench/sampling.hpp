#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "timing.hpp"

namespace warpfit::bench {

/// Makes some calls, and gives the seconds of each.
using Contender = std::function<std::vector<double>(int calls)>;

struct Sampling {
  int rounds = 0;              ///< 0 means that nothing is timed.
  double seconds_a_round = 1;  ///< Contenders that are slower than this get fewer rounds.

  /// Each contender's median time, from rounds in which they take turns. A quick one is called
  /// several times a turn, so that waking its threads or its GPU context does not count.
  std::vector<double> medians(const std::vector<Contender>& contenders) const {
    constexpr double kSecondsATurn = 0.01;
    std::vector<std::vector<double>> samples(contenders.size());
    const Stopwatch watch;
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t i = 0; i < contenders.size(); ++i) {
        const double calls = round == 0 ? 1 : kSecondsATurn / median(samples[i]);
        const auto seconds = contenders[i](static_cast<int>(std::clamp(calls, 1.0, 200.0)));
        samples[i].insert(samples[i].end(), seconds.begin(), seconds.end());
      }
      if (watch.seconds() > seconds_a_round * rounds) break;
    }
    std::vector<double> result(contenders.size());
    if (rounds > 0) std::ranges::transform(samples, result.begin(), median);
    return result;
  }
};

}  // namespace warpfit::bench
