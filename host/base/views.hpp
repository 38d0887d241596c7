// Reading views, whatever their layout and type.
#pragma once

#include <cstddef>
#include <type_traits>

#include "warpfit/view.hpp"

namespace warpfit {

inline Index value_bytes(ScalarType type) { return type == ScalarType::float32 ? 4 : 8; }

/// Calls `body` with a float or a double, whose type is the one that `type` names.
template <class Body>
decltype(auto) with_scalar(ScalarType type, Body&& body) {
  return type == ScalarType::float32 ? body(float{}) : body(double{});
}

/// Values from one row of a column to the next.
template <class Void>
Index row_step(const AnyView<Void>& view) {
  return view.layout == Layout::row_major ? view.stride : 1;
}

/// The address of row 0 of a column. T is the view's scalar type, const for an InputView.
template <class T, class Void>
T* column_start(const AnyView<Void>& view, Index column) {
  if (view.layout == Layout::column_pointers) {
    return static_cast<T* const*>(view.column_pointers)[column];
  }
  return static_cast<T*>(view.data) + column * (view.layout == Layout::row_major ? 1 : view.stride);
}

/// The same address, for code that moves bytes and has no use for the type.
template <class Void>
auto* column_bytes(const AnyView<Void>& view, Index column) {
  constexpr bool kReadOnly = std::is_const_v<Void>;
  return with_scalar(view.type, [&]<class T>(T) {
    return reinterpret_cast<std::conditional_t<kReadOnly, const std::byte, std::byte>*>(
        column_start<std::conditional_t<kReadOnly, const T, T>>(view, column));
  });
}

/// Z = [x y], and how a linear fit reads it. The views have the same rows, type and memory; their
/// layouts may differ.
struct Dataset {
  InputView x;
  InputView y;
  InputView weights;               ///< One column, or none.
  std::span<const Index> degrees;  ///< As in LinearModel.
  bool drops_missing = false;      ///< Whether a row that holds a NaN has a weight of zero.
  /// Whether the columns are centred and the weights valid, so that a Gram pass needs no shifts
  /// and no scan of the weights.
  bool normalized = false;

  bool weighted() const { return weights.cols > 0; }
  /// Whether every row counts once, and the terms are the features.
  bool plain() const { return !weighted() && degrees.empty() && !drops_missing; }

  Index rows() const { return x.rows; }
  Index columns() const { return x.cols + y.cols; }

  template <class T>
  const T* column_start(Index column) const {
    return column < x.cols ? warpfit::column_start<const T>(x, column)
                           : warpfit::column_start<const T>(y, column - x.cols);
  }
  Index row_step(Index column) const { return warpfit::row_step(column < x.cols ? x : y); }
};

}  // namespace warpfit
