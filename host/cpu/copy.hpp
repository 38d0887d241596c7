#pragma once

#include "base/workers.hpp"
#include "warpfit/view.hpp"

namespace warpfit::cpu {

/// Context::copy between two views of host memory.
void copy(Workers& workers, const InputView& from, const OutputView& to);

}  // namespace warpfit::cpu
