// The `network` kind of model file.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "io/linear_file.hpp"
#include "io/network_file.hpp"
#include "training/layers.hpp"
#include "warpfit/error.hpp"
#include "warpfit/save_file.hpp"

namespace warpfit {
namespace {

constexpr std::string_view kNetworkKind = "network";

// In the order of their enumerators.
constexpr std::array<std::string_view, 4> kActivations{"relu", "tanh", "sigmoid", "identity"};
constexpr std::array<std::string_view, 2> kOptimizers{"sgd", "adam"};
constexpr std::array<std::string_view, 2> kPrecisions{"float32", "float64"};

template <class Enum>
Enum read_choice(const DocumentReader& document, std::string_view key,
                 std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, document.word(key));
  if (found == names.end()) throw InvalidArgument(fmt::format("its {} is unknown", key));
  return static_cast<Enum>(found - names.begin());
}

// A column's statistics are stored as four consecutive numbers.
std::vector<double> flatten_statistics(std::span<const ColumnStatistics> columns) {
  std::vector<double> values;
  for (const ColumnStatistics& column : columns) {
    values.insert(values.end(), {column.mean, column.deviation, column.minimum, column.maximum});
  }
  return values;
}

std::vector<ColumnStatistics> read_statistics(const DocumentReader& document,
                                              std::string_view key) {
  const std::vector<double> values = document.numbers(key);
  if (values.size() % 4 != 0) {
    throw InvalidArgument(fmt::format("{} has {} values, not a multiple of 4", key, values.size()));
  }
  std::vector<ColumnStatistics> columns;
  for (std::size_t i = 0; i < values.size(); i += 4) {
    columns.push_back({values[i], values[i + 1], values[i + 2], values[i + 3]});
  }
  return columns;
}

NetworkModel read_network(const DocumentReader& document) {
  document.require_kind(kNetworkKind);
  const std::vector<Index> widths = document.counts("widths");
  const std::vector<double> parameters = document.numbers("parameters");
  if (parameter_count(widths) != static_cast<double>(parameters.size())) {
    throw InvalidArgument("its parameters do not match its widths");
  }
  NetworkModel model{
      .layers = unflatten(widths, parameters),
      .activation = read_choice<Activation>(document, "activation", kActivations),
      .precision = read_choice<ScalarType>(document, "precision", kPrecisions),
      .feature_scaling = {document.numbers("feature_offsets"), document.numbers("feature_scales")},
      .target_scaling = {document.numbers("target_offsets"), document.numbers("target_scales")},
      .optimizer_state = {read_choice<Optimizer>(document, "optimizer", kOptimizers),
                          document.count("epochs"), document.count("steps"),
                          document.numbers("first_moments"), document.numbers("second_moments")},
      .feature_names = document.names("feature_names"),
      .target_names = document.names("target_names"),
      .source_columns = document.columns("source_columns")};
  if (document.has("statistics_rows")) {
    model.statistics = {document.count("statistics_rows"),
                        read_statistics(document, "feature_statistics"),
                        read_statistics(document, "target_statistics")};
  }
  check_network(model);
  check_optimizer_state(model);
  return model;
}

}  // namespace

std::string_view name_of(Activation activation) {
  return kActivations.at(static_cast<std::size_t>(activation));
}

std::string_view name_of(Optimizer optimizer) {
  return kOptimizers.at(static_cast<std::size_t>(optimizer));
}

std::string serialize(const NetworkModel& model) {
  check_network(model);
  check_optimizer_state(model);
  const OptimizerState& state = model.optimizer_state;
  DocumentWriter document(kNetworkKind);
  document.add_counts("widths", widths_of(model.layers));
  document.add_string("activation", name_of(model.activation));
  document.add_string("precision", kPrecisions.at(static_cast<std::size_t>(model.precision)));
  document.add_names("feature_names", model.feature_names);
  document.add_names("target_names", model.target_names);
  document.add_columns("source_columns", model.source_columns);
  document.add_numbers("feature_offsets", model.feature_scaling.offsets);
  document.add_numbers("feature_scales", model.feature_scaling.scales);
  document.add_numbers("target_offsets", model.target_scaling.offsets);
  document.add_numbers("target_scales", model.target_scaling.scales);
  document.add_numbers("parameters", flatten(model.layers));
  document.add_string("optimizer", name_of(state.optimizer));
  document.add_count("epochs", state.epochs);
  document.add_count("steps", state.steps);
  document.add_numbers("first_moments", state.first_moments);
  document.add_numbers("second_moments", state.second_moments);
  if (const ScalingStatistics& statistics = model.statistics; statistics != ScalingStatistics{}) {
    document.add_count("statistics_rows", statistics.rows);
    document.add_numbers("feature_statistics", flatten_statistics(statistics.features));
    document.add_numbers("target_statistics", flatten_statistics(statistics.targets));
  }
  return document.text();
}

NetworkModel deserialize_network(std::string_view text, std::string_view origin) {
  NetworkModel model;
  DocumentReader::read(text, origin, [&](const auto& document) { model = read_network(document); });
  return model;
}

void save_model(const NetworkModel& model, const std::filesystem::path& path) {
  save_file(path, serialize(model));
}

NetworkModel load_network(const std::filesystem::path& path) {
  return deserialize_network(read_document_file(path), path.string());
}

AnyModel read_any_model(const DocumentReader& document) {
  return document.word("kind") == kNetworkKind ? AnyModel(read_network(document))
                                               : AnyModel(read_linear_model(document));
}

AnyModel load_any_model(const std::filesystem::path& path) {
  AnyModel model;
  DocumentReader::read(read_document_file(path), path.string(),
                       [&](const auto& document) { model = read_any_model(document); });
  return model;
}

}  // namespace warpfit
