#pragma once

#include "backend/training.hpp"
#include "cuda/training/workspace.hpp"

namespace warpfit::cuda::training {

/// Call it with the device current.
std::unique_ptr<TrainingRun> start_run(TrainingWorkspace& workshop, const RunSetup& setup,
                                       std::span<const ModelState> models);

}  // namespace warpfit::cuda::training
