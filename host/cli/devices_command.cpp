#include <fmt/core.h>

#include "commands.hpp"
#include "table/console.hpp"
#include "table/text.hpp"
#include "warpfit/device.hpp"

namespace warpfit::table {

void run_devices_command() {
  const DeviceList devices = list_devices();
  std::string text = fmt::format("cpu     {}, {}\n", count_of(devices.cpu_threads, "thread"),
                                 devices.cpu_instructions);
  for (const GpuInfo& gpu : devices.gpus) {
    text += fmt::format("{:<7} {}, compute capability {}.{}, {}, {:.1f} GiB\n", gpu.device.name(),
                        gpu.name, gpu.compute_capability / 10, gpu.compute_capability % 10,
                        count_of(gpu.multiprocessors, "multiprocessor"),
                        static_cast<double>(gpu.memory_bytes) / (1 << 30));
  }
  for (const GpuInfo& gpu : devices.unusable_gpus) {
    text += fmt::format("{:<7} {}, unusable: {}\n", gpu.device.name(), gpu.name, gpu.why_unusable);
  }
  if (devices.gpus.empty() && devices.unusable_gpus.empty())
    text += fmt::format("no GPU: {}\n", devices.why_no_gpu);
  write_output(text);
}

}  // namespace warpfit::table
