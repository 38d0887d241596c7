#include "training/model_scaling.hpp"

#include <algorithm>

#include "training/layers.hpp"

namespace warpfit {
namespace {

// Fewer rows than this give no reliable statistics.
constexpr Index kMinScalingRows = 32;

// True if training is stable, and not needlessly slow, on unscaled features and uncentred targets.
bool has_unit_scale(const ScalingStatistics& statistics, const ModelSpec& spec) {
  constexpr double kMaxRms = 4;
  constexpr double kMinMagnitude = 0.01;
  constexpr double kMaxTargetOffset = 30;
  if (statistics.features.empty() || statistics.targets.empty()) return false;
  double squared_norm = 0;
  for (const ColumnStatistics& feature : statistics.features) {
    const double magnitude = get_max_magnitude(feature);
    const bool tiny = feature.deviation > 0 && magnitude < kMinMagnitude;
    if (tiny || get_rms(feature) > kMaxRms) return false;
    squared_norm += std::pow(get_rms(feature), 2);
  }
  return squared_norm <= 2 * spec.max_squared_row_norm &&
         std::ranges::all_of(statistics.targets, [](const ColumnStatistics& target) {
           return std::abs(target.mean) <= kMaxTargetOffset * std::max(1.0, target.deviation);
         });
}

// True for a few rows, and for a narrow slice of centred data, such as the start of a time series.
bool may_be_atypical(const ScalingStatistics& statistics) {
  const auto is_signed = [](const ColumnStatistics& feature) { return feature.minimum < 0; };
  const auto is_narrow = [](const ColumnStatistics& feature) {
    return feature.minimum != 0 && feature.deviation > 0 && feature.deviation < 0.5;
  };
  return statistics.rows < kMinScalingRows ||
         (std::ranges::any_of(statistics.features, is_signed) &&
          std::ranges::any_of(statistics.features, is_narrow));
}

// The target scaling beside unscaled features. Centring the targets alone would bias the start.
ColumnScaling learn_uncentred_scaling(std::span<const ColumnStatistics> targets) {
  ColumnScaling scaling = learn_scaling(targets, Scaling::automatic, false);
  std::ranges::replace_if(scaling.scales, [](double rms) { return rms > 0.1 && rms < 10; }, 1.0);
  return scaling;
}

// Keeps an outlier from setting a target's scale when its chunk is too small to have a median.
void winsorize(std::span<ColumnStatistics> added, std::span<const ColumnStatistics> previous) {
  constexpr double kMaxDeviations = 3;
  for (std::size_t t = 0; t < previous.size(); ++t) {
    const double limit = kMaxDeviations * previous[t].deviation;
    if (limit == 0) continue;
    added[t].mean = std::clamp(added[t].mean, previous[t].mean - limit, previous[t].mean + limit);
    added[t].deviation = std::min(added[t].deviation, limit);
  }
}

// Copies each column of `learned` whose offset or scale has drifted from that of `scaling`.
void update_scaling(ColumnScaling& scaling, const ColumnScaling& learned) {
  constexpr double kMaxDrift = 0.25;
  for (std::size_t j = 0; j < learned.scales.size(); ++j) {
    const double drift = std::max(std::abs(learned.offsets[j] - scaling.offsets[j]),
                                  std::abs(learned.scales[j] - scaling.scales[j]));
    if (drift <= kMaxDrift * std::min(learned.scales[j], scaling.scales[j])) continue;
    scaling.offsets[j] = learned.offsets[j];
    scaling.scales[j] = learned.scales[j];
  }
}

// Substitutes old = ratio * new + shift for each input of `layer`, so that its outputs do not
// change. A weight that was fitted on a narrow range may be mostly noise, which must not be
// extrapolated, so no weight grows beyond kMaxWeight.
void convert_inputs(Layer& layer, const ColumnScaling& from, const ColumnScaling& to) {
  constexpr double kMaxWeight = 0.5;
  for (Index j = 0; j < layer.inputs; ++j) {
    const double ratio = to.scales[j] / from.scales[j];
    const double shift = (to.offsets[j] - from.offsets[j]) / from.scales[j];
    const auto weights = std::span(layer.weights).subspan(j * layer.outputs, layer.outputs);
    const double largest =
        std::abs(std::ranges::max(weights, {}, [](double w) { return std::abs(w); }));
    const double factor = std::min(ratio, std::max(1.0, kMaxWeight / largest));
    for (Index output = 0; output < layer.outputs; ++output) {
      layer.biases[output] += weights[output] * shift * (factor / ratio);
      weights[output] *= factor;
    }
  }
}

void convert_outputs(Layer& layer, const ColumnScaling& from, const ColumnScaling& to) {
  for (Index t = 0; t < layer.outputs; ++t) {
    const double ratio = from.scales[t] / to.scales[t];
    for (Index j = 0; j < layer.inputs; ++j) layer.weights[j * layer.outputs + t] *= ratio;
    layer.biases[t] = layer.biases[t] * ratio + (from.offsets[t] - to.offsets[t]) / to.scales[t];
  }
}

}  // namespace

NetworkModel make_scaled_model(Backend& backend, const RowSet& rows,
                               std::span<const ColumnStatistics> columns,
                               const TrainingOptions& options, const ModelSpec& spec) {
  const auto first_target = columns.begin() + rows.data.x.cols;
  std::vector<ColumnStatistics> features(columns.begin(), first_target);
  std::vector<ColumnStatistics> targets(first_target, columns.end());
  const auto scale_features = [&](std::span<const ColumnStatistics> statistics, Scaling kind) {
    return learn_feature_scaling(statistics, kind, spec.intercept, rows.data.x.type,
                                 spec.max_squared_row_norm);
  };
  const bool robust = options.loss != Loss::squared;

  if (!options.resume) {
    const Scaling target_kind = options.target_scaling.value_or(options.scaling);
    if (robust && target_kind == Scaling::automatic) exclude_outliers(backend, rows, targets);
    NetworkModel model{.activation = spec.activation,
                       .precision = options.precision.value_or(spec.precision),
                       .feature_scaling = scale_features(features, spec.feature_scaling),
                       .target_scaling = learn_scaling(targets, target_kind, spec.intercept)};
    if (spec.feature_scaling == Scaling::automatic) model.statistics.features = std::move(features);
    if (target_kind == Scaling::automatic) model.statistics.targets = std::move(targets);
    if (model.statistics != ScalingStatistics{}) model.statistics.rows = rows.count;
    if (options.incremental && has_unit_scale(model.statistics, spec) &&
        may_be_atypical(model.statistics)) {
      model.feature_scaling = identity_scaling(rows.data.x.cols);
      model.target_scaling = learn_uncentred_scaling(model.statistics.targets);
    }
    return model;
  }

  NetworkModel model = *options.resume;
  model.layers.clear();
  model.optimizer_state = {};
  ScalingStatistics& total = model.statistics;
  features.resize(total.features.size());
  targets.resize(total.targets.size());
  if (robust && !targets.empty()) exclude_outliers(backend, rows, targets);
  if (features == total.features && targets == total.targets) return model;
  if (robust) winsorize(targets, total.targets);
  total.rows += rows.count;
  const double weight = static_cast<double>(rows.count) / static_cast<double>(total.rows);
  const auto merge = [weight](const ColumnStatistics& previous, const ColumnStatistics& added) {
    return merge_statistics(previous, added, weight);
  };
  std::ranges::transform(total.features, features, total.features.begin(), merge);
  std::ranges::transform(total.targets, targets, total.targets.begin(), merge);
  if (model.feature_scaling == identity_scaling(rows.data.x.cols) && has_unit_scale(total, spec)) {
    update_scaling(model.target_scaling, learn_uncentred_scaling(total.targets));
    return model;
  }
  update_scaling(model.feature_scaling, scale_features(total.features, Scaling::automatic));
  update_scaling(model.target_scaling,
                 learn_scaling(total.targets, Scaling::automatic, spec.intercept));
  return model;
}

std::vector<double> convert_parameters(const NetworkModel& previous, const NetworkModel& current) {
  const bool unchanged = current.feature_scaling == previous.feature_scaling &&
                         current.target_scaling == previous.target_scaling;
  // These weights are still the random ones, which suit any scaling of unit variance.
  const bool untrained = previous.layers.size() > 1 && previous.statistics.rows < kMinScalingRows &&
                         previous.optimizer_state.steps < kMinScalingRows;
  if (unchanged || untrained) return flatten(previous.layers);

  std::vector<Layer> layers = previous.layers;
  convert_outputs(layers.back(), previous.target_scaling, current.target_scaling);
  convert_inputs(layers.front(), previous.feature_scaling, current.feature_scaling);
  return flatten(layers);
}

}  // namespace warpfit
