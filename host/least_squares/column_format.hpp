// The precision to which a feature was written or computed, inferred from a sample of its values.
#pragma once

#include <span>
#include <vector>

#include "base/views.hpp"

namespace warpfit {

class Backend;
struct ColumnTolerance;

/// Statistics of the shortest decimal forms of a column's finite, non-zero sampled values.
struct ColumnFormat {
  int digits = 0;            ///< The most significant digits. Zero if no value was sampled.
  int finest_exponent = 0;   ///< The smallest power of ten of a last digit.
  bool fits_float32 = true;  ///< Whether every value is a float32 number, to its last digit.
  double minimum = 0;
  double maximum = 0;
  double typical_magnitude = 0;  ///< The upper quartile of the magnitudes.
  int bits = 0;                  ///< The most significant binary digits.
};

/// The format of each column of `data.x`, from up to 128 rows of positive weight.
std::vector<ColumnFormat> sample_column_formats(Backend& backend, const Dataset& data);

/// Whether `value` has too many digits to come from float32 or from a rounded decimal format.
bool has_float64_precision(double value);

/// The formats of the rows of both. Either may be empty.
std::vector<ColumnFormat> merge_column_formats(std::span<const ColumnFormat> first,
                                               std::span<const ColumnFormat> second);

/// In the data's units. `storage_type` decides if no value was sampled.
ColumnTolerance compute_column_tolerance(const ColumnFormat& format, ScalarType storage_type);

/// Whether the sampled values differ by more than a constant column's could, at `tolerance`.
bool has_varying_sample(const ColumnFormat& format, const ColumnTolerance& tolerance);

/// The members of each format in turn, for a file.
std::vector<double> flatten_column_formats(std::span<const ColumnFormat> formats);
/// The inverse of `flatten_column_formats`. Throws InvalidArgument unless `numbers` holds
/// `feature_count` valid formats.
std::vector<ColumnFormat> parse_column_formats(std::span<const double> numbers,
                                               Index feature_count);

}  // namespace warpfit
