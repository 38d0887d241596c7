// What an algorithm may ask of a device. Arguments are checked before they get here.
// Results repeat bit for bit on one device, at any thread count.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/packed_index.hpp"
#include "base/views.hpp"
#include "base/workers.hpp"
#include "math/double_double.hpp"
#include "math/scaled_terms.hpp"
#include "math/scans.hpp"
#include "warpfit/device.hpp"
#include "warpfit/linear_model.hpp"

namespace warpfit {

/// A symmetric matrix in host memory, held as the lower triangle of a row-major square.
/// The values above the diagonal are unspecified.
struct LowerTriangle {
  double* values = nullptr;
  Index order = 0;
  Index stride = 0;

  double& operator()(Index row, Index column) const { return values[row * stride + column]; }
};

/// The float64 cross-products of the matrix of scaled_terms.hpp, with scales of one. So the last
/// row holds the weighted sums of the shifted columns, and the sum of the weights. An infinity, or
/// a NaN that is not dropped, makes its column's diagonal entry non-finite.
/// The memory is the backend's: the caller may overwrite it, and has it until the next
/// `compute_gram`.
struct ShiftedGram {
  std::span<const double> shift;  ///< `column_shift` of each column of [x y].
  LowerTriangle products;         ///< The order is `count_columns(data)`.
  WeightScan weights;  ///< `scan_weights(data)`, if the data is weighted and not `normalized`.
};

/// The most combinations that `residual_sums` takes.
inline constexpr Index kMaxCombinations = 8;

/// With `squares`, Z'r is unspecified.
enum class ResidualSums { all, squares };

class BatchedBackend;
class MixedPrecisionBackend;
class RowPasses;
class TrainingBackend;

class Backend {
 public:
  virtual ~Backend() = default;

  virtual Device device() const = 0;

  /// The host's threads.
  virtual Workers& workers() = 0;

  /// Memory on this device, aligned to 64 bytes. It may outlive the backend.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;

  /// Throws InvalidArgument, naming the view, unless this backend can read it where it claims
  /// to lie.
  virtual void check_memory(const InputView& view, const char* name) = 0;

  /// See Context::copy.
  virtual void copy(const InputView& from, const OutputView& to) = 0;

  virtual void synchronize() = 0;

  /// The float64 Gram matrix, from one read of the data.
  virtual ShiftedGram compute_gram(const Dataset& data) = 0;

  /// Solves A b = r by Cholesky for each of the right-hand sides, which lie one after another and
  /// are replaced by the solutions. A may be overwritten. False if a pivot was not positive; the
  /// caller checks that the solutions are finite.
  virtual bool solve_cholesky(const LowerTriangle& a, std::span<double> right_sides) = 0;

  /// Each column of [x y], over the rows that count. The rows of NaNs and infinities have a meaning
  /// only if all do.
  virtual std::vector<ColumnScan> scan_columns(const Dataset& data) = 0;

  virtual WeightScan scan_weights(const Dataset& data) = 0;

  /// The careful form of the moments: the cross-products of the matrix of scaled_terms.hpp to 106
  /// bits, packed (`packed_index`). The rows that count are finite, and subtracting a shift from
  /// its column is exact.
  virtual std::vector<DoubleDouble> compute_gram_double_double(const Dataset& data,
                                                               const TermScaling& scaling) = 0;

  /// With Z that matrix, and for each combination c of its columns, forms r = Z c in double-double.
  /// Returns Z'r and then r'r. Combinations and results lie one after another.
  virtual std::vector<DoubleDouble> residual_sums(const Dataset& data, const TermScaling& scaling,
                                                  std::span<const DoubleDouble> combinations,
                                                  ResidualSums wanted) = 0;

  /// Sums in float64, then rounds to the type of `out`.
  virtual void predict(const LinearModel& model, const InputView& x, const OutputView& out) = 0;

  /// For each target, the sum over the rows of ((y - prediction) * scale)^2, all in float64.
  /// With weights, each row's term is weighted, and one more value follows: the sum of the
  /// weights, which is NaN if one is negative.
  virtual std::vector<double> squared_errors(const LinearModel& model, const Dataset& data,
                                             std::span<const double> scale) = 0;

  virtual RowPasses& row_passes() = 0;
  virtual MixedPrecisionBackend& mixed_precision() = 0;
  virtual TrainingBackend& training() = 0;
  virtual BatchedBackend& many() = 0;
};

}  // namespace warpfit
