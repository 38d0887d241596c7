// The parts of a step that every training kernel shares.
#pragma once

#include "kernels/common/grid.cuh"
#include "kernels/training/run.hpp"

namespace warpfit::cuda::training {

/// Values that one instruction loads or stores.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Pack {
  T values[kCount];

  __device__ __forceinline__ static Pack load(const T* address) {
    return *reinterpret_cast<const Pack*>(address);
  }
  __device__ __forceinline__ void store(T* address) const {
    *reinterpret_cast<Pack*>(address) = *this;
  }
};

/// Calls body(value) with a constant for an enumerator up to kLast, so that there is one branch in
/// place of one for each number.
template <auto kLast, class Body>
__device__ __forceinline__ void as_constant(decltype(kLast) value, Body body) {
  using Enum = decltype(kLast);
  if constexpr (kLast != Enum{}) {
    if (value != kLast)
      return as_constant<static_cast<Enum>(static_cast<int>(kLast) - 1)>(value, body);
  }
  body(kLast);
}

/// Positions [first, end) of an epoch's order.
struct RowRange {
  Index first;
  Index end;
  bool shuffled;
  Shuffle order;

  __device__ Index row(Index position) const { return shuffled ? order(position) : position; }
};

/// The validation rows, or those of the next `batches`, which lie in one epoch.
__device__ inline RowRange rows_of(Pass pass, const TrainingPlan& plan, const Progress& progress,
                                   Index batches = 1) {
  if (pass == Pass::validation) return {plan.rows, plan.rows + plan.validation_rows, false, {1, 0}};
  const Index first = progress.batch * plan.batch_size;
  return {first, std::min(plan.rows, first + batches * plan.batch_size), plan.shuffle,
          plan.order(progress)};
}

/// One thread calls this for each model, in a kernel that comes before `apply_gradients`.
template <class T>
__device__ void begin_step(const DeviceRun<T>& run, Index model) {
  const Progress& progress = run.progress[model];
  run.steps[model] = {step_rate(run.plan.update, progress.learning_rate, progress.step),
                      run.plan.gradient_factor(run.plan.batch_rows(progress.batch)),
                      progress.running()};
}

template <class T>
__device__ void end_epoch(const DeviceRun<T>& run, Index model, Progress& progress,
                          double validation_sum) {
  EpochLosses& losses = run.epoch_losses(model, progress.epoch);
  losses = finish_epoch(run.plan, progress, validation_sum);
}

/// Adam is singled out, so that the long chains of its roots and quotients overlap.
template <class T, int kCount>
__device__ __forceinline__ void update_all(const Updater<T>& updater, T rate,
                                           const T (&gradient)[kCount], T (&parameters)[kCount],
                                           T (&first)[kCount], T (&second)[kCount]) {
  if (updater.moments == 2) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      updater.adam(rate, gradient[i], parameters[i], first[i], second[i],
                   [](T value) { return std::sqrt(value); });
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    updater.update(rate, gradient[i], parameters[i], first[i], second[i]);
  }
}

/// Steps the parameters from `p` on. `sums` are their gradients before `factor` and the decay.
template <class T, int kCount>
__device__ __forceinline__ void update_stored(const DeviceRun<T>& run, const Updater<T>& updater,
                                              T rate, T factor, Pack<T, kCount> sums, Index p,
                                              T* parameters, T* moments) {
  using Values = Pack<T, kCount>;
  Values values = Values::load(parameters + p);
  Values first = updater.moments >= 1 ? Values::load(moments + p) : Values{};
  Values second = updater.moments == 2 ? Values::load(moments + run.size + p) : Values{};
  const Values decay = run.decay != nullptr ? Values::load(run.decay + p) : Values{};
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    sums.values[i] = factor * sums.values[i] + decay.values[i] * values.values[i];
  }
  update_all(updater, rate, sums.values, values.values, first.values, second.values);
  values.store(parameters + p);
  if (updater.moments >= 1) first.store(moments + p);
  if (updater.moments == 2) second.store(moments + run.size + p);
}

}  // namespace warpfit::cuda::training
