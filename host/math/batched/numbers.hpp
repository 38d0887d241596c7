// What the small fits need of a number beyond its arithmetic. A vector of several fits' numbers
// (cpu/many/lanes.hpp) has the same functions.
#pragma once

#include <cmath>

#include "math/double_double.hpp"
#include "warpfit/view.hpp"

namespace warpfit::many {

/// The fits that one float64 number stands for.
template <class Real>
inline constexpr int kLanes = int{sizeof(Real)} / int{sizeof(double)};

/// The nearest float64.
WARPFIT_HOST_DEVICE inline double rough(double value) { return value; }
WARPFIT_HOST_DEVICE inline double rough(DoubleDouble value) { return value.high; }

WARPFIT_HOST_DEVICE inline double lane_of(double value, int /*lane*/) { return value; }
WARPFIT_HOST_DEVICE inline DoubleDouble lane_of(DoubleDouble value, int /*lane*/) { return value; }

WARPFIT_HOST_DEVICE inline void set_lane(DoubleDouble& lanes, int /*lane*/, DoubleDouble value) {
  lanes = value;
}

/// Sets lane l to value(l).
template <class Value>
WARPFIT_HOST_DEVICE inline void gather(double& lanes, Value value) {
  lanes = value(0);
}

template <class Value>
WARPFIT_HOST_DEVICE inline void gather(DoubleDouble& lanes, Value value) {
  lanes = value(0);
}

WARPFIT_HOST_DEVICE inline double root_of(double value) { return std::sqrt(value); }

/// `then` if a <= b. A NaN gives `otherwise`.
WARPFIT_HOST_DEVICE inline double select_less_equal(double a, double b, double then,
                                                    double otherwise) {
  return a <= b ? then : otherwise;
}

template <class Real>
WARPFIT_HOST_DEVICE inline Real select_positive(const Real& value, const Real& then,
                                                const Real& otherwise) {
  return select_less_equal(value, Real{}, otherwise, then);
}

template <class Real>
WARPFIT_HOST_DEVICE inline Real absolute(const Real& value) {
  return select_positive(value, value, Real{} - value);
}

template <class Real>
WARPFIT_HOST_DEVICE inline bool any_zero(const Real& value) {
  int zeros = 0;
  for (int lane = 0; lane < kLanes<Real>; ++lane) zeros += lane_of(value, lane) == 0 ? 1 : 0;
  return zeros > 0;
}

}  // namespace warpfit::many
