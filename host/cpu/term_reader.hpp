#pragma once

#include <vector>

#include "cpu/row_weights.hpp"
#include "math/scaled_terms.hpp"

namespace warpfit::cpu {

/// Float64 or double-double.
enum class Precision { rough, exact };

/// Brings regions of the matrix of scaled_terms.hpp into column-major panels.
class TermReader {
 public:
  /// `shape` is the largest panel. Rows of zeros round each panel's rows up to `row_multiple`,
  /// which is whole vectors.
  TermReader(const Kernels& kernels, const Dataset& data, const TermScaling& scaling,
             const Panel& shape, Index row_multiple, Precision precision);
  TermReader(const TermReader&) = delete;

  const Panel& shape() const { return reader_.shape(); }
  /// The values that `weigh` needs at `roots`, and that `read` needs at `memory`.
  Index root_values() const { return weights_.memory_values() + shape().stride; }
  Index panel_values() const { return shape().size() * (two_words_ ? 2 : 1); }

  /// Takes the roots of some rows' weights, for any number of reads of those rows.
  void weigh(Range rows, double* roots) const;

  /// Meanwhile it requests the lines `ahead`.
  DoubleDoublePanel read(const Region& region, const double* roots, double* memory,
                         Lines ahead = {}) const;

  /// The panel that reads have left at `memory`.
  DoubleDoublePanel panel_at(double* memory, Index rows, Index columns) const {
    return {{memory, rows, columns, 1, shape().stride},
            two_words_ ? memory + shape().size() : nullptr};
  }

  /// The values that `lines_of` needs at `memory`.
  Index line_values() const {
    return Lookahead::memory_values(Panel::shaped(shape().rows, shape().columns + 1));
  }
  /// The cache lines of a region, or as many as a panel's would be.
  Lines lines_of(const Region& region, double* memory) const;

 private:
  Region source_of(const Region& region) const;

  const Kernels& kernels_;
  std::vector<ScaledTerm> terms_;
  std::vector<double> no_shift_;
  Reader reader_;
  RowWeights weights_;
  Dataset data_;
  double weight_scale_;
  bool copies_only_;
  bool two_words_;
};

}  // namespace warpfit::cpu
