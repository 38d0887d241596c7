#include "cuda/training/run.hpp"

#include "cuda/training/bump_allocator.hpp"
#include "cuda/training/kernel_plan.hpp"
#include "kernels/training/steps.hpp"

namespace warpfit::cuda::training {
namespace {

template <class T>
class GpuRun final : public TrainingRun {
 public:
  GpuRun(TrainingWorkspace& workshop, const RunSetup& setup, std::span<const ModelState> models)
      : workshop_(workshop),
        gpu_(workshop.gpu),
        method_(select_kernels<T>(workshop, setup, std::ssize(models))),
        run_{.plan = setup.plan,
             .table = static_cast<const T*>(setup.table.data),
             .table_stride = setup.table.stride,
             .models = static_cast<int>(models.size()),
             .size = layout().size,
             .trained = setup.plan.train_biases ? layout().size : layout().weight_count(),
             .gradient_shares = method_.gradient_shares,
             .loss_shares = method_.loss_shares},
        progress_(models.size()) {
    static_assert(DeviceRun<T>::kLossEpochs >= kMaxEpochsPerAdvance);
    const Index count = run_.models;
    const std::vector<T> decay = decay_of(setup);
    T* stored_decay = carve(workshop.run_memory, [&](BumpAllocator& memory) {
      run_.states = memory.take<T>(count * run_.state_size());
      run_.progress = memory.take<Progress>(count);
      run_.steps = memory.take<StepState>(count);
      run_.gradients = memory.take<T>(count * run_.gradient_shares * run_.size);
      run_.loss_sums = memory.take<double>(count * run_.loss_shares);
      return memory.take<T>(std::ssize(decay));
    });
    reported_ = carve(workshop.reports, [&](BumpAllocator& memory) {
      run_.losses = memory.take<EpochLosses>(count * DeviceRun<T>::kLossEpochs);
      return memory.take<Progress>(count);
    });
    if (!decay.empty()) {
      gpu_.upload<T>(decay, stored_decay);
      run_.decay = stored_decay;
    }
    for (Index model = 0; model < count; ++model) upload(model, models[model]);
  }

  ~GpuRun() override {
    const DeviceScope scope(gpu_.index(), std::nothrow);
    step_graph_.reset();
  }

  TrainingPath path() const override { return method_.path; }

  void advance(Index steps, std::span<Progress> progress, std::span<EpochLosses> losses) override {
    workshop_.device_context.run([&] {
      if (method_.train) {
        enqueue_launches(steps);
      } else {
        enqueue_steps(steps);
      }
      gpu_.download(run_.progress, std::span(reported_, progress_.size()));
    });
    const Index room = std::ssize(losses) / run_.models;
    for (Index model = 0; model < run_.models; ++model) {
      const Index first = progress_[model].epoch;
      for (Index epoch = first; epoch < reported_[model].epoch; ++epoch) {
        losses[model * room + epoch - first] = run_.epoch_losses(model, epoch);
      }
      progress[model] = progress_[model] = reported_[model];
    }
  }

  ModelState read(Index model) override {
    std::vector<T> stored(run_.state_size());
    workshop_.device_context.run([&] { gpu_.download(run_.parameters(model), std::span(stored)); });
    const auto part = [&](bool kept, Index first) {
      return kept ? layout().extract(stored.data() + first) : std::vector<double>();
    };
    const int moments = run_.plan.update.moments();
    return {progress_[model], part(true, 0), part(moments >= 1, run_.size),
            part(moments == 2, 2 * run_.size),
            part(run_.plan.keep_best, run_.state_size() - run_.size)};
  }

  void write(Index model, const ModelState& state) override {
    workshop_.device_context.run([&] { upload(model, state); });
  }

 private:
  const ParameterLayout& layout() const { return method_.layout; }

  std::vector<T> decay_of(const RunSetup& setup) const {
    if (setup.plan.l2 == 0) return {};
    std::vector<T> decay(run_.size);
    std::fill_n(decay.begin(), layout().weight_count(), 2 * setup.plan.l2);
    const Index stride = layout().layers.front().stride;
    for (Index j = 0; j < std::ssize(setup.feature_penalties); ++j) {
      std::fill_n(decay.begin() + j * stride, stride,
                  2 * setup.plan.l2 * setup.feature_penalties[j]);
    }
    return decay;
  }

