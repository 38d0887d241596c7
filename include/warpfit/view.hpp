#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace warpfit {

/// Every size, stride and position.
using Index = std::int64_t;

/// Where a view's values lie.
enum class Memory { host, device };

/// How a view's values are held. Sums are float64 for both.
enum class ScalarType { float32, float64 };

/// How a view's values are arranged.
enum class Layout { row_major, column_major, column_pointers };

/// float or double, const or not.
template <class T>
concept Scalar = std::same_as<const T, const float> || std::same_as<const T, const double>;

/// A view with its scalar type as a value. Functions take these; a MatrixView converts to them.
template <class Void>
struct AnyView {
  Void* data = nullptr;  ///< The first value, unless the layout is column_pointers.
  const void* column_pointers = nullptr;  ///< A host array of `cols` pointers, for that layout.
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;  ///< Values from one row (row_major) or column (column_major) to the next.
  Layout layout = Layout::row_major;
  ScalarType type = ScalarType::float64;
  Memory memory = Memory::host;
};

/// Data that a function reads and never changes.
using InputView = AnyView<const void>;
/// Data that a function writes.
using OutputView = AnyView<void>;

/// The same data, read-only.
template <class Void>
InputView as_input(const AnyView<Void>& view) {
  return {view.data,   view.column_pointers, view.rows, view.cols,
          view.stride, view.layout,          view.type, view.memory};
}

/// A matrix that someone else owns. Use `MatrixView<const T>` for read-only data.
template <Scalar T>
class MatrixView {
 public:
  /// Rows one after another.
  static MatrixView row_major(T* data, Index rows, Index cols, Memory memory = Memory::host) {
    return row_major(data, rows, cols, cols, memory);
  }
  /// Rows `stride` values apart.
  static MatrixView row_major(T* data, Index rows, Index cols, Index stride,
                              Memory memory = Memory::host) {
    return MatrixView({data, nullptr, rows, cols, stride, Layout::row_major, kType, memory});
  }
  /// Columns one after another.
  static MatrixView column_major(T* data, Index rows, Index cols, Memory memory = Memory::host) {
    return column_major(data, rows, cols, rows, memory);
  }
  /// Columns `stride` values apart.
  static MatrixView column_major(T* data, Index rows, Index cols, Index stride,
                                 Memory memory = Memory::host) {
    return MatrixView({data, nullptr, rows, cols, stride, Layout::column_major, kType, memory});
  }
  /// One pointer a column. The array is on the host, wherever the columns are, and must outlive
  /// the view.
  static MatrixView columns(std::span<T* const> pointers, Index rows,
                            Memory memory = Memory::host) {
    return MatrixView({nullptr, static_cast<const void*>(pointers.data()), rows,
                       std::ssize(pointers), 0, Layout::column_pointers, kType, memory});
  }
  /// A single column.
  static MatrixView column(T* data, Index rows, Memory memory = Memory::host) {
    return column_major(data, rows, 1, memory);
  }

  /// The first value; null for a view made by `columns`.
  T* data() const { return static_cast<T*>(view_.data); }
  Index rows() const { return view_.rows; }
  Index cols() const { return view_.cols; }
  Memory memory() const { return view_.memory; }

  operator InputView() const { return as_input(view_); }
  operator OutputView() const
    requires(!std::is_const_v<T>)
  {
    return view_;
  }

 private:
  using Erased = std::conditional_t<std::is_const_v<T>, InputView, OutputView>;
  static constexpr ScalarType kType = sizeof(T) == 4 ? ScalarType::float32 : ScalarType::float64;

  explicit MatrixView(const Erased& view) : view_(view) {}

  Erased view_;
};

}  // namespace warpfit
