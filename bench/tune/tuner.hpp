#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/gram/gram.hpp"

namespace warpfit::bench {

/// One shape of a moments kernel.
struct Candidate {
  std::string shape;  ///< The kernel and its template arguments.
  ScalarType type;
  int features;
  std::function<cuda::GramLaunch<double>(const cuda::LaunchContext&, const cuda::DeviceData&,
                                         const double*)>
      make_launch;
};

using Candidates = std::vector<Candidate>;

/// The emulator compiles only the first candidate of each list.
#ifdef WARPFIT_EMULATED
inline constexpr bool kEveryCandidate = false;
#else
inline constexpr bool kEveryCandidate = true;
#endif

void add_narrow_candidates(Candidates& all);
void add_wide_candidates(Candidates& all);

/// Adds `make_launch_factory(T{})` for both types.
template <class LaunchFactory>
void add_candidate(Candidates& all, std::string shape, std::initializer_list<int> arguments,
                   int features, LaunchFactory make_launch_factory) {
  for (const int argument : arguments) shape += " " + std::to_string(argument);
  all.push_back({shape, ScalarType::float64, features, make_launch_factory(double{})});
  all.push_back({shape, ScalarType::float32, features, make_launch_factory(float{})});
}

}  // namespace warpfit::bench