  void upload(Index model, const ModelState& state) {
    std::vector<T> stored;
    for (const auto* values :
         {&state.parameters, &state.first_moments, &state.second_moments, &state.best_parameters}) {
      layout().append(*values, stored);
    }
    gpu_.copy(run_.progress + model, &state.progress, sizeof(Progress));
    gpu_.upload<T>(stored, run_.parameters(model));
    progress_[model] = state.progress;
  }

  // A card that drives a display ends a kernel after a few seconds. This much work should take
  // tens of milliseconds, or half a second where float64 is slow.
  void enqueue_launches(Index steps) const {
    constexpr Index kMaxWork = Index{1} << 29;
    const TrainingPlan& plan = run_.plan;
    const Index rows = plan.batch_size + plan.validation_rows / plan.steps_per_epoch();
    const Index waves = divide_up(run_.models, gpu_.queue().multiprocessors);
    const Index most = divide_up(kMaxWork, (rows + 32) * (run_.size + 256) * waves);
    for (; steps > 0; steps -= most) method_.train(run_, std::min(steps, most));
  }

  // The device holds the place, the rate and the verdicts, so nothing here waits.
  void enqueue_steps(Index steps) {
    const auto lead = std::ranges::find_if(progress_, &Progress::running);
    if (lead == progress_.end()) return;
    const TrainingPlan& plan = run_.plan;
    cudaGraphExec_t whole_step = step_graph();
    for (Index batch = lead->batch; steps > 0; --steps) {
      if (whole_step != nullptr && plan.batch_rows(batch) == plan.batch_size) {
        check(cudaGraphLaunch(whole_step, gpu_.stream()), "cudaGraphLaunch");
      } else {
        enqueue_step(gpu_.queue(), plan.batch_rows(batch));
      }
      batch = (batch + 1) % plan.steps_per_epoch();
      if (batch == 0) enqueue_epoch_end();
    }
  }

  void enqueue_step(const LaunchContext& queue, Index rows) const {
    method_.share(queue, run_, Pass::gradient, rows, progress_);
    check(Steps<T>::apply_gradients(queue, run_), "the update kernel");
  }

  void enqueue_epoch_end() const {
    if (run_.plan.validation_rows > 0) {
      method_.share(gpu_.queue(), run_, Pass::validation, run_.plan.validation_rows, progress_);
      check(Steps<T>::close_epochs(gpu_.queue(), run_), "the epoch's last kernel");
    }
    if (run_.plan.keep_best) {
      check(Steps<T>::keep_best(gpu_.queue(), run_), "the kernel that keeps the best weights");
    }
  }

  // A step on a whole batch, recorded again when other models are running. Null if the capture was
  // invalidated.
  cudaGraphExec_t step_graph() {
    std::vector<bool> running;
    running.reserve(progress_.size());
    for (const Progress& progress : progress_) running.push_back(progress.running());
    if (running != graph_models_) {
      step_graph_ = workshop_.recorder.record(
          [&](const LaunchContext& queue) { enqueue_step(queue, run_.plan.batch_size); });
      graph_models_ = running;
    }
    return step_graph_.get();
  }

  TrainingWorkspace& workshop_;
  const Gpu& gpu_;
  KernelPlan<T> method_;
  DeviceRun<T> run_;
  std::vector<Progress> progress_;  // As the device's, between calls.
  Progress* reported_ = nullptr;
  Graph step_graph_;
  std::vector<bool> graph_models_;
};

}  // namespace

std::unique_ptr<TrainingRun> start_run(TrainingWorkspace& workshop, const RunSetup& setup,
                                       std::span<const ModelState> models) {
  return with_scalar(setup.table.type, [&]<class T>(T) -> std::unique_ptr<TrainingRun> {
    return std::make_unique<GpuRun<T>>(workshop, setup, models);
  });
}

}  // namespace warpfit::cuda::training
