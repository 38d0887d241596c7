// How the ranks of one node share its GPUs and cores.
#include <sched.h>

#include <algorithm>

#include "group.hpp"
#include "warpfit/mpi.hpp"

namespace warpfit::mpi {

int local_threads(MPI_Comm comm) {
  const Group node(comm, Group::Span::this_node);
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<cpu_set_t> all(node.size());
  check_mpi(
      MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all.data(), sizeof mine, MPI_BYTE, node.comm()));
  // The launcher may have bound each rank to cores of its own, to a socket, or to nothing.
  const auto sharers = std::ranges::count_if(all, [&](cpu_set_t theirs) {
    CPU_AND(&theirs, &theirs, &mine);
    return CPU_COUNT(&theirs) > 0;
  });
  return sharers <= 1 ? 0 : std::max(1, get_default_thread_count() / static_cast<int>(sharers));
}

Context make_context(MPI_Comm comm, Device device, ContextOptions options) {
  const int local_rank = Group(comm, Group::Span::this_node).rank();
  const int threads = local_threads(comm);
  if (options.threads == 0) options.threads = threads;
  std::optional<Context> context;
  together(comm, [&] {
    if (device == Device::automatic()) {
      const std::vector<GpuInfo> gpus = list_devices().gpus;
      device = gpus.empty() ? Device::cpu() : gpus[local_rank % gpus.size()].device;
    }
    context.emplace(device, options);
  });
  return *std::move(context);  // NOLINT(bugprone-unchecked-optional-access): or it has thrown.
}

}  // namespace warpfit::mpi
