#pragma once

#include "backend/batched.hpp"
#include "base/workers.hpp"

namespace warpfit::cpu {

GroupIndex arrange(Workers& workers, const RowLabels& labels, Index rows);

}  // namespace warpfit::cpu
