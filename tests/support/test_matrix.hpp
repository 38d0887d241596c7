// Host matrices in awkward arrangements, with NaN wherever the view does not reach.
#pragma once

#include <limits>
#include <ostream>
#include <random>
#include <span>
#include <vector>

#include "warpfit/view.hpp"

namespace warpfit::testing {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Arrangement {
  Layout layout = Layout::row_major;
  Index padding = 0;  ///< Unused values after each row or column.
  Index offset = 0;   ///< Unused values before the first, which misalign the pointer.
};

inline std::ostream& operator<<(std::ostream& out, const Arrangement& arrangement) {
  const char* names[] = {"row_major", "column_major", "column_pointers"};
  return out << names[static_cast<int>(arrangement.layout)] << "_padding" << arrangement.padding
             << "_offset" << arrangement.offset;
}

/// Each layout, dense and aligned or padded and misaligned.
inline constexpr Arrangement kArrangements[] = {{Layout::row_major},
                                                {Layout::column_major},
                                                {Layout::row_major, 3, 1},
                                                {Layout::column_major, 5, 1},
                                                {Layout::column_pointers, 2, 3}};

template <class T>
class TestMatrix {
 public:
  /// All NaN.
  TestMatrix(Index rows, Index cols, Arrangement arrangement = {})
      : rows_(rows),
        cols_(cols),
        arrangement_(arrangement),
        stride_((by_rows() ? cols : rows) + arrangement.padding),
        storage_(arrangement.offset + stride_ * (by_rows() ? rows : cols), static_cast<T>(kNaN)) {}

  /// From a list of rows.
  TestMatrix(std::initializer_list<std::initializer_list<T>> rows)
      : TestMatrix(std::ssize(rows), std::ssize(*rows.begin())) {
    auto next = storage_.begin();
    for (const auto& row : rows) next = std::copy(row.begin(), row.end(), next);
  }

  /// Normal values, with a different mean and spread in each column. The same seed gives the same
  /// values in every arrangement.
  static TestMatrix random(Index rows, Index cols, Arrangement arrangement = {},
                           unsigned seed = 1) {
    TestMatrix matrix(rows, cols, arrangement);
    std::mt19937_64 engine(seed);
    std::normal_distribution<double> normal;
    for (Index col = 0; col < cols; ++col) {
      const double mean = 3 * normal(engine);
      const double spread = 0.5 + static_cast<double>(col % 4);
      for (Index row = 0; row < rows; ++row) {
        matrix(row, col) = static_cast<T>(mean + spread * normal(engine));
      }
    }
    return matrix;
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  T& operator()(Index row, Index col) { return storage_[position(row, col)]; }
  T operator()(Index row, Index col) const { return storage_[position(row, col)]; }

  /// Every value, the padding included.
  std::span<T> storage() { return storage_; }

  /// The values, row by row.
  std::vector<double> values() const {
    std::vector<double> all;
    for (Index row = 0; row < rows_; ++row) {
      for (Index col = 0; col < cols_; ++col) all.push_back((*this)(row, col));
    }
    return all;
  }

  MatrixView<T> view() { return view_at(storage_.data(), Memory::host); }

  /// The same arrangement over a copy of `storage()`. A column-pointer view lasts until the next
  /// call.
  MatrixView<T> view_at(T* storage, Memory memory) {
    T* first = storage + arrangement_.offset;
    if (by_rows()) return MatrixView<T>::row_major(first, rows_, cols_, stride_, memory);
    if (arrangement_.layout == Layout::column_major) {
      return MatrixView<T>::column_major(first, rows_, cols_, stride_, memory);
    }
    pointers_.resize(cols_);
    for (Index col = 0; col < cols_; ++col) pointers_[col] = storage + position(0, col);
    return MatrixView<T>::columns(pointers_, rows_, memory);
  }

 private:
  bool by_rows() const { return arrangement_.layout == Layout::row_major; }

  // Column pointers run backwards, so that code which assumes a stride fails.
  Index position(Index row, Index col) const {
    if (by_rows()) return arrangement_.offset + row * stride_ + col;
    const Index slot = arrangement_.layout == Layout::column_major ? col : cols_ - 1 - col;
    return arrangement_.offset + slot * stride_ + row;
  }

  Index rows_;
  Index cols_;
  Arrangement arrangement_;
  Index stride_;
  std::vector<T> storage_;
  std::vector<T*> pointers_;
};

/// Targets that are linear in x, with an intercept and normal noise.
template <class T>
TestMatrix<T> noisy_targets(const TestMatrix<T>& x, Index targets, Arrangement arrangement = {},
                            double noise = 1) {
  TestMatrix<T> y(x.rows(), targets, arrangement);
  std::mt19937_64 engine(99);
  std::normal_distribution<double> normal;
  std::vector<double> weights(x.cols());
  for (Index target = 0; target < targets; ++target) {
    for (double& weight : weights) weight = normal(engine);
    for (Index row = 0; row < x.rows(); ++row) {
      double value = 5 + noise * normal(engine);
      for (Index col = 0; col < x.cols(); ++col) value += weights[col] * x(row, col);
      y(row, target) = static_cast<T>(value);
    }
  }
  return y;
}

}  // namespace warpfit::testing
