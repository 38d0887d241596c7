// How a result stands against the project's speed targets, which each kind of work states.
#pragma once

#include "case.hpp"

namespace warpfit::bench {

/// The least time that the ceilings allow, over the time taken; empty where none applies.
/// Host input to a GPU is also held to the pinned upload rate.
std::optional<double> roofline_share(const Case& item, double seconds, const Ceilings& ceilings);

Target share_of_roofline(int percent, const Result& result);

/// A Case::targets, for work on a GPU that should be bound by its memory.
std::vector<Target> at_bandwidth(const Result& result, const Ceilings& ceilings);

enum class Peers { any, float64_sums };

/// Against the fastest peer whose answer was right.
Target faster_by(double factor, const Result& result, Peers peers = Peers::any);

/// Against the case's baseline, which is its first peer.
Target under_times_baseline(double factor, const Result& result);

/// The case's targets, or none for a result that is wrong or untimed.
std::vector<Target> judge(const Case& item, const Result& result, const Ceilings& ceilings);

}  // namespace warpfit::bench
