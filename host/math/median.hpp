#pragma once

#include "base/host_device.hpp"

namespace warpfit {

WARPFIT_HOST_DEVICE inline double median_of(double a, double b, double c) {
  const double low = a < b ? a : b;
  const double high = a > b ? a : b;
  const double capped = c < high ? c : high;
  return capped > low ? capped : low;
}

}  // namespace warpfit
