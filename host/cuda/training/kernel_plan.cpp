#include "cuda/training/kernel_plan.hpp"

#include "cuda/training/blas_network.hpp"
#include "cuda/training/fused_shape.hpp"
#include "kernels/training/linear_descent.hpp"
#include "kernels/training/steps.hpp"

namespace warpfit::cuda::training {
namespace {

// The blocks for each model's batch: two a multiprocessor in all, if rows and memory allow.
int count_shares(const Gpu& gpu, const TrainingPlan& plan, Index models, Index block_rows,
                 Index gradient_bytes) {
  constexpr Index kMaxBytes = 64 << 20;
  const Index blocks = std::min(Index{2} * gpu.queue().multiprocessors,
                                gpu.working_bytes(kMaxBytes) / gradient_bytes);
  const Index rows = std::max(plan.batch_size, plan.validation_rows);
  return static_cast<int>(std::clamp<Index>(blocks / models, 1, divide_up(rows, block_rows)));
}

template <class T>
KernelPlan<T> linear_method(const Gpu& gpu, const RunSetup& setup, Index models) {
  using Kernels = LinearDescent<T>;
  KernelPlan<T> method{TrainingPath::fused, ParameterLayout(setup.widths)};
  if (Kernels::suits_one_warp(setup.plan)) {
    method.train = [&gpu](const DeviceRun<T>& run, Index steps) {
      check(Kernels::train(gpu.queue(), run, steps), "the linear descent kernel");
    };
    return method;
  }
  method.gradient_shares = method.loss_shares =
      count_shares(gpu, setup.plan, models, Kernels::block_rows(setup.plan.features),
                   method.layout.size * sizeof(T));
  method.share = [](const LaunchContext& queue, const DeviceRun<T>& run, Pass pass,
                    auto... /*unused*/) {
    check(Kernels::share(queue, run, pass), "the linear gradient kernel");
  };
  return method;
}

template <class T>
std::optional<KernelPlan<T>> fused_method(const Gpu& gpu, const RunSetup& setup, Index models) {
  using Kernels = FusedNetwork<T>;
  // One block takes this many tiles in about the time that a shared step spends on its launches.
  constexpr Index kMaxResidentTiles = 3;
  const TrainingPlan& plan = setup.plan;
  KernelPlan<T> method{TrainingPath::fused, ParameterLayout(setup.widths, kPackValues<T>)};
  std::optional<FusedShape> shape = fit_to_block(gpu.queue(), method.layout, sizeof(T), false);
  if (!shape) return std::nullopt;

  if (plan.batch_size <= kMaxResidentTiles * shape->tile_rows ||
      models > std::max(1, gpu.queue().multiprocessors / 2)) {
    shape = fit_to_block(gpu.queue(), method.layout, sizeof(T), true, plan.update.moments());
    method.train = [&gpu, shape](const DeviceRun<T>& run, Index steps) {
      check(Kernels::train(gpu.queue(), run, *shape, steps), "the fused training kernel");
    };
    return method;
  }
  method.gradient_shares = method.loss_shares =
      count_shares(gpu, plan, models, shape->tile_rows, method.layout.size * sizeof(T));
  method.share = [shape](const LaunchContext& queue, const DeviceRun<T>& run, Pass pass,
                         auto... /*unused*/) {
    check(Kernels::share(queue, run, *shape, pass), "the fused gradient kernel");
  };
  return method;
}

// Takes the models in turn, and each one's rows in parts whose layers fit in memory.
template <class T>
class BlasPasses {
 public:
  BlasPasses(TrainingWorkspace& workshop, const RunSetup& setup, const ParameterLayout& layout,
             Index part_rows, BumpAllocator& memory)
      : products_(&workshop.products),
        allow_tf32_(setup.allow_tf32),
        part_rows_(part_rows),
        last_biases_(layout.layers.back().biases),
        gathered_(memory.take<T>(part_rows * setup.table.cols)),
        network_(workshop.products, layout, setup.plan.activation, part_rows, true, memory) {}

