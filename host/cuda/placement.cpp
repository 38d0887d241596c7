#include "cuda/placement.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/views.hpp"
#include "cuda/status.hpp"
#include "warpfit/error.hpp"

namespace warpfit::cuda {
namespace {

// The attributes of the first and last value of each separate piece of a view.
std::vector<cudaPointerAttributes> ends_of(const InputView& view) {
  std::vector<cudaPointerAttributes> ends;
  const auto add = [&](Index row, Index column) {
    const void* value = column_bytes(view, column) + row * row_step(view) * value_bytes(view.type);
    check(cudaPointerGetAttributes(&ends.emplace_back(), value), "cudaPointerGetAttributes");
  };
  const Index piece = view.layout == Layout::column_pointers ? 1 : view.cols;
  for (Index first = 0; first < view.cols; first += piece) {
    add(0, first);
    add(view.rows - 1, first + piece - 1);
  }
  return ends;
}

void require_device_memory(const cudaPointerAttributes& end, bool is_first, const char* name) {
  if (end.type == cudaMemoryTypeDevice || end.type == cudaMemoryTypeManaged) return;
  throw InvalidArgument(
      std::string(name) + " is declared as device memory, but " +
      (is_first ? "it points to host memory" : "part of it lies outside any device allocation"));
}

}  // namespace

int device_of(const InputView& view, const char* name) {
  const cudaPointerAttributes first = ends_of(view).front();
  require_device_memory(first, true, name);
  return first.device;
}

void check_placement(const InputView& view, const char* name, int device) {
  const std::vector<cudaPointerAttributes> ends = ends_of(view);
  for (const cudaPointerAttributes& end : ends) {
    if (view.memory == Memory::device) require_device_memory(end, &end == ends.data(), name);
    if (end.type != cudaMemoryTypeDevice) continue;
    if (view.memory == Memory::host) {
      throw InvalidArgument(std::string(name) +
                            " is declared as host memory, but it points to device memory");
    }
    if (end.device != device) {
      throw InvalidArgument(std::string(name) + " is on cuda:" + std::to_string(end.device) +
                            ", but the call runs on cuda:" + std::to_string(device));
    }
  }
}

bool is_pinned(const InputView& view) {
  return std::ranges::all_of(ends_of(view), [](const cudaPointerAttributes& end) {
    return end.type == cudaMemoryTypeHost;
  });
}

}  // namespace warpfit::cuda
