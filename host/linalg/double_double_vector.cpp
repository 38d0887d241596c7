#include "linalg/double_double_vector.hpp"

#include "base/divide_up.hpp"
#include "base/target_clones.hpp"

namespace warpfit {
namespace {

// The sums that run side by side. The number is fixed, so every processor gives the same bits.
constexpr Index kDotLanes = 16;

// Adds the upper half of kWidth lanes to the lower, until one is left.
template <Index kWidth>
inline void fold_lanes(double* high, double* low) {
#pragma GCC unroll 1
  for (Index lane = 0; lane < kWidth / 2; ++lane) {
    const DoubleDouble sum = two_sum(high[lane], high[lane + kWidth / 2]);
    high[lane] = sum.high;
    low[lane] = sum.low + (low[lane] + low[lane + kWidth / 2]);
  }
  if constexpr (kWidth > 2) fold_lanes<kWidth / 2>(high, low);
}

WARPFIT_TARGET_CLONES DoubleDouble dot_words(const double* a_high, const double* a_low,
                                             const double* b_high, const double* b_low,
                                             Index count) {
  double high[kDotLanes] = {};
  double low[kDotLanes] = {};
  for (Index first = 0; first < count; first += kDotLanes) {
    for (Index lane = 0; lane < kDotLanes; ++lane) {
      const Index i = first + lane;
      DoubleDouble run{high[lane], low[lane]};
      add_product(run, DoubleDouble{a_high[i], a_low[i]}, DoubleDouble{b_high[i], b_low[i]});
      high[lane] = run.high;
      low[lane] = run.low;
    }
  }
  fold_lanes<kDotLanes>(high, low);
  return two_sum(high[0], low[0]);
}

}  // namespace

DoubleDoubleVector::DoubleDoubleVector(std::span<const DoubleDouble> values) {
  resize(std::ssize(values));
  for (Index i = 0; i < size_; ++i) set(i, values[i]);
}

void DoubleDoubleVector::push_back(DoubleDouble value) {
  resize(size_ + 1);
  set(size_ - 1, value);
}

DoubleDouble DoubleDoubleVector::dot(const DoubleDoubleVector& other) const {
  return dot_words(high_.data(), low_.data(), other.high_.data(), other.low_.data(), size_);
}

void DoubleDoubleVector::resize(Index size) {
  size_ = size;
  high_.resize(divide_up(size, kDotLanes) * kDotLanes);
  low_.resize(high_.size());
}

}  // namespace warpfit
