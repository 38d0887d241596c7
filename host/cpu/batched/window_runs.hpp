// Windows in float64. Each lane takes a run of neighbours with one pivot. They share a core, which
// is summed once, like any fit; each window then costs one more row at either end:
//
//     [ c b a |      core      |       ]      heads are summed backwards, and kept
//     [   b a |      core      | d     ]      tails are summed forwards
//     [     a |      core      | d e   ]
#pragma once

#include <algorithm>
#include <array>

#include "base/divide_up.hpp"
#include "math/batched/passes.hpp"

namespace warpfit::cpu {

template <class Real>
class WindowRuns {
 public:
  using Fits = many::FastFits<Real>;

  /// A run's sums should stay in the cache.
  static Index max_windows(const many::Table& table) {
    return std::clamp(4096 / Fits::sum_count(table), 1, 32);
  }
  static Index memory_size(const many::Table& table) {
    return Fits::memory_size(table) + (1 + max_windows(table)) * kRuns * Fits::sum_count(table);
  }

  WindowRuns(const many::Job& job, double* memory)
      : job_(job),
        fits_(job, memory, memory + Fits::state_size(job.table)),
        sums_(Fits::sum_count(job.table)),
        tail_(reinterpret_cast<Real*>(memory + Fits::memory_size(job.table))),
        heads_(tail_ + sums_) {}

  /// Fits the windows that end at positions [position, end).
  void fit(Index position, Index end) {
    for (Index group = 0; position < end || count_ > 0;) {
      if (position == end || count_ == kRuns) {
        fit_runs();
        continue;
      }
      group = job_.group_from(group, position);
      const many::Fit first = job_.window_at(position, group);
      if (first.status == ManyStatus::ok) {
        position += add_run(first, std::min(end, job_.offsets[group + 1]));
      } else {
        many::conclude(job_, first, first.status, 0, true);
        ++position;
      }
    }
  }

 private:
  static constexpr int kRuns = Fits::kFits;

  // Returns its length. What is left of the pivot's windows is cut evenly.
  Index add_run(const many::Fit& first, Index end) {
    const many::Reach& rows = first.rows;
    const Index left = std::min(end, rows.pivot + job_.window) - first.item;
    const Index length = divide_up(left, divide_up(left, max_windows(job_.table)));
    const Index core_start = std::min(rows.first + length - 1, rows.pivot);
    cores_[count_] = {job_.reach(core_start, rows.pivot, rows.end, 1)};
    head_starts_[count_] = rows.first;
    lengths_[count_++] = length;
    return length;
  }

  void fit_runs() {
    const Index longest = *std::max_element(lengths_.begin(), lengths_.begin() + count_);
    fits_.sum(cores_.data());
    many::add_whole_chunks(job_, fits_, cores_.data(), count_);
    Real* total = reinterpret_cast<Real*>(fits_.sums(0));
    std::copy_n(total, sums_, tail_);

    std::array<Index, kRuns> positions;
    std::fill_n(head(longest - 1), sums_, Real{});
    for (Index k = longest - 2; k >= 0; --k) {
      for (int lane = 0; lane < kRuns; ++lane) {
        const Index position = head_starts_[lane] + k;
        positions[lane] = position < cores_[lane].rows.first ? position : many::kNowhere;
      }
      fits_.add_row(positions.data(), head(k + 1), head(k));
    }

    // A lane whose run has ended repeats its last window.
    std::array<many::Fit, kRuns> windows;
    for (Index k = 0; k < longest; ++k) {
      for (int lane = 0; lane < kRuns; ++lane) {
        positions[lane] = k < lengths_[lane] ? cores_[lane].rows.end - 1 + k : many::kNowhere;
        if (k >= lengths_[lane]) continue;
        windows[lane].item = positions[lane];
        windows[lane].slot = job_.row_at(positions[lane]);
      }
      if (k > 0) fits_.add_row(positions.data(), tail_, tail_);
      for (int e = 0; e < sums_; ++e) total[e] = tail_[e] + head(k)[e];
      fits_.solve(windows.data(), count_);
    }
    cores_ = {};
    lengths_ = {};
    count_ = 0;
  }

  Real* head(Index k) const { return heads_ + k * sums_; }

  const many::Job& job_;
  Fits fits_;
  int sums_;
  Real* tail_;
  Real* heads_;
  int count_ = 0;
  std::array<many::Fit, kRuns> cores_{};
  std::array<Index, kRuns> head_starts_{};
  std::array<Index, kRuns> lengths_{};
};

}  // namespace warpfit::cpu
