#pragma once

#include "kernels/common/device_data.hpp"

namespace warpfit::cuda {

/// A linear model in device memory, laid out as in LinearModel.
struct DeviceModel {
  const double* coefficients = nullptr;
  const double* intercepts = nullptr;
  const double* error_scales = nullptr;  ///< One a target, for `add_squared_errors`.
  const Index* degrees = nullptr;        ///< Null, or one a feature.
  Index terms = 0;
};

/// Writes the predictions for data.x to data.y.
cudaError_t predict(const LaunchContext& queue, const DeviceModel& model, const DeviceData& data);

/// How many partial sums `add_squared_errors` keeps for each target.
Index error_partials(const LaunchContext& queue);

/// Adds the squared errors, times any weights, to partials[target][partial].
cudaError_t add_squared_errors(const LaunchContext& queue, const DeviceModel& model,
                               const DeviceData& data, double* partials);

/// Adds the data's weights to `error_partials` partial sums. A negative weight adds NaN.
cudaError_t add_weights(const LaunchContext& queue, const DeviceData& data, double* partials);

}  // namespace warpfit::cuda
