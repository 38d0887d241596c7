// Training as math/training/plan.hpp sets it out, a row at a time, in float64.
#pragma once

#include <random>
#include <vector>

#include "backend/training.hpp"

namespace warpfit::testing {

/// Dense parameters that keep each layer's outputs near the size of its inputs.
inline std::vector<double> random_parameters(const std::vector<Index>& widths, unsigned seed) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<float> normal;
  std::vector<double> parameters;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    for (Index k = 0; k < (widths[i - 1] + 1) * widths[i]; ++k) {
      parameters.push_back(normal(engine) / std::sqrt(static_cast<float>(widths[i - 1] + 1)));
    }
  }
  return parameters;
}

/// Each layer's inputs, and then the last one's outputs.
inline std::vector<std::vector<double>> plain_forward(const std::vector<Index>& widths,
                                                      Activation activation, const double* weights,
                                                      const double* x) {
  std::vector<std::vector<double>> levels{{x, x + widths[0]}};
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const Index inputs = widths[layer - 1];
    const Index outputs = widths[layer];
    std::vector<double> next(weights + inputs * outputs, weights + (inputs + 1) * outputs);
    for (Index i = 0; i < inputs; ++i) {
      for (Index o = 0; o < outputs; ++o) next[o] += levels.back()[i] * weights[i * outputs + o];
    }
    if (layer + 1 < widths.size()) {
      for (double& value : next) value = activate(activation, value);
    }
    levels.push_back(next);
    weights += (inputs + 1) * outputs;
  }
  return levels;
}

class PlainTrainer {
 public:
  /// `table` holds the setup's rows, densely.
  PlainTrainer(RunSetup setup, std::vector<double> table)
      : setup_(std::move(setup)), plan_(setup_.plan), table_(std::move(table)) {}

  /// Returns the losses of the epochs that it closed.
  std::vector<EpochLosses> advance(ModelState& model, Index steps) const {
    std::vector<EpochLosses> history;
    Progress& progress = model.progress;
    for (; steps > 0 && progress.running(); --steps) {
      if (!finish_step(plan_, progress, step(model))) continue;
      std::vector<double> unused(model.parameters.size());
      double held_out = 0;
      for (Index i = 0; i < plan_.validation_rows; ++i) {
        held_out += add_row(model.parameters, plan_.rows + i, unused);
      }
      history.push_back(finish_epoch(plan_, progress, held_out));
      if (plan_.keep_best && progress.at_best()) model.best_parameters = model.parameters;
    }
    return history;
  }

 private:
  double step(ModelState& model) const {
    const Progress& progress = model.progress;
    const Index rows = plan_.batch_rows(progress.batch);
    std::vector<double> gradient(model.parameters.size());
    double loss = 0;
    for (Index i = 0; i < rows; ++i) {
      const Index position = progress.batch * plan_.batch_size + i;
      const Index row = plan_.shuffle ? plan_.order(progress)(position) : position;
      loss += add_row(model.parameters, row, gradient);
    }
    const Updater<double> updater(plan_.update);
    const double rate = step_rate(plan_.update, progress.learning_rate, progress.step);
    std::size_t at = 0;
    for (std::size_t layer = 1; layer < setup_.widths.size(); ++layer) {
      const Index inputs = setup_.widths[layer - 1];
      for (Index i = 0; i <= inputs; ++i) {
        double l2 = i == inputs ? 0 : plan_.l2;
        if (i < std::ssize(setup_.feature_penalties)) l2 *= setup_.feature_penalties[i];
        for (Index o = 0; o < setup_.widths[layer]; ++o, ++at) {
          if (i == inputs && !plan_.train_biases) continue;
          double unused = 0;
          updater.update(
              rate, plan_.gradient_factor(rows) * gradient[at] + 2 * l2 * model.parameters[at],
              model.parameters[at], updater.moments >= 1 ? model.first_moments[at] : unused,
              updater.moments == 2 ? model.second_moments[at] : unused);
        }
      }
    }
    return loss;
  }

  /// Returns the row's loss, and adds its gradient.
  double add_row(const std::vector<double>& parameters, Index row,
                 std::vector<double>& gradient) const {
    const double* x = &table_[row * (plan_.features + plan_.targets)];
    const auto levels = plain_forward(setup_.widths, plan_.activation, parameters.data(), x);
    double loss = 0;
    std::vector<double> slopes;
    for (Index t = 0; t < plan_.targets; ++t) {
      const double error = levels.back()[t] - x[plan_.features + t];
      loss += loss_value(plan_.loss, plan_.huber_delta, error);
      slopes.push_back(loss_slope(plan_.loss, plan_.huber_delta, error));
    }
    std::size_t start = parameters.size();
    for (std::size_t layer = levels.size() - 1; layer > 0; --layer) {
      const std::vector<double>& inputs = levels[layer - 1];
      start -= (inputs.size() + 1) * slopes.size();
      std::vector<double> earlier(inputs.size());
      std::size_t at = start;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        for (const double slope : slopes) {
          earlier[i] += parameters[at] * slope;
          gradient[at++] += inputs[i] * slope;
        }
        earlier[i] = activation_gradient(plan_.activation, inputs[i], earlier[i]);
      }
      for (const double slope : slopes) gradient[at++] += slope;
      slopes = earlier;
    }
    return loss;
  }

  RunSetup setup_;
  TrainingPlan plan_;
  std::vector<double> table_;
};

}  // namespace warpfit::testing
