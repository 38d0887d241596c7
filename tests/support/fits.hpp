// What tests of least squares share.
#pragma once

#include "support/compare.hpp"
#include "support/test_matrix.hpp"
#include "warpfit/accumulator.hpp"

namespace warpfit::testing {

/// The intercepts, if the model has them, and then the coefficients.
inline std::vector<double> all_terms(const LinearModel& model) {
  std::vector<double> all = model.has_intercept ? model.intercepts : std::vector<double>();
  all.insert(all.end(), model.coefficients.begin(), model.coefficients.end());
  return all;
}

/// Whole numbers from 0 to 4, in no order.
template <class T>
TestMatrix<T> counting_weights(Index rows, Arrangement arrangement = {}) {
  TestMatrix<T> weights(rows, 1, arrangement);
  for (Index row = 0; row < rows; ++row)
    weights(row, 0) = static_cast<T>((row * row + row / 3 + 1) % 5);
  return weights;
}

/// Those rows, in that order.
template <class T>
TestMatrix<T> take_rows(const TestMatrix<T>& matrix, const std::vector<Index>& rows) {
  TestMatrix<T> taken(std::ssize(rows), matrix.cols());
  for (Index i = 0; i < taken.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) taken(i, j) = matrix(rows[i], j);
  }
  return taken;
}

/// Each row's number, as often as its weight says.
template <class T>
std::vector<Index> repeated_rows(const TestMatrix<T>& weights) {
  std::vector<Index> rows;
  for (Index row = 0; row < weights.rows(); ++row) {
    rows.insert(rows.end(), static_cast<std::size_t>(weights(row, 0)), row);
  }
  return rows;
}

/// Up to `count` rows of a dense row-major matrix.
template <class T>
MatrixView<T> some_rows(TestMatrix<T>& matrix, Index first, Index count) {
  return MatrixView<T>::row_major(matrix.storage().data() + first * matrix.cols(),
                                  std::min(count, matrix.rows() - first), matrix.cols());
}

template <class T>
Accumulator accumulate(Context& context, TestMatrix<T>& x, TestMatrix<T>& y, Index chunk_rows,
                       const AccumulatorOptions& options = {}) {
  Accumulator accumulator(options);
  for (Index first = 0; first < x.rows(); first += chunk_rows) {
    accumulator.add(context, some_rows(x, first, chunk_rows), some_rows(y, first, chunk_rows));
  }
  return accumulator;
}

/// The same rank, and numbers within `tolerance`.
inline ::testing::AssertionResult same_answer(const LeastSquaresFit& got,
                                              const LeastSquaresFit& want, double tolerance) {
  if (got.status != want.status || got.aliased != want.aliased || got.rank != want.rank) {
    return ::testing::AssertionFailure() << "the status, rank or aliased terms differ";
  }
  if (auto terms = all_close(all_terms(got.model), all_terms(want.model), tolerance); !terms) {
    return terms << " (coefficients)";
  }
  if (auto errors = all_close(got.rmse, want.rmse, tolerance); !errors) return errors << " (RMSE)";
  return all_close(got.r_squared, want.r_squared, tolerance) << " (R squared)";
}

}  // namespace warpfit::testing
