#include "many/unseen_levels.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit::table {
namespace {

Index count_levels(const GroupedModel& model) {
  Index count = 0;
  for (const SourceColumn& column : model.source_columns) count += std::ssize(column.levels);
  return count;
}

// Calls `visit` with the flat index in keys x targets x levels of each level of a complete row.
template <Scalar T>
void for_each_level(const GroupedModel& model, Index key_index, Index target,
                    std::span<const T> features, const auto& visit) {
  Index offset = (key_index * model.targets + target) * count_levels(model);
  for (const SourceColumn& column : model.source_columns) {
    if (!column.levels.empty()) visit(offset + decode_level(column, features));
    offset += std::ssize(column.levels);
    features = features.subspan(column.feature_count());
  }
}

}  // namespace

template <Scalar T>
std::vector<Index> find_unseen_levels(const GroupedModel& model, const EncodedChunk<T>& samples) {
  std::vector<bool> seen(std::ssize(model.keys) * model.targets * count_levels(model));
  const auto is_nan = [](T value) { return std::isnan(value); };
  for (Index row = 0; row < samples.rows() && !seen.empty(); ++row) {
    const std::span<const T> values = samples.row(row);
    const std::span<const T> features = values.first(samples.features);
    const auto key = std::ranges::lower_bound(model.keys, samples.keys[0][row]);
    if (key == model.keys.end() || *key != samples.keys[0][row] ||
        std::ranges::any_of(features, is_nan) ||
        !(samples.weights.empty() || samples.weights[row] > 0)) {
      continue;
    }
    for (Index target = 0; target < model.targets; ++target) {
      if (is_nan(values[samples.features + target])) continue;
      for_each_level(model, key - model.keys.begin(), target, features,
                     [&seen](Index index) { seen[index] = true; });
    }
  }
  std::vector<Index> unseen;
  for (Index index = 0; index < std::ssize(seen); ++index) {
    if (!seen[index]) unseen.push_back(index);
  }
  return unseen;
}

bool has_unseen_level(const GroupedModel& model, Index key_index, Index target,
                      std::span<const double> features) {
  bool is_unseen = false;
  for_each_level(model, key_index, target, features, [&](Index index) {
    is_unseen = is_unseen || std::ranges::binary_search(model.unseen_levels, index);
  });
  return is_unseen;
}

template std::vector<Index> find_unseen_levels(const GroupedModel&, const EncodedChunk<float>&);
template std::vector<Index> find_unseen_levels(const GroupedModel&, const EncodedChunk<double>&);

}  // namespace warpfit::table
