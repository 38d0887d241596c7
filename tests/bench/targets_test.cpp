#include "targets.hpp"

#include <gtest/gtest.h>

#include "catalog.hpp"

namespace warpfit::bench {
namespace {

constexpr Ceilings kGpu{
    .read = 3200e9, .copy = 3000e9, .flops = 60e12, .pinned_upload = 50e9, .pageable_upload = 10e9};

struct Timed {
  Case item;
  Result result;
};

/// A fit of a million rows.
Timed timed(Place place, Index features, double seconds, std::vector<PeerResult> peers = {}) {
  const std::string shape = "1000000x" + std::to_string(features);
  const Case item = select_cases({.gpu = true, .shapes = {shape}, .places = {place}}).front();
  return {item,
          {.seconds = seconds,
           .share = roofline_share(item, seconds, kGpu),
           .peers = std::move(peers)}};
}

std::string verdicts(const Timed& run) {
  std::string text;
  for (const auto& [target, met] : judge(run.item, run.result, kGpu)) {
    text += target + (!met ? " unknown;" : *met ? " met;" : " missed;");
  }
  return text;
}

TEST(BenchTargets, TheRooflineIsTheSlowestOfMemoryArithmeticAndUpload) {
  const auto share = [](const Timed& run) { return run.result.share.value_or(0); };
  EXPECT_DOUBLE_EQ(share(timed(Place::device, 31, 1e-4)), 0.8);
  EXPECT_DOUBLE_EQ(share(timed(Place::device, 599, 1e-2)), 0.601);
  EXPECT_DOUBLE_EQ(share(timed(Place::pinned, 31, 1e-2)), 0.512);
}

TEST(BenchTargets, TheFastestRightPeerOfTheStatedPrecisionCounts) {
  const PeerResult slow{.ratio = 2.5};
  const PeerResult fast_float32{.sums = ScalarType::float32, .ratio = 1.1};
  const PeerResult wrong{.ratio = 0.1, .error = "wrong"};
  EXPECT_EQ(verdicts(timed(Place::device, 31, 1e-4)), "85% missed;2x peer unknown;");
  EXPECT_EQ(verdicts(timed(Place::device, 31, 9e-5, {slow, wrong})), "85% met;2x peer met;");
  EXPECT_EQ(verdicts(timed(Place::device, 31, 9e-5, {fast_float32, slow})),
            "85% met;2x peer missed;");
  EXPECT_EQ(verdicts(timed(Place::device, 63, 2e-4, {fast_float32, slow})),
            "75% met;2x f64 peer met;");
}

TEST(BenchTargets, PageableInputMustBeatTheCopy) {
  EXPECT_EQ(verdicts(timed(Place::host, 31, 0.025)), "under cudaMemcpy met;");
  EXPECT_EQ(verdicts(timed(Place::host, 31, 0.026)), "under cudaMemcpy missed;");
}

TEST(BenchTargets, AWrongResultMeetsNone) {
  Timed run = timed(Place::device, 31, 9e-5);
  run.result.error = "wrong";
  EXPECT_EQ(verdicts(run), "");
}

std::string verdicts(const char* filter, PeerResult peer) {
  return verdicts({select_cases({.gpu = true, .filter = filter}).front(),
                   {.seconds = 1, .test_error = 2, .peers = {std::move(peer)}}});
}

TEST(BenchTargets, TrainingMustMatchThePeersErrorAsWellAsBeatItsTime) {
  EXPECT_EQ(verdicts("mlp-64-32-b32/", {.ratio = 11, .test_error = 1.9}),
            "10x peer met;error within 3% missed;");
  EXPECT_EQ(verdicts("mlp-64-32-b32/", {.ratio = 9, .test_error = 2}),
            "10x peer missed;error within 3% met;");
}

TEST(BenchTargets, ABaselineBoundsOurTime) {
  EXPECT_EQ(verdicts("128models", {.form = "one", .ratio = 0.51}), "under 2x one met;");
  EXPECT_EQ(verdicts("aliased", {.name = kBaselineName, .form = "plain", .ratio = 0.33}),
            "under 3x plain missed;2x peer unknown;");
}

}  // namespace
}  // namespace warpfit::bench
