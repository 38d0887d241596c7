#pragma once

#include <vector>

#include "base/views.hpp"

namespace warpfit {

/// A run of a view's rows. A view of separate columns keeps its new pointers in `pointers`.
template <class Void>
AnyView<Void> narrow_rows(AnyView<Void> view, Index first, Index count,
                          std::vector<Void*>& pointers) {
  view.rows = count;
  if (view.cols == 0) return view;
  const Index offset = first * row_step(view) * value_bytes(view.type);
  if (view.layout != Layout::column_pointers) {
    view.data = column_bytes(view, 0) + offset;
    return view;
  }
  pointers.resize(view.cols);
  for (Index j = 0; j < view.cols; ++j) pointers[j] = column_bytes(view, j) + offset;
  view.column_pointers = static_cast<const void*>(pointers.data());
  return view;
}

}  // namespace warpfit
