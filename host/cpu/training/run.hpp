#pragma once

#include "backend/training.hpp"
#include "base/workers.hpp"
#include "cpu/training/kernels.hpp"

namespace warpfit::cpu {

/// See TrainingBackend::start.
std::unique_ptr<TrainingRun> start_run(Workers& workers, const TrainingKernels& kernels,
                                       const RunSetup& setup, std::span<const ModelState> models);

}  // namespace warpfit::cpu
