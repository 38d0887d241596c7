// Where a view's memory really lies.
#pragma once

#include "warpfit/view.hpp"

namespace warpfit::cuda {

/// The GPU that holds a view which claims device memory. Throws InvalidArgument if none does.
int device_of(const InputView& view, const char* name);

/// Throws InvalidArgument unless the view lies where it claims: on the host, or on `device`.
void check_placement(const InputView& view, const char* name, int device);

/// True if the copy engine can read a host view where it lies.
bool is_pinned(const InputView& view);

}  // namespace warpfit::cuda
