#include "design/row_encoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "table/text.hpp"
#include "warpfit/error.hpp"
#include "warpfit/groups.hpp"

namespace warpfit::table {

RowEncoder::RowEncoder(const TableFile& table, const ChosenColumns& chosen, bool keep_incomplete)
    : table_(table),
      chosen_(chosen),
      modelled_(chosen.features.size() + chosen.targets.size()),
      keep_incomplete_(keep_incomplete),
      keys_(chosen.keys.size()) {
  for (const FeatureColumn& feature : chosen.features) {
    if (feature.cells.type == CellType::word) text_places_.push_back(levels_.size());
    levels_.emplace_back(feature.source.levels);
    features_ += feature.source.feature_count();
  }
}

bool RowEncoder::keeps(std::span<const double> cells) const {
  return keep_incomplete_ || !has_missing_value(cells);
}

template <Scalar T>
void RowEncoder::append(const RowBatch& batch, std::span<const double> cells, Index line,
                        EncodedChunk<T>& samples) {
  std::vector<T>& values = samples.values;
  const double* next = cells.data();
  for (const std::size_t place : text_places_) {
    values.insert(values.end(), next, cells.data() + place);
    append_levels(batch, cells, line, place, values);
    next = cells.data() + place + 1;
  }
  values.insert(values.end(), next, cells.data() + modelled_);
  next = cells.data() + modelled_;

  if (chosen_.weights) {
    if (*next < 0) {
      throw InvalidArgument(fmt::format("{}: the weight {} is negative",
                                        table_.locate(line, chosen_.weights->column), *next));
    }
    samples.weights.push_back(static_cast<T>(*next++));
  }
  if (chosen_.time) samples.times.push_back(*next++);
  for (std::size_t key = 0; key < keys_.size(); ++key, ++next) {
    samples.keys[key].push_back(
        std::isnan(*next) ? kMissingLabel
                          : static_cast<Index>(keys_[key].add(batch.word(*next), table_, line,
                                                              chosen_.keys[key].column)));
  }
  samples.lines.push_back(line);
}

template <Scalar T>
void RowEncoder::append_levels(const RowBatch& batch, std::span<const double> cells, Index line,
                               std::size_t place, std::vector<T>& values) const {
  const SourceColumn& source = chosen_.features[place].source;
  const auto terms = static_cast<std::size_t>(source.feature_count());
  const auto first_level = static_cast<std::size_t>(source.first_encoded_level());
  if (!std::isnan(cells[place])) {
    const std::string_view word = batch.word(cells[place]);
    if (const std::optional<std::size_t> level = levels_[place].find(word)) {
      values.resize(values.size() + terms);
      if (*level >= first_level) values[values.size() - terms + *level - first_level] = 1;
      return;
    }
    // An incomplete row is of no use, whatever its level.
    if (!has_missing_value(cells)) throw_level_error(place, word, line);
  }
  values.insert(values.end(), terms, std::numeric_limits<T>::quiet_NaN());
}

void RowEncoder::throw_level_error(std::size_t place, std::string_view word, Index line) const {
  const FeatureColumn& feature = chosen_.features[place];
  throw InvalidArgument(fmt::format("{}: the model has not seen the level {}. It knows {}",
                                    table_.locate(line, feature.cells.column), quote(word),
                                    quote_list(feature.source.levels)));
}

template void RowEncoder::append(const RowBatch&, std::span<const double>, Index,
                                 EncodedChunk<float>&);
template void RowEncoder::append(const RowBatch&, std::span<const double>, Index,
                                 EncodedChunk<double>&);

}  // namespace warpfit::table
