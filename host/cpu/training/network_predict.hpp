// A trained network on the caller's data. See TrainingBackend.
#pragma once

#include "backend/training.hpp"
#include "cpu/cpu_context.hpp"

namespace warpfit::cpu {

void predict(CpuContext& cpu_context, const NetworkModel& model, const InputView& x,
             const OutputView& out);

std::vector<double> squared_errors(CpuContext& cpu_context, const NetworkModel& model,
                                   const Dataset& data);

}  // namespace warpfit::cpu
