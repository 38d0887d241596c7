#include "peak_memory.hpp"

#include <malloc.h>

#include <fstream>
#include <string>

namespace warpfit::bench {
namespace {

double peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace

std::optional<double> peak_memory_of(const std::function<void()>& work) {
  malloc_trim(0);  // Or the work would reuse, unseen, pages that earlier cases freed.
  // Linux sets the peak back to the present size when it is sent a 5.
  if (!(std::ofstream("/proc/self/clear_refs") << 5 << std::flush)) return {};
  const double before = peak_resident_bytes();
  work();
  return peak_resident_bytes() - before;
}

}  // namespace warpfit::bench
