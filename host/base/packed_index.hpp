#pragma once

#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

/// Where (row, column <= row) lies in a lower triangle packed row by row.
WARPFIT_HOST_DEVICE constexpr Index packed_index(Index row, Index column) {
  return row * (row + 1) / 2 + column;
}

}  // namespace warpfit
