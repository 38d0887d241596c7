#include "cuda/training/network_predictor.hpp"

#include "cuda/training/blas_network.hpp"
#include "cuda/training/fused_shape.hpp"
#include "kernels/common/store_words.hpp"

namespace warpfit::cuda::training {
namespace {

// Takes up to `rows` scaled rows, which it finds at `inputs`, through the layers.
struct Layers {
  Index rows;
  void* inputs;
  std::function<void*(Index count)> apply;
};

// An upload waits for the stream, which a graph's capture forbids. Kernel arguments need no wait,
// but are slower for a large model.
template <class T>
void send_parameters(const Gpu& gpu, const NetworkModel& model, const ParameterLayout& layout,
                     bool may_wait, T* to) {
  std::vector<double> flat;
  for (const Layer& layer : model.layers) {
    flat.insert(flat.end(), layer.weights.begin(), layer.weights.end());
    flat.insert(flat.end(), layer.biases.begin(), layer.biases.end());
  }
  std::vector<T> stored;
  layout.append(flat, stored);
  stored.resize(stored.size() + stored.size() % 2);  // Whole words.
  if (may_wait) {
    gpu.upload<T>(stored, to);
  } else {
    check(store_words(gpu.queue(), std::as_bytes(std::span(stored)), to), "the store_words kernel");
  }
}

template <class T, class Arena>
Layers prepare_layers(TrainingWorkspace& workshop, const NetworkModel& model, Index rows,
                      bool may_wait, Arena& memory) {
  const LaunchContext& queue = workshop.gpu.queue();
  std::vector<Index> widths{model.features()};
  for (const Layer& layer : model.layers) widths.push_back(layer.outputs);
  ParameterLayout layout(widths, kPackValues<T>);
  const std::optional<FusedShape> shape = workshop.device_context.kernel == GpuKernel::cublas
                                              ? std::nullopt
                                              : fit_to_block(queue, layout, sizeof(T), false);
  if (!shape) layout = ParameterLayout(widths);

  constexpr Index kMaxBytes = 64 << 20;
  const Index features = model.features();
  const Index row_values =
      features + (shape ? model.targets() : BlasNetwork<T>::row_values(layout, false));
  rows = std::clamp<Index>(workshop.gpu.working_bytes(kMaxBytes) / sizeof(T) / row_values, 1, rows);
  if (!shape) {
    workshop.products.prepare();
    workshop.products.use(queue.stream, false);
  }
  T* parameters = nullptr;
  Layers layers = carve(memory, [&](BumpAllocator& carver) -> Layers {
    parameters = carver.take<T>(layout.size + 1);
    T* inputs = carver.take<T>(rows * features);
    if (!shape) {
      const BlasNetwork<T> network(workshop.products, layout, model.activation, rows, false,
                                   carver);
      return {rows, inputs, [=](Index count) {
                return network.forward(queue, parameters, {inputs, features, count}).values;
              }};
    }
    DeviceRun<T> run{
        .plan = {.features = features, .targets = model.targets(), .activation = model.activation},
        .table = inputs,
        .table_stride = features,
        .size = layout.size,
        .states = parameters};
    return {rows, inputs,
            [=, outputs = carver.take<T>(rows * model.targets())](Index count) mutable {
              run.plan.validation_rows = count;
              check(FusedNetwork<T>::predict(queue, run, *shape, outputs),
                    "the fused prediction kernel");
              return outputs;
            }};
  });
  send_parameters(workshop.gpu, model, layout, may_wait, parameters);
  return layers;
}

}  // namespace

ChunkWork NetworkPredictor::work_for(const NetworkModel& model, const InputView& x, Use use,
                                     const Finish& finish) {
  const bool may_wait = use == Use::errors || x.memory == Memory::host;
  const Layers layers = with_scalar(model.precision, [&]<class T>(T) {
    return prepare_layers<T>(workshop_, model, x.rows, may_wait, memory_);
  });
  // One table, so that it costs one launch.
  std::vector<double> map = model.feature_scaling.offsets;
  map.insert(map.end(), model.target_scaling.offsets.begin(), model.target_scaling.offsets.end());
  for (const double scale : model.feature_scaling.scales) map.push_back(1 / scale);
  for (const double scale : model.target_scaling.scales) {
    map.push_back(use == Use::errors ? 1 / scale : scale);
  }
  const double* offsets = workshop_.device_context.arguments.send<double>(map);
  const double* factors = offsets + map.size() / 2;

  return [=, this, &model](const Chunk& chunk) {
    for (Index first = 0; first < chunk.data.rows; first += layers.rows) {
      const Index count = std::min(layers.rows, chunk.data.rows - first);
      const ScaledData part{chunk.data.slice(first, count), offsets, factors};
      check(scale_rows(gpu_.queue(), part, {layers.inputs, model.features(), model.precision}),
            "the scaling kernel");
      finish({layers.apply(count), model.targets(), model.precision}, part);
    }
  };
}

void NetworkPredictor::predict(const NetworkModel& model, const InputView& x,
                               const OutputView& out) {
  const auto write = [&](DenseRows outputs, const ScaledData& rows) {
    check(unscale_outputs(gpu_.queue(), outputs, rows), "the unscaling kernel");
  };
  workshop_.device_context.uploader.transform(x, out, work_for(model, x, Use::predictions, write));
}

std::vector<double> NetworkPredictor::squared_errors(const NetworkModel& model,
                                                     const Dataset& data) {
  const Index targets = model.targets();
  std::vector<double> slabs(slab_count(gpu_.queue(), targets) * targets);
  auto* device_slabs = slab_sums_.reserve<double>(std::ssize(slabs));
  gpu_.zero(device_slabs, slabs.size() * sizeof(double));
  const auto add = [&](DenseRows outputs, const ScaledData& rows) {
    check(add_output_errors(gpu_.queue(), outputs, rows, device_slabs), "the squared-error kernel");
  };
  workshop_.device_context.uploader.read(data, work_for(model, data.x, Use::errors, add));
  gpu_.download(device_slabs, std::span(slabs));
  std::vector<double> sums(targets);
  for (Index i = 0; i < std::ssize(slabs); ++i) sums[i % targets] += slabs[i];
  return sums;
}

}  // namespace warpfit::cuda::training
