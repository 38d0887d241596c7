// Column statistics, and the scaling that is learned from them.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "backend/training.hpp"
#include "training/row_split.hpp"

namespace warpfit {

inline double get_rms(const ColumnStatistics& column) {
  return std::hypot(column.mean, column.deviation);
}

inline double get_max_magnitude(const ColumnStatistics& column) {
  return std::max(-column.minimum, column.maximum);
}

/// True if the column's range is within the rounding error of a few operations in `input_type`.
bool is_constant(const ColumnStatistics& column, ScalarType input_type);

/// Statistics of the columns of [x y] over the training rows. Throws NonFiniteValue if a training
/// or validation row is not finite.
std::vector<ColumnStatistics> measure_columns(TrainingBackend& backend, const RowSplit& rows);

/// Where outliers dominate a target's standard deviation, replaces its mean and deviation with the
/// median and the normalised median absolute deviation of a sample of `rows`.
void exclude_outliers(Backend& backend, const RowSet& rows, std::span<ColumnStatistics> targets);

/// Statistics of the union of two sets of rows. `added` has the fraction `weight` of the rows.
ColumnStatistics merge_statistics(const ColumnStatistics& previous, const ColumnStatistics& added,
                                  double weight);

/// Unless `centre`, the offsets are zero. A scale of zero becomes 1. `automatic` is `standard`.
ColumnScaling learn_scaling(std::span<const ColumnStatistics> columns, Scaling kind, bool centre);

/// As `learn_scaling`, but rounding error is never amplified. Scaling::automatic also bounds each
/// scaled value, and holds the mean squared norm of a scaled row to `max_squared_norm`.
ColumnScaling learn_feature_scaling(std::span<const ColumnStatistics> columns, Scaling kind,
                                    bool centre, ScalarType input_type, double max_squared_norm);

ColumnScaling identity_scaling(Index columns);
ColumnMap identity_map(Index columns);
ColumnMap column_map(const ColumnScaling& features, const ColumnScaling& targets);

/// The statistics of `columns` after `map` is applied.
std::vector<ColumnStatistics> scale_statistics(std::vector<ColumnStatistics> columns,
                                               const ColumnMap& map);

}  // namespace warpfit
