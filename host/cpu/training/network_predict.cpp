#include "cpu/training/network_predict.hpp"

#include "cpu/training/buffer.hpp"
#include "cpu/training/network.hpp"
#include "cpu/training/scale_rows.hpp"

namespace warpfit::cpu {
namespace {

std::vector<Index> widths_of(const NetworkModel& model) {
  std::vector<Index> widths{model.features()};
  for (const Layer& layer : model.layers) widths.push_back(layer.outputs);
  return widths;
}

ColumnMap map_of(const ColumnScaling& scaling) {
  ColumnMap map{scaling.offsets, scaling.scales};
  for (double& factor : map.factors) factor = 1 / factor;
  return map;
}

/// Forms scaled predictions, a chunk at a time.
template <class T>
class NetworkPredictor {
 public:
  NetworkPredictor(const Kernels& kernels, const NetworkModel& model, const InputView& x)
      : network_(kernels.training->of<T>(), widths_of(model), model.activation),
        parameters_(network_.layout().size()),
        map_(map_of(model.feature_scaling)),
        rows_{{x, {}}, 0, x.rows},
        segments_(x.rows, network_.chunk_rows(), network_.row_cost()) {
    for (Index i = 0; i < std::ssize(model.layers); ++i) {
      const LayerLayout& layer = network_.layout().layers()[i];
      const auto store = [&](const std::vector<double>& values, Range rows) {
        ParameterLayout<T>::store(values.data(), layer, rows, parameters_.data());
      };
      store(model.layers[i].weights, {0, layer.inputs});
      store(model.layers[i].biases, {layer.inputs, 1});
    }
  }

  Index tasks() const { return segments_.count(); }
  /// The values that `run` needs at `memory`.
  Index memory_values() const { return network_.forward_values() * sizeof(T) / sizeof(double); }

  /// Calls use(rows, target, its first prediction, the step to the next) until the task's rows are
  /// covered.
  template <class Use>
  void run(Index task, double* memory, Use use) const {
    T* workspace = new (memory) T[network_.forward_values()]();
    const Range segment = segments_[task];
    for (Index first = segment.first; first < segment.end(); first += network_.chunk_rows()) {
      const Range rows = segment.take(first, network_.chunk_rows());
      scale_rows(rows_, rows, map_, workspace, network_.input_stride());
      const T* outputs = network_.forward({}, parameters_.data(), rows.count, workspace);
      for (Index t = 0; t < network_.layout().layers().back().outputs; ++t) {
        use(rows, t, outputs + t, network_.output_stride());
      }
    }
  }

 private:
  Network<T> network_;
  Buffer<T> parameters_;
  ColumnMap map_;
  RowSet rows_;
  Segments segments_;
};

}  // namespace

void predict(CpuContext& cpu_context, const NetworkModel& model, const InputView& x,
             const OutputView& out) {
  const Index out_step = row_step(out);
  with_scalar(model.precision, [&]<class T>(T) {
    const auto write = [&](Range rows, Index target, const T* scaled, Index step) {
      const double offset = model.target_scaling.offsets[target];
      const double scale = model.target_scaling.scales[target];
      with_scalar(out.type, [&]<class Out>(Out) {
        Out* to = column_start<Out>(out, target) + rows.first * out_step;
        for (Index i = 0; i < rows.count; ++i) {
          to[i * out_step] = static_cast<Out>(unscale_value(scaled[i * step], offset, scale));
        }
      });
    };
    const NetworkPredictor<T> predictor(cpu_context.kernels(), model, x);
    cpu_context.run(predictor.tasks(), predictor.memory_values(),
                    [&](Index task, double* slot) { predictor.run(task, slot, write); });
  });
}

std::vector<double> squared_errors(CpuContext& cpu_context, const NetworkModel& model,
                                   const Dataset& data) {
  const ColumnMap map = map_of(model.target_scaling);
  const Index y_step = row_step(data.y);
  std::vector<double> totals(model.targets());
  with_scalar(model.precision, [&]<class T>(T) {
    const NetworkPredictor<T> predictor(cpu_context.kernels(), model, data.x);
    // A slot holds the predictor's memory, and then a sum for each target.
    const Index sums_at = predictor.memory_values();
    const auto compute = [&](Index task, double* slot) {
      double* sums = slot + sums_at;
      std::fill_n(sums, totals.size(), 0.0);
      predictor.run(task, slot, [&](Range rows, Index target, const T* scaled, Index step) {
        with_scalar(data.y.type, [&]<class Y>(Y) {
          const Y* y = column_start<const Y>(data.y, target) + rows.first * y_step;
          double sum = 0;
          for (Index i = 0; i < rows.count; ++i) {
            const double error =
                scale_value(y[i * y_step], map.offsets[target], map.factors[target]) -
                scaled[i * step];
            sum += error * error;
          }
          sums[target] += sum;
        });
      });
    };
    cpu_context.run(predictor.tasks(), sums_at + model.targets(), compute,
                    [&](Index, double* slot) {
                      for (Index t = 0; t < model.targets(); ++t) totals[t] += slot[sums_at + t];
                    });
  });
  return totals;
}

}  // namespace warpfit::cpu
