#include "cpu/predict.hpp"

#include <cmath>
#include <numeric>
#include <optional>

#include "cpu/term_reader.hpp"

namespace warpfit::cpu {
namespace {

/// Targets that share one reading of x.
constexpr Index kMaxTargets = Reader::kMaxUnshiftedColumns;

/// Many columns are read a few at a time, and each in long runs, which the memory serves faster.
Index panels_at_once(const LinearModel& model, const InputView& x) {
  return x.layout != Layout::row_major && x.cols > 8 && model.targets <= 2 ? 8 : 1;
}

/// NaN if a weight is negative.
double sum_weights(std::span<const double> weights) {
  return std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(),
                               [](double weight) { return weight < 0 ? NAN : weight; });
}

/// Forms float64 predictions, a panel at a time.
class Predictor {
 public:
  Predictor(const Kernels& kernels, const LinearModel& model, const InputView& x)
      : kernels_(kernels),
        model_(model),
        x_(x),
        terms_(model.terms()),
        reader_(Reader::for_streaming(kernels, {x, {}}, kernels.prediction_rows)),
        shape_(Panel::shaped(reader_.shape().rows * panels_at_once(model, x),
                             std::min(model.targets, kMaxTargets))),
        segments_(x.rows, shape_.rows, (terms_ + 1) * divide_up(model.targets, 4) + model.targets) {
    if (model.degrees.empty()) return;
    powers_.emplace(kernels, Dataset{.x = x, .degrees = model.degrees}, TermScaling{},
                    reader_.shape(), kernels.prediction_rows, Precision::rough);
  }

  Index tasks() const { return segments_.count(); }
  /// The largest panel of predictions.
  const Panel& shape() const { return shape_; }
  /// The values that `run` needs at `memory`.
  Index memory_values() const {
    return shape_.size() + reader_.shape().size() + (powers_ ? powers_->root_values() : 0);
  }

  /// Calls use(region of rows and targets, its predictions) until the task's rows are covered.
  template <class Use>
  void run(Index task, double* memory, Use use) const {
    for (Index first = 0; first < model_.targets; first += kMaxTargets) {
      const Range targets = Range{0, model_.targets}.take(first, kMaxTargets);
      const Panel sums{memory, shape_.rows, targets.count, 1, shape_.stride};
      const Range rows = segments_[task];
      for (Index row = rows.first; row < rows.end(); row += shape_.rows) {
        const Range part = rows.take(row, shape_.rows);
        predict(part, targets, sums, memory + shape_.size());
        use(Region{part, targets}, sums);
      }
    }
  }

 private:
  void predict(Range rows, Range targets, const Panel& sums, double* memory) const {
    if (terms_ == 0) {
      for (Index t = 0; t < targets.count; ++t) {
        std::fill_n(sums.strip(t), sums.rows, model_.intercepts[targets.first + t]);
      }
      return;
    }
    // `place` is the region's, among the rows of x and the terms.
    const auto add = [&](const InputView& x, const Region& region, const Region& place) {
      const Index term = place.columns.first;
      for (Index t = 0; t < targets.count; ++t) {
        const Index target = targets.first + t;
        kernels_.add_predictions(x, region, &model_.coefficients[target * terms_ + term],
                                 term == 0 ? &model_.intercepts[target] : nullptr,
                                 sums.strip(t) + (place.rows.first - rows.first));
      }
    };
    // A panel pads the last rows, and spares each target its own conversion or transposition.
    const bool direct = !powers_ && targets.count <= 2;
    const Range body{rows.first, direct ? rows.count - rows.count % kernels_.prediction_rows : 0};
    const Index width = x_.layout == Layout::row_major ? terms_ : reader_.shape().columns;
    for (Index j = 0; j < terms_ && body.count > 0; j += width) {
      const Region region{body, Range{0, terms_}.take(j, width)};
      add(x_, region, region);
    }
    double* roots = memory + reader_.shape().size();
    reader_.for_each_region(
        {rows.take(body.end(), rows.count), {0, terms_}}, [&](const Region& region) {
          if (powers_ && region.columns.first == 0) powers_->weigh(region.rows, roots);
          const Panel panel =
              powers_ ? powers_->read(region, roots, memory).high : reader_.read(region, memory);
          add(panel.view(), {{0, panel.rows}, {0, panel.columns}}, region);
        });
  }

  const Kernels& kernels_;
  const LinearModel& model_;
  const InputView& x_;
  Index terms_;
  Reader reader_;
  std::optional<TermReader> powers_;
  Panel shape_;
  Segments segments_;
};

}  // namespace

void predict(CpuContext& cpu_context, const LinearModel& model, const InputView& x,
             const OutputView& out) {
  const Predictor predictor(cpu_context.kernels(), model, x);
  const Index step = row_step(out);
  cpu_context.run(predictor.tasks(), predictor.memory_values(), [&](Index task, double* slot) {
    predictor.run(task, slot, [&](const Region& region, const Panel& sums) {
      for (Index t = 0; t < region.columns.count; ++t) {
        std::byte* to = column_bytes(out, region.columns.first + t) +
                        region.rows.first * step * value_bytes(out.type);
        cpu_context.kernels().write_values(sums.strip(t), region.rows.count, out.type, to, step);
      }
    });
  });
}

std::vector<double> squared_errors(CpuContext& cpu_context, const LinearModel& model,
                                   const Dataset& data, std::span<const double> scale) {
  const Kernels& kernels = cpu_context.kernels();
  const Predictor predictor(kernels, model, data.x);
  const Reader y_reader(kernels, {data.y, {}}, predictor.shape(), 1);
  const Reader weight_reader(kernels, {data.weights, {}}, Panel::shaped(predictor.shape().rows, 1),
                             1);
  // A slot holds the predictor's memory, a panel of y, one of weights, and then the sums.
  const Index y_offset = predictor.memory_values();
  const Index weights_offset = y_offset + y_reader.shape().size();
  const Index sums_offset = weights_offset + (data.weighted() ? weight_reader.shape().size() : 0);
  const Index sum_count = model.targets + data.weights.cols;

  const auto compute = [&](Index task, double* slot) {
    double* errors = slot + sums_offset;
    std::fill_n(errors, sum_count, 0.0);
    predictor.run(task, slot, [&](const Region& region, const Panel& predictions) {
      const Panel y = y_reader.read(region, slot + y_offset);
      const double* weights = nullptr;
      if (data.weighted()) {
        weights = weight_reader.read({region.rows, {0, 1}}, slot + weights_offset).values;
        if (region.columns.first == 0)
          errors[model.targets] += sum_weights({weights, weights + y.rows});
      }
      for (Index t = 0; t < y.columns; ++t) {
        const Index target = region.columns.first + t;
        errors[target] += kernels.squared_distance(y.strip(t), predictions.strip(t), weights,
                                                   y.rows, scale[target]);
      }
    });
  };
  std::vector<double> high(sum_count);
  std::vector<double> low(sum_count);
  cpu_context.run(predictor.tasks(), sums_offset + sum_count, compute, [&](Index, double* slot) {
    kernels.add_compensated(slot + sums_offset, sum_count, high.data(), low.data());
  });
  for (Index t = 0; t < sum_count; ++t) {
    // An infinite sum's rounding error is NaN.
    if (std::isfinite(high[t])) high[t] += low[t];
  }
  return high;
}

}  // namespace warpfit::cpu
