// Shifts and scales that bring columns near zero mean and unit variance, from a sample of rows.
#pragma once

#include <cmath>

#include "base/host_device.hpp"
#include "math/shift.hpp"

namespace warpfit {

/// The scaled column is (value - shift) * scale.
struct SampledScaling {
  double shift = 0;  ///< Representable in the column's scalar type.
  double scale = 1;  ///< A power of two, or NaN if the sample is not finite or is out of range.
  double typical_magnitude = 0;  ///< |median of three rows|, which one outlier cannot inflate.
};

/// The power of two that brings `magnitude` into [1, 2), or 1 if it is zero. NaN if that power
/// would be near the limits of float32.
WARPFIT_HOST_DEVICE inline double get_normalizing_scale(double magnitude) {
  if (magnitude == 0) return 1;
  if (!(magnitude >= 0x1p-100 && magnitude <= 0x1p100)) return NAN;
  return std::ldexp(1.0, -std::ilogb(magnitude));
}

/// Estimates the scaling of a column of type T from its weighted mean and standard deviation over
/// evenly spread rows. Without `centre`, the shift is zero. `read_value(row)` and
/// `read_weight(row)` return doubles.
template <class T, class ReadValue, class ReadWeight>
WARPFIT_HOST_DEVICE SampledScaling estimate_column_scaling(Index row_count, bool centre,
                                                           ReadValue read_value,
                                                           ReadWeight read_weight) {
  constexpr Index kMaxSampleCount = 128;
  const double median = column_shift(
      row_count, [&](Index row) { return read_weight(row) > 0 ? read_value(row) : double{NAN}; });
  const double origin = centre ? median : 0;
  const Index sample_count = row_count < kMaxSampleCount ? row_count : kMaxSampleCount;
  const Index interval = row_count / sample_count;
  double weight_sum = 0;
  double sum = 0;
  double square_sum = 0;
  for (Index sample = 0; sample < sample_count; ++sample) {
    // The varying offset keeps the sample from aliasing with periodic data.
    const Index row = sample * interval + sample * sample % interval;
    const double weight = read_weight(row);
    const double value = read_value(row) - origin;
    weight_sum += weight;
    sum += weight * value;
    square_sum += weight * value * value;
  }
  const double mean = centre ? sum / weight_sum : 0;
  const double deviation = std::sqrt(std::abs(square_sum / weight_sum - mean * mean));
  if (deviation == 0) return {origin, get_normalizing_scale(std::abs(origin)), std::abs(median)};
  const double scale = get_normalizing_scale(deviation);
  // A shift with few significant bits leaves indicators and small integers exact in float16.
  constexpr double kShiftsPerDeviation = 16;
  const double grid = kShiftsPerDeviation * scale;
  return {static_cast<T>(std::rint((origin + mean) * grid) / grid), scale, std::abs(median)};
}

/// The power of two that brings the root mean square of the sampled weights near one.
template <class ReadWeight>
WARPFIT_HOST_DEVICE double estimate_weight_scale(Index row_count, ReadWeight read_weight) {
  return estimate_column_scaling<double>(row_count, false, read_weight, [](Index) { return 1.0; })
      .scale;
}

}  // namespace warpfit
