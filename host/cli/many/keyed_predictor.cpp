#include "many/keyed_predictor.hpp"

#include <algorithm>
#include <limits>

#include "many/unseen_levels.hpp"

namespace warpfit::table {
namespace {

// A model that the library saved may have only numbers.
std::vector<std::string> labels_of(const GroupedModel& model) {
  if (!model.key_labels.empty()) return model.key_labels;
  std::vector<std::string> labels(model.keys.size());
  std::ranges::transform(model.keys, labels.begin(), [](auto key) { return std::to_string(key); });
  return labels;
}

}  // namespace

KeyedPredictor::KeyedPredictor(const GroupedModel& model)
    : model_(model), known_(labels_of(model)) {
  if (model.key_name.empty()) {
    throw InvalidArgument("the grouped model does not name its key's column; set its key_name");
  }
}

void KeyedPredictor::predict(Context& context, const EncodedChunk<double>& chunk, RowRange range,
                             std::span<const std::string> labels, std::span<double> out) {
  for (const std::string& label : labels.subspan(key_indices_.size())) {
    const std::optional<std::size_t> index = known_.find(label);
    key_indices_.push_back(index ? static_cast<Index>(*index) : kMissingLabel);
  }
  const auto ids = std::span(chunk.keys[0]).subspan(range.first, range.count);
  std::vector<std::int64_t> keys(ids.size());
  std::ranges::transform(ids, keys.begin(), [this](Index id) {
    return knows(id) ? model_.keys[key_indices_[id]] : kMissingLabel;
  });
  const FlatArray<double> predictions =
      warpfit::predict(context, model_, chunk.x(range), Groups::from_labels(context, {keys}));
  std::copy_n(predictions.data(), predictions.size, out.begin());

  for (Index i = 0; i < range.count && !model_.unseen_levels.empty(); ++i) {
    for (Index target = 0; target < model_.targets && knows(ids[i]); ++target) {
      if (!lacks_level(ids[i], target, chunk.row(range.first + i))) continue;
      out[i * model_.targets + target] = std::numeric_limits<double>::quiet_NaN();
    }
  }
}

bool KeyedPredictor::lacks_level(Index id, Index target, std::span<const double> features) const {
  return has_unseen_level(model_, key_indices_[id], target, features);
}

}  // namespace warpfit::table
