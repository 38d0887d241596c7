#pragma once

#include <span>

#include "cpu/kernels.hpp"

namespace warpfit::cpu {

/// Brings regions of [x y 1] into panels. The column of ones is there for those that ask for it.
class Reader {
 public:
  /// The widest region that can be read without a shift.
  static constexpr Index kMaxUnshiftedColumns = 64;

  /// `shape` is the largest panel. Rows of zeros round each panel's rows up to `row_multiple`.
  /// `shift` is empty, or has a value to subtract from each column of [x y].
  Reader(const Kernels& kernels, const Dataset& data, const Panel& shape, Index row_multiple,
         std::span<const double> shift = {})
      : kernels_(kernels), data_(data), shape_(shape), row_multiple_(row_multiple), shift_(shift) {}

  /// For a pass whose arithmetic is light: column-major panels that fit the first-level cache and
  /// take long runs of x.
  static Reader for_streaming(const Kernels& kernels, const Dataset& data, Index row_multiple);

  const Panel& shape() const { return shape_; }

  /// The region in a panel at `memory`, which has room for `shape()`.
  Panel read(const Region& region, double* memory) const;

  /// Adds the region's cache lines to `ahead`.
  void announce(const Region& region, Lookahead& ahead) const;

  /// Calls body(region) for panel-sized regions that cover `whole`, row by row.
  template <class Body>
  void for_each_region(const Region& whole, Body body) const {
    for (Index row = whole.rows.first; row < whole.rows.end(); row += shape_.rows) {
      for (Index j = whole.columns.first; j < whole.columns.end(); j += shape_.columns) {
        body(Region{whole.rows.take(row, shape_.rows), whole.columns.take(j, shape_.columns)});
      }
    }
  }

 private:
  /// Calls body(view, its part of the region, where that starts in [x y]) for x and for y.
  template <class Body>
  void for_each_part(const Region& region, Body body) const;

  const Kernels& kernels_;
  Dataset data_;
  Panel shape_;
  Index row_multiple_;
  std::span<const double> shift_;
};

}  // namespace warpfit::cpu
