#pragma once

#include "backend/mixed_precision.hpp"
#include "cuda/device_context.hpp"

namespace warpfit::cuda {

/// MixedPrecisionBackend::compute_gradient. Call it within DeviceContext::run_on.
class GradientPass {
 public:
  explicit GradientPass(DeviceContext& device) : device_(device) {}

  Gradient compute(const Dataset& data, const ResidualModel& model);

 private:
  DeviceContext& device_;
  Scratch predictions_{device_.gpu, Scratch::Kind::device};
  Scratch partials_{device_.gpu, Scratch::Kind::device};
  Scratch total_{device_.gpu, Scratch::Kind::device};
  Scratch result_{device_.gpu, Scratch::Kind::pinned};
};

}  // namespace warpfit::cuda
