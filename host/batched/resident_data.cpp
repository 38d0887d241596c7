#include "batched/resident_data.hpp"

#include <fmt/core.h>

#include "base/host_memory.hpp"
#include "batched/arrays.hpp"

namespace warpfit::many {

ResidentData::ResidentData(Backend& backend, const Dataset& data, const Groups& groups)
    : backend_(backend), data_(data), arrangement_(groups.arrangement()) {
  if (groups.rows() != data.rows()) {
    throw InvalidArgument(
        fmt::format("x has {} rows, but the groups have {}", data.rows(), groups.rows()));
  }
  const Device holder = arrangement_.placed_offsets.device;
  if (holder != Device::cpu() && holder != backend.device()) {
    throw InvalidArgument(fmt::format("the groups are on {}, but this call runs on {}",
                                      holder.name(), backend.device().name()));
  }
  order_ = move_to(backend, backend, arrangement_.order);
  if (holder == backend.device()) offsets_ = arrangement_.placed_offsets;
  if (!data.weighted()) starts_.push_back(nullptr);
  for (InputView* view : {&data_.weights, &data_.x, &data_.y}) {
    if (view->cols == 0) continue;
    if (view->memory == Memory::host && backend.device() != Device::cpu()) upload_view(*view);
    for (Index j = 0; j < view->cols; ++j) starts_.push_back(column_bytes(*view, j));
  }
}

void ResidentData::upload_view(InputView& view) {
  const bool by_rows = view.layout == Layout::row_major;
  uploads_.push_back(backend_.allocate(view.rows * view.cols * value_bytes(view.type)));
  const OutputView dense{.data = uploads_.back().get(),
                         .rows = view.rows,
                         .cols = view.cols,
                         .stride = by_rows ? view.cols : view.rows,
                         .layout = by_rows ? Layout::row_major : Layout::column_major,
                         .type = view.type,
                         .memory = Memory::device};
  backend_.copy(view, dense);
  view = as_input(dense);
}

Job ResidentData::job(Index targets, bool intercept) const {
  return {.table = {.weight_step = row_step(data_.weights),
                    .x_step = row_step(data_.x),
                    .y_step = row_step(data_.y),
                    .features = static_cast<int>(data_.x.cols),
                    .targets = static_cast<int>(targets),
                    .weighted = data_.weighted(),
                    .features_adjoin = data_.x.layout == Layout::row_major,
                    .type = data_.x.type},
          .order = order_.data(),
          .offsets = offsets_.data(),
          .groups = std::ssize(arrangement_.keys),
          .intercept = intercept};
}

void check_host_room(double bytes, const char* what) {
  // Asking the system takes longer than a small call.
  constexpr double kSurelyFits = 1 << 26;
  if (bytes <= kSurelyFits || bytes <= host_memory()) return;
  throw InvalidArgument(fmt::format("{} would take {:.1f} GB, and this machine has {:.1f} GB", what,
                                    bytes / 1e9, host_memory() / 1e9));
}

}  // namespace warpfit::many
