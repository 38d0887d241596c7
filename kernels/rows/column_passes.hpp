// Kernels that treat each column by itself.
#pragma once

#include "kernels/common/device_data.hpp"
#include "kernels/gram/term_tile.hpp"
#include "math/scaled_terms.hpp"
#include "math/scans.hpp"

namespace warpfit::cuda {

/// Writes each column's `column_shift` to both arrays.
cudaError_t pick_shifts(const LaunchContext& queue, const DeviceData& data, double* shift,
                        double* copy);

/// Updates `scans` with the data, whose rows count from `first_row`.
cudaError_t scan_columns(const LaunchContext& queue, const DeviceData& data, Index first_row,
                         RowMask dropped, ColumnScan* scans);

/// Sets the mark of each row that holds a NaN.
cudaError_t mark_missing_rows(const LaunchContext& queue, const DeviceData& data, RowMask marks);

/// How many partial scans `scan_weights` keeps.
Index weight_scan_count(const LaunchContext& queue);

/// Updates `scans` with the weights, whose rows count from `first_row`. Unless `sqrt_weights` is
/// null, writes there the square root of each weight, or zero for an unused row.
cudaError_t scan_weights(const LaunchContext& queue, const DeviceData& data, Index first_row,
                         RowMask dropped, WeightScan* scans, double* sqrt_weights);

struct DeviceTerms {
  const ScaledTerm* list = nullptr;  ///< `scaled_terms`, in device memory.
  double weight_scale = 1;
  /// Null, or each column's shift, in place of the list's: the host then need not wait for them.
  const double* shifts = nullptr;
};

/// Writes the data's rows of the matrix of scaled_terms.hpp. Value is double or DoubleDouble.
template <class Value>
cudaError_t stage_terms(const LaunchContext& queue, const DeviceData& data,
                        const DeviceTerms& terms, RowMask dropped, const TermTile<Value>& tile);

}  // namespace warpfit::cuda
