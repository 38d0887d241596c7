#include "warpfit/device.hpp"

#include <fmt/core.h>

#include <charconv>

#include "backend/cuda_module.hpp"
#include "base/thread_pool.hpp"
#include "cpu/cpu_backend.hpp"
#include "warpfit/error.hpp"

namespace warpfit {

Device Device::parse(std::string_view text) {
  if (text == "auto") return automatic();
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda();
  constexpr std::string_view kPrefix = "cuda:";
  if (text.starts_with(kPrefix)) {
    const char* end = text.data() + text.size();
    int index = 0;
    const auto parsed = std::from_chars(text.data() + kPrefix.size(), end, index);
    if (parsed.ec == std::errc{} && parsed.ptr == end && index >= 0) return cuda(index);
  }
  throw InvalidArgument(fmt::format("device is '{}'; it must be auto, cpu, cuda or cuda:N", text));
}

std::string Device::name() const {
  if (kind == Kind::cuda) return fmt::format("cuda:{}", index);
  return kind == Kind::cpu ? "cpu" : "auto";
}

int get_default_thread_count() { return cpu::available_threads(); }

DeviceList list_devices() {
  DeviceList list{.cpu_threads = cpu::available_threads(),
                  .cpu_instructions = cpu::instruction_set()};
  try {
    for (const GpuInfo& gpu : cuda_module().gpus()) {
      (gpu.why_unusable.empty() ? list.gpus : list.unusable_gpus).push_back(gpu);
    }
    if (list.gpus.empty()) list.why_no_gpu = list.unusable_gpus.at(0).why_unusable;
  } catch (const DeviceError& error) {
    list.why_no_gpu = error.what();
  }
  return list;
}

}  // namespace warpfit
