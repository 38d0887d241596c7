#include "cpu/training/objective.hpp"

#include "cpu/training/network.hpp"

namespace warpfit::cpu {
namespace {

template <class T>
class UnitObjective final : public Objective<T> {
 public:
  UnitObjective(const StepKernels<T>& kernels, const RunSetup& setup)
      : kernels_(kernels), plan_(setup.plan), layout_(setup.widths, 1) {
    // The kernel reads a chunk twice, so it should stay in the first-level cache.
    constexpr Index kChunkBytes = 4 << 10;
    const Index fitting = kChunkBytes / (setup.table.stride * Index{sizeof(T)});
    chunk_rows_ = std::min(round_up(fitting + 1, RowList<T>::kMultiple), RowList<T>::kLimit);
  }

  const ParameterLayout<T>& layout() const override { return layout_; }

  typename Objective<T>::Needs needs() const override {
    return {.workspace_values = 0,
            .chunk_rows = chunk_rows_,
            .row_cost = plan_.features / 2 + (plan_.shuffle ? 40 : 4)};
  }

  double sum(const Team& /*team*/, const T* parameters, const RowOrder<T>& order, Range positions,
             T* /*workspace*/, T* gradient) const override {
    if (gradient != nullptr) std::fill_n(gradient, layout_.size(), T{0});
    double loss = 0;
    RowList<T> list;
    for (Index first = positions.first; first < positions.end(); first += chunk_rows_) {
      order.list(positions.take(first, chunk_rows_), list);
      loss += kernels_.add_linear_gradient(plan_, parameters, list, gradient);
    }
    return loss;
  }

 private:
  const StepKernels<T>& kernels_;
  TrainingPlan plan_;
  ParameterLayout<T> layout_;
  Index chunk_rows_ = 0;
};

template <class T>
class NetworkObjective final : public Objective<T> {
 public:
  NetworkObjective(const StepKernels<T>& kernels, const RunSetup& setup)
      : kernels_(kernels),
        plan_(setup.plan),
        network_(kernels, setup.widths, setup.plan.activation) {}

  const ParameterLayout<T>& layout() const override { return network_.layout(); }

  typename Objective<T>::Needs needs() const override {
    return {.workspace_values = network_.backward_values(),
            .chunk_rows = network_.chunk_rows(),
            .row_cost = 3 * network_.row_cost()};
  }

  double sum(const Team& team, const T* parameters, const RowOrder<T>& order, Range positions,
             T* workspace, T* gradient) const override {
    double loss = 0;
    for (Index first = positions.first; first < positions.end(); first += network_.chunk_rows()) {
      const Range chunk = positions.take(first, network_.chunk_rows());
      loss += forward(team, parameters, order, chunk, workspace);
      if (gradient == nullptr) continue;
      network_.backward(team, parameters, chunk.count, workspace, gradient,
                        first != positions.first);
    }
    if (gradient != nullptr && !plan_.train_biases) {
      for (const LayerLayout& layer : layout().layers()) {
        std::fill_n(gradient + layer.row_offset(layer.inputs), layer.outputs, T{0});
      }
    }
    return loss;
  }

 private:
  /// Leaves the loss's slopes in place of the outputs.
  double forward(const Team& team, const T* parameters, const RowOrder<T>& order, Range chunk,
                 T* workspace) const {
    const Index features = plan_.features;
    const Index targets = plan_.targets;
    RowList<T> list;
    order.list(chunk, list);
    for (Index i = 0; i < chunk.count; ++i) {
      std::copy_n(list.rows[i], features, workspace + i * network_.input_stride());
    }
    T* outputs = network_.forward(team, parameters, chunk.count, workspace);
    const Index stride = network_.output_stride();
    for (Index i = 0; i < chunk.count; ++i) {
      for (Index t = 0; t < targets; ++t) outputs[i * stride + t] -= list.rows[i][features + t];
    }
    return kernels_.take_slopes(plan_, outputs, chunk.count * stride);
  }

  const StepKernels<T>& kernels_;
  TrainingPlan plan_;
  Network<T> network_;
};

}  // namespace

template <class T>
std::unique_ptr<Objective<T>> make_objective(const StepKernels<T>& kernels, const RunSetup& setup) {
  if (is_single_unit(setup)) return std::make_unique<UnitObjective<T>>(kernels, setup);
  return std::make_unique<NetworkObjective<T>>(kernels, setup);
}

template std::unique_ptr<Objective<float>> make_objective(const StepKernels<float>&,
                                                          const RunSetup&);
template std::unique_ptr<Objective<double>> make_objective(const StepKernels<double>&,
                                                           const RunSetup&);

}  // namespace warpfit::cpu
