#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>

#include "report/range.hpp"

namespace warpfit::table {

/// The mean, standard deviation and ends of a stream of finite values. Each run is centred on its
/// own mean, then merged (Chan, Golub and LeVeque), in a type that no square overflows.
class Spread {
 public:
  void add(std::span<const double> values) {
    if (values.empty()) return;
    if (count_ == 0) origin_ = minimum_ = maximum_ = values.front();
    // A reduction may overlap its steps.
    const auto reduce = [values](auto start, auto combine, auto term) {
      return std::transform_reduce(values.begin(), values.end(), start, combine, term);
    };
    minimum_ = reduce(minimum_, [](double a, double b) { return std::min(a, b); }, std::identity());
    maximum_ = reduce(maximum_, [](double a, double b) { return std::max(a, b); }, std::identity());
    const Wide origin = origin_;
    const auto added = static_cast<Wide>(values.size());
    const Wide centre =
        reduce(Wide{0}, std::plus(), [=](double value) { return value - origin; }) / added;
    const Wide squares = reduce(Wide{0}, std::plus(), [=](double value) {
      const Wide distance = (value - origin) - centre;
      return distance * distance;
    });
    const Wide shift = centre - mean_;
    const Wide share = added / (count_ + added);
    squares_ += squares + shift * shift * count_ * share;
    mean_ += shift * share;
    count_ += added;
  }

  // Each is NaN if there are too few values.
  double mean() const { return static_cast<double>(origin_ + mean_); }
  double deviation() const {
    return count_ > 1 ? static_cast<double>(std::sqrt(squares_ / (count_ - 1))) : kUndefined;
  }
  double minimum() const { return minimum_; }
  double maximum() const { return maximum_; }

 private:
  using Wide = report::Wide;
  static constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

  Wide count_ = 0;
  Wide origin_ = kUndefined;  // The first value, so that a constant column has no spread at all.
  Wide mean_ = 0;             // From the origin.
  Wide squares_ = 0;
  double minimum_ = kUndefined;
  double maximum_ = kUndefined;
};

}  // namespace warpfit::table
