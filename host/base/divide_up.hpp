#pragma once

#include "base/host_device.hpp"
#include "warpfit/view.hpp"

namespace warpfit {

WARPFIT_HOST_DEVICE constexpr Index divide_up(Index value, Index divisor) {
  return (value + divisor - 1) / divisor;
}

}  // namespace warpfit
