#include "linalg/row_sums.hpp"

#include "base/target_clones.hpp"

namespace warpfit {
namespace {

// GCC exports a cloned function whatever its visibility, unless it is local like these.

WARPFIT_TARGET_CLONES void subtract_row(std::span<double> to, const double* from, double factor) {
  for (std::size_t i = 0; i < to.size(); ++i) to[i] -= factor * from[i];
}

WARPFIT_TARGET_CLONES void add_row(std::span<DoubleDouble> runs,
                                   const DoubleDouble* __restrict from, DoubleDouble factor) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    DoubleDouble run{runs[i].high, runs[i].low};
    add_product(run, DoubleDouble{from[i].high, from[i].low}, factor);
    runs[i].high = run.high;
    runs[i].low = run.low;
  }
}

}  // namespace

void subtract_multiple(std::span<double> to, const double* from, double factor) {
  subtract_row(to, from, factor);
}

void axpy_double_double(std::span<DoubleDouble> runs, const DoubleDouble* from,
                        DoubleDouble factor) {
  add_row(runs, from, factor);
}

}  // namespace warpfit
