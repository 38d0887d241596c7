#include "design/split.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

Index held_out(Index rows, double share, const char* flag) {
  const Index count = std::llround(share * static_cast<double>(rows));
  if (share > 0 && count == 0) {
    throw InvalidArgument(
        fmt::format("{} {} of {} is an empty part", flag, share, count_of(rows, "row")));
  }
  return count;
}

// Takes out of a set of samples the levels that no training row has.
template <Scalar T>
class UntrainedLevels {
 public:
  UntrainedLevels(EncodedChunk<T>& samples, Index train)
      : samples_(samples),
        train_(train),
        kept_rows_(samples.rows(), true),
        kept_values_(samples.width(), true) {}

  // For the text column whose features start at `first`.
  void mark(SourceColumn& column, Index first, Warnings& warnings) {
    const Index first_level = column.first_encoded_level();
    const Index level_count = std::ssize(column.levels);
    const auto level_of = [&](Index row) {
      return decode_level<T>(column, samples_.row(row).subspan(first));
    };
    std::vector<bool> trained(column.levels.size());
    for (Index row = 0; row < train_; ++row) trained[level_of(row)] = true;

    std::vector<std::string> known;
    std::vector<std::string> unknown;
    for (Index level = 0; level < level_count; ++level) {
      // The first level that is left becomes the reference level, if the column has one.
      if (level >= first_level) {
        kept_values_[first + level - first_level] =
            trained[level] && std::ssize(known) >= first_level;
      }
      (trained[level] ? known : unknown).push_back(column.levels[level]);
    }
    if (unknown.empty()) return;
    Index lost = 0;
    for (Index row = train_; row < samples_.rows(); ++row) {
      if (trained[level_of(row)]) continue;
      kept_rows_[row] = false;
      ++lost;
    }
    warnings.add(
        fmt::format("column {}: no training row has {}; left out {} that cannot be predicted",
                    quote(column.name), quote_list(unknown), count_of(lost, "held-out row")));
    column.levels = known;
  }

  // Removes what was marked, and returns where the parts then lie.
  Split remove(const Split& split) {
    if (std::ranges::count(kept_rows_, false) == 0) return split;
    const Index validation = count_kept(split.validation, "validation");
    const Index test = count_kept(split.test, "test");
    Index rows = train_;
    for (Index row = train_; row < samples_.rows(); ++row) {
      if (kept_rows_[row]) samples_.swap_rows(rows++, row);
    }
    std::size_t size = 0;
    for (Index i = 0; i < rows * samples_.width(); ++i) {
      if (kept_values_[i % samples_.width()]) samples_.values[size++] = samples_.values[i];
    }
    samples_.features -= std::ranges::count(kept_values_, false);
    samples_.truncate(rows);
    if (samples_.features == 0) throw InvalidArgument("the training rows give no feature");
    return {split.train, {train_, validation}, {train_ + validation, test}};
  }

 private:
  Index count_kept(RowRange part, std::string_view name) const {
    const auto first = kept_rows_.begin() + part.first;
    const Index kept = std::count(first, first + part.count, true);
    if (kept == 0 && part.count > 0) {
      throw InvalidArgument(fmt::format(
          "the {} part is empty: each of its rows has a level that no training row has", name));
    }
    return kept;
  }

  EncodedChunk<T>& samples_;
  Index train_;
  std::vector<bool> kept_rows_;
  std::vector<bool> kept_values_;  // Of one row.
};

}  // namespace

template <Scalar T>
Split split_samples(EncodedChunk<T>& samples, std::vector<SourceColumn>& columns,
                    const SplitOptions& options, Warnings& warnings) {
  const Index rows = samples.rows();
  const Index test = held_out(rows, options.test, "--test-split");
  const Index validation = held_out(rows, options.validation, "--validation-split");
  const Index train = rows - validation - test;
  if (train <= 0) {
    throw InvalidArgument(fmt::format("the split holds out {} of {}, so the training part is empty",
                                      validation + test, count_of(rows, "row")));
  }
  const Split split{{0, train}, {train, validation}, {train + validation, test}};
  if (train == rows) return split;
  if (options.random) {
    // Fisher and Yates, from the end. The standard fixes this engine's output, but not that of
    // its distributions. The remainder's bias is under rows / 2^64.
    std::mt19937_64 engine(options.seed);
    for (Index row = rows - 1; row >= train; --row) {
      samples.swap_rows(row, static_cast<Index>(engine() % static_cast<std::uint64_t>(row + 1)));
    }
  }

  UntrainedLevels<T> untrained(samples, train);
  Index first = 0;
  for (SourceColumn& column : columns) {
    const Index terms = column.feature_count();
    if (column.kind == SourceColumn::Kind::text) untrained.mark(column, first, warnings);
    first += terms;
  }
  return untrained.remove(split);
}

template Split split_samples(EncodedChunk<float>&, std::vector<SourceColumn>&, const SplitOptions&,
                             Warnings&);
template Split split_samples(EncodedChunk<double>&, std::vector<SourceColumn>&, const SplitOptions&,
                             Warnings&);

}  // namespace warpfit::table
