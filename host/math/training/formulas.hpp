// The arithmetic of one training step, for host and device. T is float or double. V is T, or a
// compiler vector of T: the functions that take one use only operators.
#pragma once

#include <cmath>

#include "base/host_device.hpp"
#include "warpfit/training.hpp"

namespace warpfit {

/// `factor` is 1 / ColumnScaling::scales.
WARPFIT_HOST_DEVICE inline double scale_value(double raw, double offset, double factor) {
  return (raw - offset) * factor;
}

WARPFIT_HOST_DEVICE inline double unscale_value(double scaled, double offset, double scale) {
  return scaled * scale + offset;
}

/// A NaN stays one.
template <class T>
WARPFIT_HOST_DEVICE inline T activate(Activation activation, T input) {
  if (activation == Activation::relu) return input < 0 ? T{0} : input;
  if (activation == Activation::tanh) return std::tanh(input);
  if (activation == Activation::sigmoid) return 1 / (1 + std::exp(-input));
  return input;
}

/// The gradient at an activation's input, from its output and the gradient there.
template <class V>
WARPFIT_HOST_DEVICE inline V activation_gradient(Activation activation, V output, V gradient) {
  if (activation == Activation::relu) return output > 0 ? gradient : V{};
  if (activation == Activation::tanh) return gradient * (1 - output * output);
  if (activation == Activation::sigmoid) return gradient * output * (1 - output);
  return gradient;
}

/// The derivative of `loss_value` in error = prediction - target.
template <class V, class T>
WARPFIT_HOST_DEVICE inline V loss_slope(Loss loss, T delta, V error) {
  if (loss == Loss::squared) return error + error;
  if (loss == Loss::absolute) return error > 0 ? V{} + 1 : (error < 0 ? V{} - 1 : V{});
  return error > delta ? V{} + delta : (error < -delta ? V{} - delta : error);
}

template <class V, class T>
WARPFIT_HOST_DEVICE inline V loss_value(Loss loss, T delta, V error) {
  if (loss == Loss::squared) return error * error;
  const V slope = loss_slope(loss, delta, error);
  return loss == Loss::absolute ? slope * error : slope * (error - slope / 2);
}

/// How parameters follow their gradients.
struct UpdateRule {
  Optimizer optimizer = Optimizer::sgd;
  bool nesterov = false;
  double momentum = 0;
  double beta1 = 0;
  double beta2 = 0;
  double epsilon = 0;
  Schedule schedule = Schedule::constant;
  double decay = 0;
  double decay_power = 1;

  /// How many values the optimiser keeps for each parameter.
  WARPFIT_HOST_DEVICE int moments() const {
    if (optimizer == Optimizer::adam) return 2;
    return momentum != 0 ? 1 : 0;
  }
};

WARPFIT_HOST_DEVICE inline double whole_power(double base, Index exponent) {
  double result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (base < 0x1p-60) return 0;  // Lost beside 1, and on its way to slow subnormal numbers.
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

/// The `rate` of the updates below at `step`, from 0: the schedule, and Adam's bias correction.
WARPFIT_HOST_DEVICE inline double step_rate(const UpdateRule& rule, double learning_rate,
                                            Index step) {
  double rate = learning_rate;
  const double time = rule.decay * static_cast<double>(step);
  if (rule.schedule == Schedule::exponential) rate *= std::exp(-time);
  if (rule.schedule == Schedule::inverse_time) {
    if (rule.decay_power == 0.25) {  // scikit-learn's default, at a fraction of the cost of pow.
      rate /= std::sqrt(std::sqrt(1 + time));
    } else {
      rate /= rule.decay_power == 1 ? 1 + time : std::pow(1 + time, rule.decay_power);
    }
  }
  if (rule.optimizer != Optimizer::adam) return rate;
  return rate * std::sqrt(1 - whole_power(rule.beta2, step + 1)) /
         (1 - whole_power(rule.beta1, step + 1));
}

/// An UpdateRule's constants in the precision of a run, and Keras's updates.
template <class T>
struct Updater {
  WARPFIT_HOST_DEVICE explicit Updater(const UpdateRule& rule)
      : momentum(static_cast<T>(rule.momentum)),
        first_gain(static_cast<T>(1 - rule.beta1)),
        second_gain(static_cast<T>(1 - rule.beta2)),
        epsilon(static_cast<T>(rule.epsilon)),
        moments(rule.moments()),
        nesterov(rule.nesterov) {}

  template <class V>
  WARPFIT_HOST_DEVICE void sgd(T rate, V gradient, V& parameter) const {
    parameter -= rate * gradient;
  }

  template <class V>
  WARPFIT_HOST_DEVICE void sgd(T rate, V gradient, V& parameter, V& velocity) const {
    velocity = momentum * velocity - rate * gradient;
    parameter += nesterov ? momentum * velocity - rate * gradient : velocity;
  }

  template <class V, class Root>
  WARPFIT_HOST_DEVICE void adam(T rate, V gradient, V& parameter, V& first, V& second,
                                Root square_root) const {
    first += (gradient - first) * first_gain;
    second += (gradient * gradient - second) * second_gain;
    parameter -= rate * first / (square_root(second) + epsilon);
  }

  /// Whichever of those the rule names. Moments that it does not keep are not touched.
  WARPFIT_HOST_DEVICE void update(T rate, T gradient, T& parameter, T& first, T& second) const {
    if (moments == 0) {
      sgd(rate, gradient, parameter);
    } else if (moments == 1) {
      sgd(rate, gradient, parameter, first);
    } else {
      adam(rate, gradient, parameter, first, second, [](T value) { return std::sqrt(value); });
    }
  }

  T momentum;
  T first_gain;
  T second_gain;
  T epsilon;
  int moments;
  bool nesterov;
};

}  // namespace warpfit
