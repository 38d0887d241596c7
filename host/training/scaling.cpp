#include "training/scaling.hpp"

#include <limits>

#include "training/host_values.hpp"

namespace warpfit {
namespace {

// A scale whose reciprocal is finite and not zero.
double usable_scale(double scale) {
  return scale < std::numeric_limits<double>::min()
             ? 1
             : std::min(scale, std::numeric_limits<double>::max());
}

bool sums_are_finite(std::span<const ColumnSums> columns) {
  return std::ranges::all_of(columns, [](const auto& sums) { return std::isfinite(sums.sum); });
}

// Reorders `values`, which must not be empty.
double find_median(std::span<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// A fixed pseudo-random sample of the targets of `rows`, as a row-major matrix of [y y].
std::vector<double> sample_targets(Backend& backend, const RowSet& rows) {
  constexpr Index kSampleRows = 1024;
  const Shuffle order(rows.count, 0);
  std::vector<Index> indices(std::min(rows.count, kSampleRows));
  for (Index i = 0; i < std::ssize(indices); ++i) indices[i] = rows.row(order(i));
  std::ranges::sort(indices);
  const Dataset targets{rows.data.y, rows.data.y};
  const TrainingTable table =
      backend.training().prepare({targets, 0, std::ssize(indices), indices.data()}, {targets, 0, 0},
                                 identity_map(targets.columns()), ScalarType::float64);
  return host_values(backend, as_input(table.values));
}

}  // namespace

bool is_constant(const ColumnStatistics& column, ScalarType input_type) {
  const double range = column.maximum - column.minimum;
  const double magnitude = get_max_magnitude(column);
  if (range <= 64 * std::numeric_limits<double>::epsilon() * magnitude) return true;
  if (range > 4 * std::numeric_limits<float>::epsilon() * magnitude) return false;
  // Integers up to 2^24 are exact in float32. Fractions are recognised even after widening.
  if (range >= 1) return input_type == ScalarType::float32 && magnitude > 0x1p24;
  return static_cast<float>(column.minimum) == column.minimum &&
         static_cast<float>(column.maximum) == column.maximum;
}

std::vector<ColumnStatistics> measure_columns(TrainingBackend& backend, const RowSplit& rows) {
  const Index count = rows.training().data.columns();
  ColumnMap map = identity_map(count);
  const std::vector<ColumnSums> raw = backend.column_sums(rows.training(), map);
  if (!sums_are_finite(raw) || (rows.validation().count > 0 &&
                                !sums_are_finite(backend.column_sums(rows.validation(), map)))) {
    rows.check_values();
  }
  // On [-1, 1] the squares neither overflow nor cancel against an offset.
  for (Index j = 0; j < count; ++j) {
    const double half = raw[j].highest / 2 - raw[j].lowest / 2;
    map.offsets[j] = raw[j].lowest + half;
    map.factors[j] = 1 / usable_scale(half);
  }
  const std::vector<ColumnSums> sums = backend.column_sums(rows.training(), map);
  const auto n = static_cast<double>(rows.training().count);
  std::vector<ColumnStatistics> columns;
  for (Index j = 0; j < count; ++j) {
    const double mean = sums[j].sum / n;
    const double deviation = std::sqrt(std::max(0.0, sums[j].squares / n - mean * mean));
    columns.push_back({map.offsets[j] + mean / map.factors[j], deviation / map.factors[j],
                       raw[j].lowest, raw[j].highest});
  }
  return columns;
}

void exclude_outliers(Backend& backend, const RowSet& rows, std::span<ColumnStatistics> targets) {
  constexpr double kMadToDeviation = 1.4826;  // For a normal distribution.
  constexpr double kMaxInflation = 2;
  const std::vector<double> sample = sample_targets(backend, rows);
  const std::size_t stride = 2 * targets.size();
  for (std::size_t t = 0; t < targets.size(); ++t) {
    std::vector<double> values;
    for (std::size_t i = t; i < sample.size(); i += stride) values.push_back(sample[i]);
    const double median = find_median(values);
    // Without the ties, a target that is mostly zero still has a scale.
    std::erase(values, median);
    if (values.empty()) continue;
    for (double& value : values) value = std::abs(value - median);
    const double deviation = kMadToDeviation * find_median(values);
    if (targets[t].deviation <= kMaxInflation * deviation) continue;
    targets[t].mean = median;
    targets[t].deviation = deviation;
  }
}

ColumnStatistics merge_statistics(const ColumnStatistics& previous, const ColumnStatistics& added,
                                  double weight) {
  const double half_shift = added.mean / 2 - previous.mean / 2;
  return {
      std::lerp(previous.mean, added.mean, weight),
      std::hypot(std::sqrt(1 - weight) * previous.deviation, std::sqrt(weight) * added.deviation,
                 2 * std::sqrt(weight * (1 - weight)) * half_shift),
      std::min(previous.minimum, added.minimum), std::max(previous.maximum, added.maximum)};
}

ColumnScaling learn_scaling(std::span<const ColumnStatistics> columns, Scaling kind, bool centre) {
  if (kind == Scaling::none) return identity_scaling(std::ssize(columns));
  const bool standard = kind != Scaling::minmax;
  ColumnScaling scaling;
  for (const ColumnStatistics& column : columns) {
    const double centred = standard ? column.deviation : column.maximum - column.minimum;
    const double uncentred = standard ? get_rms(column) : get_max_magnitude(column);
    scaling.offsets.push_back(centre ? (standard ? column.mean : column.minimum) : 0);
    scaling.scales.push_back(usable_scale(centre ? centred : uncentred));
  }
  return scaling;
}

ColumnScaling learn_feature_scaling(std::span<const ColumnStatistics> columns, Scaling kind,
                                    bool centre, ScalarType input_type, double max_squared_norm) {
  // Standardising takes an indicator with one row in n to √n, where a gradient step overshoots.
  constexpr double kMaxScaledValue = 10;
  ColumnScaling scaling = learn_scaling(columns, kind, centre);
  if (kind == Scaling::none) return scaling;
  double squared_norm = 0;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const ColumnStatistics& column = columns[j];
    const double offset = scaling.offsets[j];
    double& scale = scaling.scales[j];
    if (centre && column.minimum < column.maximum && is_constant(column, input_type)) {
      scale = std::max(1.0, get_max_magnitude(column));
    } else if (kind == Scaling::automatic) {
      const double half_extent =
          std::max(column.maximum / 2 - offset / 2, offset / 2 - column.minimum / 2);
      scale = std::max(scale, half_extent / (kMaxScaledValue / 2));
      squared_norm += std::pow(std::hypot(column.mean - offset, column.deviation) / scale, 2);
    }
  }
  if (squared_norm > max_squared_norm) {
    const double factor = std::sqrt(squared_norm / max_squared_norm);
    for (double& scale : scaling.scales) scale = usable_scale(scale * factor);
  }
  return scaling;
}

ColumnScaling identity_scaling(Index columns) {
  return {std::vector<double>(columns, 0.0), std::vector<double>(columns, 1.0)};
}

ColumnMap identity_map(Index columns) { return column_map(identity_scaling(columns), {}); }

ColumnMap column_map(const ColumnScaling& features, const ColumnScaling& targets) {
  ColumnMap map;
  for (const ColumnScaling* scaling : {&features, &targets}) {
    for (const double offset : scaling->offsets) map.offsets.push_back(offset);
    for (const double scale : scaling->scales) map.factors.push_back(1 / scale);
  }
  return map;
}

std::vector<ColumnStatistics> scale_statistics(std::vector<ColumnStatistics> columns,
                                               const ColumnMap& map) {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (double* value : {&columns[j].mean, &columns[j].minimum, &columns[j].maximum}) {
      *value = scale_value(*value, map.offsets[j], map.factors[j]);
    }
    columns[j].deviation *= map.factors[j];
  }
  return columns;
}

}  // namespace warpfit
