#pragma once

#include <functional>
#include <optional>

namespace warpfit::bench {

/// How many bytes the process's resident memory rises by, at its peak, during `work`. Empty if
/// the system cannot say.
std::optional<double> peak_memory_of(const std::function<void()>& work);

}  // namespace warpfit::bench
