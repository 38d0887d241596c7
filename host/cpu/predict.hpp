#pragma once

#include <span>
#include <vector>

#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

/// See Backend::predict.
void predict(CpuContext& cpu_context, const LinearModel& model, const InputView& x,
             const OutputView& out);

/// See Backend::squared_errors.
std::vector<double> squared_errors(CpuContext& cpu_context, const LinearModel& model,
                                   const Dataset& data, std::span<const double> scale);

}  // namespace warpfit::cpu
