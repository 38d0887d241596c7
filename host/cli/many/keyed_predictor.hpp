#pragma once

#include <span>
#include <string>
#include <vector>

#include "design/encoded_chunk.hpp"
#include "design/string_dictionary.hpp"
#include "warpfit/grouped_model.hpp"

namespace warpfit::table {

/// Applies a grouped model to a table, whose keys are numbered as they appear in it.
class KeyedPredictor {
 public:
  /// The model must outlive it. Throws InvalidArgument unless that names its key's column.
  explicit KeyedPredictor(const GroupedModel& model);

  /// Predicts `range` of `chunk` into `out`, row by row. The chunk's key ids index `labels`, which
  /// may have grown since the last call. A level that a row's group lacked gives NaN.
  void predict(Context& context, const EncodedChunk<double>& chunk, RowRange range,
               std::span<const std::string> labels, std::span<double> out);

  /// Whether the model has a fit for an id that `predict` has met.
  bool knows(Index id) const { return id != kMissingLabel && key_indices_[id] != kMissingLabel; }
  /// Whether the fit of such an `id` lacked a level of the complete row `features`.
  bool lacks_level(Index id, Index target, std::span<const double> features) const;

 private:
  const GroupedModel& model_;
  StringDictionary known_;
  std::vector<Index> key_indices_;  // For each id, its index in the model's keys or kMissingLabel.
};

}  // namespace warpfit::table
