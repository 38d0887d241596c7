#pragma once

#include <memory>
#include <utility>

#include "warpfit/view.hpp"

namespace warpfit {

/// A dense matrix that owns its memory. A Context makes it, and it may outlive that context.
template <Scalar T>
class Matrix {
 public:
  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(Matrix&&) noexcept = default;

  T* data() { return static_cast<T*>(storage_.get()); }
  const T* data() const { return static_cast<const T*>(storage_.get()); }
  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Layout layout() const { return layout_; }
  Memory memory() const { return memory_; }

  MatrixView<T> view() { return view_of(data()); }
  MatrixView<const T> view() const { return view_of(data()); }
  operator InputView() const { return view(); }
  operator OutputView() { return view(); }

 private:
  friend class Context;

  Matrix(std::shared_ptr<void> storage, Index rows, Index cols, Layout layout, Memory memory)
      : storage_(std::move(storage)), rows_(rows), cols_(cols), layout_(layout), memory_(memory) {}

  template <class U>
  MatrixView<U> view_of(U* values) const {
    return layout_ == Layout::row_major
               ? MatrixView<U>::row_major(values, rows_, cols_, memory_)
               : MatrixView<U>::column_major(values, rows_, cols_, memory_);
  }

  std::shared_ptr<void> storage_;
  Index rows_;
  Index cols_;
  Layout layout_;
  Memory memory_;
};

}  // namespace warpfit
