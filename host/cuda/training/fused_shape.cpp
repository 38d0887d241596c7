#include "cuda/training/fused_shape.hpp"

namespace warpfit::cuda::training {
namespace {

struct Choice {
  int tile_rows;
  int stage_rows;
  bool holds_moments;
};

// From the fastest to the smallest. Blocks that share a batch skip the first, which leaves room for
// two on a multiprocessor.
constexpr Choice kChoices[] = {
    {32, 256, true}, {32, 64, true}, {32, 32, false}, {16, 16, false}, {8, 8, false}};

FusedShape arrange(const ParameterLayout& layout, Index value_bytes, Choice choice, int moments) {
  const auto narrow = [](Index value) { return static_cast<int>(value); };
  const int target_column = Quads::of(layout.layers.front().inputs).width();
  const Index columns = target_column + layout.layers.back().outputs;
  FusedShape shape{.stage = {.rows = choice.stage_rows,
                             .spare_rows = FusedShape::kRowMultiple - 1,
                             .stride = narrow(odd_multiple(columns, 16 / value_bytes)),
                             .target_column = target_column},
                   .tile_rows = choice.tile_rows,
                   .values = narrow(2 * layout.size)};
  for (const StoredLayer& layer : layout.layers) {
    shape.layers[shape.layer_count++] = {.outputs = narrow(layer.outputs),
                                         .input_quads = Quads::of(layer.inputs),
                                         .output_quads = Quads::of(layer.outputs),
                                         .stride = narrow(layer.stride),
                                         .weights = narrow(layer.weights),
                                         .biases = narrow(layer.biases),
                                         .tile = shape.values};
    shape.values += narrow(layer.stride * 2 * choice.tile_rows);
  }
  if (choice.holds_moments && moments > 0) {
    shape.moments = shape.values;
    shape.values += narrow(moments * layout.size);
  }
  return shape;
}

}  // namespace

std::optional<FusedShape> fit_to_block(const LaunchContext& queue, const ParameterLayout& layout,
                                       Index value_bytes, bool resident, int moments) {
  if (layout.size * value_bytes > queue.shared_bytes ||
      std::ssize(layout.layers) > FusedShape::kMaxLayers) {
    return std::nullopt;
  }
  for (const Choice choice : std::span(kChoices).subspan(resident ? 0 : 1)) {
    const FusedShape shape = arrange(layout, value_bytes, choice, resident ? moments : 0);
    if (shape.stage.bytes(value_bytes, shape.values) <= queue.shared_bytes) return shape;
  }
  return std::nullopt;
}

}  // namespace warpfit::cuda::training
