// The operations of the mixed-precision Newton solver: a low-precision Gram matrix, its Cholesky
// factor, and a float64 gradient. Datasets have no degrees and drop no rows.
#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"
#include "math/column_scaling.hpp"
#include "math/residual_totals.hpp"

namespace warpfit {

/// Defines Z = sqrt(w * weight_scale) [x 1 y], with the columns of x and y shifted and scaled.
struct DatasetScaling {
  std::vector<SampledScaling> columns;  ///< One for each column of [x y].
  double weight_scale = 1;              ///< A power of two.
};

/// Z'Z from rounded values of Z.
struct ApproximateGram {
  /// The order is `data.columns() + 1`. An overflow, a NaN or a negative weight makes a diagonal
  /// entry non-finite. The caller may overwrite the memory, until the next Gram matrix.
  LowerTriangle products;
  double unit_roundoff = 0;    ///< The relative rounding error of a value of Z.
  double min_mean_square = 0;  ///< Below this mean square, a column loses digits to underflow.
};

/// The residual r = (y[target] - its shift) - intercept - (x - its shifts) * coefficients.
struct ResidualModel {
  Index target = 0;
  std::span<const double> shifts;        ///< One for each column of [x y].
  std::span<const double> coefficients;  ///< One for each column of x.
  double intercept = 0;
};

struct Gradient {
  std::vector<double> products;  ///< (x - its shifts)' W r.
  ResidualTotals totals;
};

class MixedPrecisionBackend {
 public:
  virtual ~MixedPrecisionBackend() = default;

  /// Whether an approximate Gram matrix and the usual number of gradient passes should take less
  /// time than the float64 Gram matrix. It does not depend on the thread count.
  virtual bool is_faster_than_float64(const Dataset& data) const = 0;

  /// Applies `estimate_column_scaling` to each column of [x y], and scales the weights to a mean
  /// near one.
  virtual DatasetScaling estimate_scaling(const Dataset& data, bool centre) = 0;

  /// In float16 with float32 sums on a GPU, and in float32 on the CPU.
  virtual ApproximateGram compute_approximate_gram(const Dataset& data,
                                                   const DatasetScaling& scaling) = 0;

  /// As Backend::solve_cholesky, but keeps the factor, for which it may use the memory of `a`.
  virtual bool factor_and_solve(const LowerTriangle& a, std::span<double> right_sides) = 0;

  /// Solves with the last factor, for no more right-hand sides than `factor_and_solve` had.
  virtual void solve_factored(std::span<double> right_sides) = 0;

  /// In float64, from one read of the data.
  virtual Gradient compute_gradient(const Dataset& data, const ResidualModel& model) = 0;

  /// Frees the device memory that the calls above keep. Returns false if they had none.
  virtual bool release_workspace() = 0;
};

/// MixedPrecisionBackend::estimate_scaling for data in host memory.
inline DatasetScaling estimate_host_scaling(const Dataset& data, bool centre) {
  DatasetScaling scaling{std::vector<SampledScaling>(data.columns())};
  with_scalar(data.x.type, [&]<class T>(T) {
    const T* weights = data.weighted() ? column_start<const T>(data.weights, 0) : nullptr;
    const auto read_weight = [weights, step = row_step(data.weights)](Index row) -> double {
      return weights == nullptr ? 1 : weights[row * step];
    };
    for (Index j = 0; j < data.columns(); ++j) {
      const auto read_value = [column = data.column_start<T>(j), step = data.row_step(j)](
                                  Index row) -> double { return column[row * step]; };
      scaling.columns[j] = estimate_column_scaling<T>(data.rows(), centre, read_value, read_weight);
    }
    scaling.weight_scale = estimate_weight_scale(data.rows(), read_weight);
  });
  return scaling;
}

}  // namespace warpfit