  void operator()(const LaunchContext& queue, const DeviceRun<T>& run, Pass pass, Index rows,
                  std::span<const Progress> progress) const {
    products_->use(queue.stream, allow_tf32_);
    if (pass == Pass::gradient) check(Steps<T>::begin(queue, run), "the step's first kernel");
    for (Index model = 0; model < run.models; ++model) {
      for (Index first = 0; progress[model].running() && first < rows; first += part_rows_) {
        const TableRows<T> part =
            find_rows(queue, run, pass, model, first, std::min(part_rows_, rows - first));
        const T* parameters = run.parameters(model);
        T* gradient = run.gradient(model, 0);
        check(LayerPasses<T>::measure_loss(
                  queue, run.plan, part, network_.forward(queue, parameters, part),
                  {gradient + last_biases_, first > 0}, {run.loss_sum(model, 0), first > 0}),
              "the loss kernel");
        if (pass == Pass::gradient) network_.backward(queue, parameters, part, gradient, first > 0);
      }
    }
  }

 private:
  // A mini-batch is gathered, because only the device knows where a replayed step stands.
  TableRows<T> find_rows(const LaunchContext& queue, const DeviceRun<T>& run, Pass pass,
                         Index model, Index first, Index count) const {
    const TrainingPlan& plan = run.plan;
    if (pass == Pass::validation || plan.batch_size == plan.rows) {
      const Index row = first + (pass == Pass::validation ? plan.rows : 0);
      return {run.table + row * run.table_stride, run.table_stride, count};
    }
    const Index columns = plan.features + plan.targets;
    check(LayerPasses<T>::gather(queue, run, model, first, {gathered_, count, columns}),
          "the gather kernel");
    return {gathered_, columns, count};
  }

  CublasContext* products_;
  bool allow_tf32_;
  Index part_rows_;
  Index last_biases_;
  T* gathered_;
  BlasNetwork<T> network_;
};

template <class T>
KernelPlan<T> blas_method(TrainingWorkspace& workshop, const RunSetup& setup) {
  constexpr Index kMaxBytes = 512 << 20;
  constexpr Index kMaxRows = 1 << 16;
  constexpr Index kMinValidationRows = 4096;
  const TrainingPlan& plan = setup.plan;
  KernelPlan<T> method{TrainingPath::cublas, ParameterLayout(setup.widths), 1,
                       static_cast<int>(plan.targets)};
  const Index row_bytes =
      (setup.table.cols + BlasNetwork<T>::row_values(method.layout, true)) * sizeof(T);
  const Index wanted =
      std::max(plan.batch_size, std::min(plan.validation_rows, kMinValidationRows));
  const Index part_rows = std::clamp<Index>(workshop.gpu.working_bytes(kMaxBytes) / row_bytes, 1,
                                            std::min(wanted, kMaxRows));
  workshop.products.prepare();
  method.share = carve(workshop.layer_memory, [&](BumpAllocator& memory) {
    return BlasPasses<T>(workshop, setup, method.layout, part_rows, memory);
  });
  return method;
}

}  // namespace

template <class T>
KernelPlan<T> select_kernels(TrainingWorkspace& workshop, const RunSetup& setup, Index models) {
  if (workshop.device_context.kernel != GpuKernel::cublas) {
    if (setup.widths.size() == 2 && setup.plan.targets == 1 &&
        setup.plan.features <= LinearDescent<T>::kMaxFeatures) {
      return linear_method<T>(workshop.gpu, setup, models);
    }
    if (auto method = fused_method<T>(workshop.gpu, setup, models)) return *method;
  }
  return blas_method<T>(workshop, setup);
}

template KernelPlan<float> select_kernels(TrainingWorkspace&, const RunSetup&, Index);
template KernelPlan<double> select_kernels(TrainingWorkspace&, const RunSetup&, Index);

}  // namespace warpfit::cuda::training
