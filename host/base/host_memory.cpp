#include "base/host_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace warpfit {

double host_memory() {
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double limit = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> limit;
  return limit > 0 ? std::min(physical, limit) : physical;
}

}  // namespace warpfit
