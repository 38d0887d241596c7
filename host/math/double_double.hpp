// Arithmetic on unevaluated sums of two float64 values: about 106 bits.
// Host code needs -ffp-contract=off; device code rounds through intrinsics.
#pragma once

#include <cmath>

#include "base/host_device.hpp"

namespace warpfit {

struct DoubleDouble {
  double high = 0;
  double low = 0;
};

/// a * b, which the compiler may not fuse into a later sum.
WARPFIT_HOST_DEVICE inline double rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

/// a + b exactly (Knuth).
WARPFIT_HOST_DEVICE inline DoubleDouble two_sum(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

/// a + b exactly, given |a| >= |b| (Dekker).
WARPFIT_HOST_DEVICE inline DoubleDouble ordered_two_sum(double a, double b) {
  const double sum = a + b;
  return {sum, b - (sum - a)};
}

/// a * b exactly.
WARPFIT_HOST_DEVICE inline DoubleDouble two_product(double a, double b) {
  const double product = rounded_product(a, b);
  return {product, std::fma(a, b, -product)};
}

WARPFIT_HOST_DEVICE inline DoubleDouble operator-(DoubleDouble a) { return {-a.high, -a.low}; }

WARPFIT_HOST_DEVICE inline DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble highs = two_sum(a.high, b.high);
  const DoubleDouble lows = two_sum(a.low, b.low);
  const DoubleDouble sum = ordered_two_sum(highs.high, highs.low + lows.high);
  return ordered_two_sum(sum.high, sum.low + lows.low);
}

WARPFIT_HOST_DEVICE inline DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }

WARPFIT_HOST_DEVICE inline DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble product = two_product(a.high, b.high);
  const double cross = std::fma(a.low, b.high, std::fma(a.high, b.low, a.low * b.low));
  return ordered_two_sum(product.high, product.low + cross);
}

/// Long division, one float64 digit at a time.
WARPFIT_HOST_DEVICE inline DoubleDouble operator/(DoubleDouble a, DoubleDouble b) {
  const double first = a.high / b.high;
  DoubleDouble rest = a - b * DoubleDouble{first};
  const double second = rest.high / b.high;
  rest = rest - b * DoubleDouble{second};
  return ordered_two_sum(first, second) + DoubleDouble{rest.high / b.high};
}

/// The most products that go into one `add_product` run before a TripleWordSum takes it over. On
/// constant columns, runs of 8 are off by up to 5 parts in 2^106, and runs of 16 by 14.
inline constexpr int kDotBlockLength = 8;

/// a * b as the start of a run, whose low word may exceed half a unit of its high one.
WARPFIT_HOST_DEVICE inline DoubleDouble first_product(double a, double b) {
  return two_product(a, b);
}

WARPFIT_HOST_DEVICE inline DoubleDouble first_product(DoubleDouble a, double b) {
  const DoubleDouble product = two_product(a.high, b);
  return {product.high, std::fma(a.low, b, product.low)};
}

WARPFIT_HOST_DEVICE inline DoubleDouble first_product(DoubleDouble a, DoubleDouble b) {
  const DoubleDouble product = first_product(a, b.high);
  return {product.high, std::fma(a.high, b.low, product.low)};
}

/// run += a * b, with the rounding errors gathered in run.low (Ogita, Rump and Oishi's Dot2).
template <class A, class B>
WARPFIT_HOST_DEVICE inline void add_product(DoubleDouble& run, A a, B b) {
  const DoubleDouble product = first_product(a, b);
  const DoubleDouble sum = two_sum(run.high, product.high);
  run = {sum.high, run.low + (sum.low + product.low)};
}

/// A sum of double-doubles in three words, so that its error does not grow with the count.
/// The rank rule needs that: it tells a residual from rounding at the 104th bit.
struct TripleWordSum {
  double high = 0;
  double middle = 0;
  double low = 0;

  WARPFIT_HOST_DEVICE void add(DoubleDouble term) {
    const DoubleDouble top = two_sum(high, term.high);
    const DoubleDouble carried = two_sum(middle, top.low);
    const DoubleDouble rest = two_sum(carried.high, term.low);
    high = top.high;
    middle = rest.high;
    low += carried.low + rest.low;
  }

  WARPFIT_HOST_DEVICE void add(const TripleWordSum& other) {
    add(DoubleDouble{other.high, other.middle});
    low += other.low;
  }

  WARPFIT_HOST_DEVICE DoubleDouble value() const {
    return two_sum(high, middle) + DoubleDouble{low};
  }
};

}  // namespace warpfit
