// The loop of math/training/plan.hpp within one block, which keeps its model on the chip for any
// number of steps and epochs. A Model has:
//
//   kFirstLoader             the first warp that loads rows
//   leads()                  true in the one thread that is given the losses
//   add(rows, count, learn)  adds rows to the loss and, if `learn`, to the gradient
//   total()                  completes both sums; returns the loss, and starts it again
//   step(rate, factor)       follows the gradient, and starts it again
//   store(parameters)        writes them to global memory
#pragma once

#include "kernels/training/stage.cuh"

namespace warpfit::cuda::training {

template <class T, class Model>
__device__ __forceinline__ void train_resident(const DeviceRun<T>& run, const StageShape& shape,
                                               Index steps, Model& model) {
  const TrainingPlan& plan = run.plan;
  const Index epoch_steps = plan.steps_per_epoch();
  const auto whole_factor = static_cast<T>(plan.gradient_factor(plan.batch_size));
  const auto last_factor = static_cast<T>(plan.gradient_factor(plan.batch_rows(epoch_steps - 1)));
  Progress& progress = *shared_memory<Progress>();
  if (model.leads()) progress = run.progress[blockIdx.x];
  __syncthreads();

  // One loop serves both passes, so that the model's code exists once.
  Pass pass = Pass::gradient;
  while (pass == Pass::validation || (steps > 0 && progress.running())) {
    const bool learn = pass == Pass::gradient;
    const Index batches = learn ? std::min(steps, epoch_steps - progress.batch) : 0;
    const Index batch_size = learn ? plan.batch_size : plan.validation_rows;
    const int piece = static_cast<int>(std::min<Index>(batch_size, shape.rows));
    const Index first_step = progress.step;
    const double learning_rate = progress.learning_rate;
    const RowRange range = rows_of(pass, plan, progress, batches);

    // A rate takes longer than a small step, so a stage's rates are found side by side.
    const auto find_rates = [&](const Stage& stage, T* buffer) {
      const int i = thread_index() - Model::kFirstLoader * kWarpSize;
      if (!learn || i < 0 || i * piece >= stage.rows) return;
      buffer[shape.rates() + i] =
          static_cast<T>(step_rate(plan.update, learning_rate, first_step + stage.batch + i));
    };
    const auto use = [&](const Stage& stage, const T* buffer) {
      if (Model::kFirstLoader > 0 && warp_index() >= Model::kFirstLoader) return;
      const bool ends_epoch = stage.batch_end == plan.rows;
      for (int done = 0, i = 0; done < stage.rows; done += piece, ++i) {
        model.add(buffer + done * shape.stride, std::min(piece, stage.rows - done), learn);
        if (!learn || !stage.ends_batches()) continue;
        const double loss = model.total();
        const bool last = ends_epoch && done + piece >= stage.rows;
        model.step(buffer[shape.rates() + i], last ? last_factor : whole_factor);
        if (model.leads()) finish_step(plan, progress, loss);
      }
    };
    for_each_stage<Model::kFirstLoader>(run, shape, static_cast<int>(plan.features + plan.targets),
                                        range, batch_size, find_rates, use);

    steps -= batches;
    if (range.end < plan.rows) break;
    pass = learn && plan.validation_rows > 0 ? Pass::validation : Pass::gradient;
    if (pass == Pass::validation) continue;
    const double validation_sum = learn ? 0 : model.total();
    if (model.leads()) end_epoch(run, blockIdx.x, progress, validation_sum);
    __syncthreads();
    if (plan.keep_best && progress.at_best()) model.store(run.best(blockIdx.x));
  }

  model.store(run.parameters(blockIdx.x));
  if (model.leads()) run.progress[blockIdx.x] = progress;
}

}  // namespace warpfit::cuda::training
