#pragma once

#include <span>
#include <vector>

#include "math/double_double.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// Double-doubles laid out for vector instructions: the high and low words apart, padded with
/// zeros.
class DoubleDoubleVector {
 public:
  DoubleDoubleVector() = default;
  explicit DoubleDoubleVector(std::span<const DoubleDouble> values);

  Index size() const { return size_; }
  const double* highs() const { return high_.data(); }
  DoubleDouble operator[](Index i) const { return {high_[i], low_[i]}; }

  void set(Index i, DoubleDouble value) {
    high_[i] = value.high;
    low_[i] = value.low;
  }
  void push_back(DoubleDouble value);

  /// The sum of its products with the first values of `other`, which is no shorter and is finite.
  DoubleDouble dot(const DoubleDoubleVector& other) const;

 private:
  void resize(Index size);

  Index size_ = 0;
  std::vector<double> high_;
  std::vector<double> low_;
};

}  // namespace warpfit
