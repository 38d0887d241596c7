#pragma once

#include <optional>
#include <string>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit::bench {

/// The PeerResult::name of a case's baseline.
inline constexpr const char* kBaselineName = "warpfit";

/// One peer's fastest form at one precision, or a case's baseline.
struct PeerResult {
  std::string name;
  std::string form;
  ScalarType sums = ScalarType::float64;
  double seconds = 0;  ///< The median; 0 if it was not timed.
  double ratio = 0;    ///< Its median over ours, from alternating calls.
  std::string error;   ///< Why it has no time, or what is wrong with its result.
  std::optional<double> test_error;
  std::optional<double> objective;
};

struct Result {
  std::string kernel;                 ///< The name of the GpuKernel.
  std::string form;                   ///< How the call went, if there is a choice worth noting.
  double seconds = 0;                 ///< The median; 0 if it was not timed.
  std::optional<double> share;        ///< Of the roofline.
  std::optional<double> extra_bytes;  ///< A call's peak memory beyond its input.
  std::optional<double> test_error;   ///< A trained model's RMSE on rows that it has not seen.
  std::optional<double> objective;    ///< What an estimator minimises, on the training rows.
  std::string error;                  ///< What is wrong with the result; empty if it is right.
  std::vector<PeerResult> peers;
};

struct Target {
  std::string text;
  std::optional<bool> met;  ///< Empty if it needs a peer and none ran.
};

}  // namespace warpfit::bench
