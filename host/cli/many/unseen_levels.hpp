// The levels that a group's fit had no row of, and so cannot predict.
#pragma once

#include <span>
#include <vector>

#include "design/encoded_chunk.hpp"
#include "warpfit/grouped_model.hpp"

namespace warpfit::table {

/// Computes `GroupedModel::unseen_levels` from the `samples` that `model` was fitted to, whose key
/// ids are the model's keys.
template <Scalar T>
std::vector<Index> find_unseen_levels(const GroupedModel& model, const EncodedChunk<T>& samples);

/// Whether the fit of `model.keys[key_index]` and `target` lacked a level that the complete row
/// `features` has.
bool has_unseen_level(const GroupedModel& model, Index key_index, Index target,
                      std::span<const double> features);

}  // namespace warpfit::table
