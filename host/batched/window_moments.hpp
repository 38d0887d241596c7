#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "math/batched/job.hpp"
#include "warpfit/accumulator.hpp"

namespace warpfit::many {

/// The moments of successive windows, at a cost that does not grow with their length. They are
/// running merges of the chunks on each side of the pivot, plus the loose rows; see job.hpp.
class WindowMoments {
 public:
  /// Adds the loose rows of a Reach to an accumulator.
  using AddRows = std::function<void(Accumulator&, const Reach&)>;

  WindowMoments(AccumulatorOptions options, Index chunk_rows, AddRows add_rows)
      : empty_(std::move(options)), chunk_rows_(chunk_rows), add_rows_(std::move(add_rows)) {}

  /// Windows must come in ascending order, with gaps of whole chunks from their pivot.
  Accumulator compute(const Reach& window) {
    if (heads_.empty() || window.pivot != pivot_) {
      pivot_ = tail_end_ = window.pivot;
      heads_.assign(1, empty_);
      tail_ = empty_;
    }
    const Index head_chunk_count = (pivot_ - window.gap) / chunk_rows_;
    while (std::ssize(heads_) <= head_chunk_count) {
      const Index first = pivot_ - std::ssize(heads_) * chunk_rows_;
      Accumulator longer = heads_.back();
      add_rows_(longer, {first, first + chunk_rows_});
      heads_.push_back(std::move(longer));
    }
    for (; tail_end_ < window.gap_end; tail_end_ += chunk_rows_) {
      add_rows_(tail_, {tail_end_, tail_end_ + chunk_rows_});
    }
    Accumulator total = heads_[head_chunk_count];
    total.merge(tail_);
    if (window.loose_rows() > 0) add_rows_(total, window);
    return total;
  }

 private:
  Accumulator empty_;
  Index chunk_rows_;
  AddRows add_rows_;
  Index pivot_ = 0;
  std::vector<Accumulator> heads_;  // Element i has the i chunks before the pivot.
  Accumulator tail_;                // From the pivot to `tail_end_`.
  Index tail_end_ = 0;
};

}  // namespace warpfit::many
