#pragma once

#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit::cuda {

/// Some rows of the matrix of scaled_terms.hpp, dense, in device memory.
template <class Value>
struct TermTile {
  Value* values = nullptr;
  Index rows = 0;
  int order = 0;
  bool row_major = false;

  WARPFIT_HOST_DEVICE bool by_rows() const { return row_major; }
  WARPFIT_HOST_DEVICE Value& at(Index row, int column) const {
    return values[row_major ? row * order + column : column * rows + row];
  }
};

}  // namespace warpfit::cuda
