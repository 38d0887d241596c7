#pragma once

#include <vector>

#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// See Backend::scan_columns.
std::vector<ColumnScan> scan_columns(CpuContext& cpu_context, const Dataset& data);

/// See Backend::scan_weights.
WeightScan scan_weights(CpuContext& cpu_context, const Dataset& data);

}  // namespace warpfit::cpu
