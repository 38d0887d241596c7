#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "design/choose_columns.hpp"
#include "design/encoded_chunk.hpp"
#include "design/string_dictionary.hpp"

namespace warpfit::table {

/// Turns rows of `ChosenColumns::cells` into samples: levels into zeros and ones, and keys into
/// ids.
class RowEncoder {
 public:
  /// The arguments must outlive it. See `ColumnSelection::keep_incomplete`.
  RowEncoder(const TableFile& table, const ChosenColumns& chosen, bool keep_incomplete);

  Index features() const { return features_; }
  const StringDictionary& keys(std::size_t key) const { return keys_.at(key); }

  /// Whether a row's cells are its features and targets as they stand.
  bool is_identity() const {
    return text_places_.empty() && keys_.empty() && !chosen_.weights && !chosen_.time;
  }
  /// Whether a row is used, or else dropped for a missing value.
  bool keeps(std::span<const double> cells) const;
  /// Appends a row of the batch that is kept. Throws InvalidArgument for a level that is not known,
  /// or a negative weight.
  template <Scalar T>
  void append(const RowBatch& batch, std::span<const double> cells, Index line,
              EncodedChunk<T>& samples);

 private:
  template <Scalar T>
  void append_levels(const RowBatch& batch, std::span<const double> cells, Index line,
                     std::size_t place, std::vector<T>& values) const;
  [[noreturn]] void throw_level_error(std::size_t place, std::string_view word, Index line) const;

  const TableFile& table_;
  const ChosenColumns& chosen_;
  Index features_ = 0;
  std::size_t modelled_;  // The cells of features and targets.
  bool keep_incomplete_;
  std::vector<std::size_t> text_places_;
  std::vector<StringDictionary> levels_;  // One a feature column.
  std::vector<StringDictionary> keys_;
};

}  // namespace warpfit::table
