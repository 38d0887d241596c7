#include "kernels/training/steps.hpp"

#include "kernels/common/sums.cuh"
#include "kernels/training/run.cuh"

namespace warpfit::cuda::training {
namespace {

constexpr int kStepThreads = 256;

// A warp calls this.
template <class T>
__device__ double total_loss(const DeviceRun<T>& run, Index model) {
  double sum = 0;
  for (int share = lane_index(); share < run.loss_shares; share += kWarpSize) {
    sum += *run.loss_sum(model, share);
  }
  return warp_sum(sum);
}

template <class T>
__global__ void __launch_bounds__(kWarpSize)
    begin_kernel(const __grid_constant__ DeviceRun<T> run) {
  begin_step(run, blockIdx.x);
}

// A block takes `across` parameters, and its layers of threads split their shares. Block 0 counts
// the step instead.
template <class T>
__global__ void __launch_bounds__(kStepThreads, 4)
    apply_kernel(const __grid_constant__ DeviceRun<T> run, int across) {
  const Index model = blockIdx.y;
  const StepState step = run.steps[model];
  if (step.running == 0) return;
  if (blockIdx.x == 0) {
    if (warp_index() != 0) return;
    const double loss = total_loss(run, model);
    Progress& progress = run.progress[model];
    if (lane_index() == 0 && finish_step(run.plan, progress, loss) &&
        run.plan.validation_rows == 0) {
      end_epoch(run, model, progress, 0);
    }
    return;
  }

  const int layers = static_cast<int>(blockDim.x) / across;
  const Index p = Index{blockIdx.x - 1} * across + thread_index() % across;
  double sum = 0;
  if (p < run.trained) {
#pragma unroll 8
    for (int share = thread_index() / across; share < run.gradient_shares; share += layers) {
      sum += run.gradient(model, share)[p];
    }
  }
  sum = sum_layers(sum, across, layers, shared_memory<double>());
  if (thread_index() >= across || p >= run.trained) return;
  update_stored(run, Updater<T>(run.plan.update), static_cast<T>(step.rate),
                static_cast<T>(step.gradient_factor), Pack<T, 1>{static_cast<T>(sum)}, p,
                run.parameters(model), run.moments(model));
}

template <class T>
__global__ void __launch_bounds__(kWarpSize)
    close_kernel(const __grid_constant__ DeviceRun<T> run) {
  const Index model = blockIdx.x;
  if (run.steps[model].running == 0) return;
  const double loss = total_loss(run, model);
  if (lane_index() == 0) end_epoch(run, model, run.progress[model], loss);
}

template <class T>
__global__ void __launch_bounds__(kStepThreads)
    keep_best_kernel(const __grid_constant__ DeviceRun<T> run) {
  const Index model = blockIdx.y;
  const Index p = Index{blockIdx.x} * kStepThreads + thread_index();
  if (p < run.size && run.steps[model].running != 0 && run.progress[model].at_best()) {
    run.best(model)[p] = run.parameters(model)[p];
  }
}

}  // namespace

template <class T>
cudaError_t Steps<T>::begin(const LaunchContext& queue, const DeviceRun<T>& run) {
  return launch({dim3(run.models), 1, 0, queue.stream}, begin_kernel<T>, run);
}

template <class T>
cudaError_t Steps<T>::apply_gradients(const LaunchContext& queue, const DeviceRun<T>& run) {
  // A thread has up to 8 shares in flight, until the block has 16 layers.
  int across = kStepThreads;
  while (across > 16 && kStepThreads / across * 8 < run.gradient_shares) across /= 2;
  const dim3 grid(1 + divide_up(run.trained, across), run.models);
  return launch({grid, kStepThreads, kStepThreads * sizeof(double), queue.stream}, apply_kernel<T>,
                run, across);
}

template <class T>
cudaError_t Steps<T>::close_epochs(const LaunchContext& queue, const DeviceRun<T>& run) {
  return launch({dim3(run.models), kWarpSize, 0, queue.stream}, close_kernel<T>, run);
}

template <class T>
cudaError_t Steps<T>::keep_best(const LaunchContext& queue, const DeviceRun<T>& run) {
  const dim3 grid(divide_up(run.size, kStepThreads), run.models);
  return launch({grid, kStepThreads, 0, queue.stream}, keep_best_kernel<T>, run);
}

template struct Steps<float>;
template struct Steps<double>;

}  // namespace warpfit::cuda::training
