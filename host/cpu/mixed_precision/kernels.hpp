// The vector code of the mixed-precision solver, compiled once for each instruction set.
#pragma once

#include "cpu/kernels.hpp"

namespace warpfit::cpu {

/// A float32 copy of a region, in strips of `MixedPrecisionKernels::strip_width` columns. Each
/// strip is row-major.
struct Float32Panel {
  float* values = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index stride = 0;  ///< Values from one strip to the next.

  float* strip(Index index) const { return values + index * stride; }
};

/// The most rows of a Float32Panel.
inline constexpr Index kFloat32PanelRows = 128;

/// Shifts and scales for the columns of a region, in the scalar type of its view.
struct PackScaling {
  const void* shifts;
  const void* scales;
  const float* root_weights;  ///< One for each row of the region.
};

struct MixedPrecisionKernels {
  Index strip_width;  ///< Float32 values in a vector.

  /// Writes (x - shift) * scale * root_weight for a region of whole strips to the panel's first
  /// strips.
  void (*pack)(const InputView& x, const Region& region, const PackScaling& scaling,
               const Float32Panel& panel);

  /// sums += left' right, for row-major `sums`. If the two are one panel, it skips the strips above
  /// the diagonal. It prefetches `prefetch_lines` meanwhile.
  void (*add_products)(const Float32Panel& left, const Float32Panel& right, float* sums,
                       Index sums_stride, Lines prefetch_lines);

  /// predictions += (x - shifts) * coefficients, in float64, for those rows of x.
  void (*add_predictions)(const InputView& x, Range rows, const double* shifts,
                          const double* coefficients, double* predictions, Lines prefetch_lines);

  /// gradient += (x - shifts)' residuals, in float64, for those rows of x.
  void (*add_gradient)(const InputView& x, Range rows, const double* shifts,
                       const double* residuals, double* gradient, Lines prefetch_lines);
};

/// The kernels for the instruction set of `kernels`.
const MixedPrecisionKernels& get_mixed_precision_kernels(const Kernels& kernels);

}  // namespace warpfit::cpu
