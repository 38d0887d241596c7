#include "targets.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit::bench {

std::optional<double> roofline_share(const Case& item, double seconds, const Ceilings& ceilings) {
  const Input& input = item.input;
  if (!item.flops || input.small() || seconds <= 0) return {};
  const bool uploaded = input.place != Place::device && ceilings.pinned_upload > 0;
  const double bandwidth =
      uploaded ? ceilings.pinned_upload : std::max(ceilings.read, ceilings.copy);
  return std::max(input.bytes() / bandwidth, *item.flops / ceilings.flops) / seconds;
}

Target share_of_roofline(int percent, const Result& result) {
  return {fmt::format("{}%", percent), result.share.value_or(0) * 100 >= percent};
}

std::vector<Target> at_bandwidth(const Result& result, const Ceilings& /*ceilings*/) {
  return {share_of_roofline(85, result)};
}

Target faster_by(double factor, const Result& result, Peers peers) {
  Target target{fmt::format("{:g}x {}", factor, peers == Peers::any ? "peer" : "f64 peer")};
  for (const PeerResult& peer : result.peers) {
    if (peer.name == kBaselineName || !peer.error.empty()) continue;
    if (peers == Peers::any || peer.sums == ScalarType::float64) {
      target.met = target.met.value_or(true) && peer.ratio >= factor;
    }
  }
  return target;
}

Target under_times_baseline(double factor, const Result& result) {
  const PeerResult& baseline = result.peers.at(0);
  return {fmt::format("under {:g}x {}", factor, baseline.form), baseline.ratio * factor > 1};
}

std::vector<Target> judge(const Case& item, const Result& result, const Ceilings& ceilings) {
  if (!item.targets || result.seconds <= 0 || !result.error.empty()) return {};
  return item.targets(result, ceilings);
}

}  // namespace warpfit::bench
