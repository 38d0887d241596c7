// The steps of a pass, for FastFits or DoubleDoubleFits. Each takes Fits::kFits chunks or fits, of
// which the first `count` are real and the rest have no rows.
#pragma once

#include "math/batched/double_double_fits.hpp"
#include "math/batched/fast_fits.hpp"

namespace warpfit::many {

template <class Fits>
WARPFIT_HOST_DEVICE inline typename Fits::Sum* node_of(const Job& job, Index chunk) {
  return reinterpret_cast<typename Fits::Sum*>(job.nodes) + chunk * Fits::sum_count(job.table);
}

/// Completes sums that have only their loose rows.
template <class Fits>
WARPFIT_HOST_DEVICE inline void add_whole_chunks(const Job& job, Fits& summed, const Fit* fits,
                                                 int count) {
  for (int lane = 0; lane < count; ++lane) {
    for_each_node(job, fits[lane].rows,
                  [&](Index chunk) { summed.add_node(lane, node_of<Fits>(job, chunk)); });
  }
}

/// Ends a step whose loose rows are summed.
template <class Fits>
WARPFIT_HOST_DEVICE inline void finish_step(const Job& job, Step step, Fits& summed,
                                            const Fit* fits, int count) {
  if (step == Step::items) {
    add_whole_chunks(job, summed, fits, count);
    return summed.solve(fits, count);
  }
  for (int lane = 0; lane < count; ++lane) {
    summed.store_node(lane, node_of<Fits>(job, fits[lane].item));
  }
}

/// `memory` is Fits::memory_size doubles that no other thread is using.
template <class Fits>
WARPFIT_HOST_DEVICE inline void take_step(const Job& job, Step step, const Fit* fits, int count,
                                          double* memory) {
  Fits summed(job, memory, memory + Fits::state_size(job.table));
  summed.sum(fits);
  finish_step(job, step, summed, fits, count);
}

}  // namespace warpfit::many
