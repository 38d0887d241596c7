#pragma once

namespace warpfit {

/// In bytes: the machine's, or its container's if that is less.
double host_memory();

}  // namespace warpfit
