// Activations, losses and updates, value by value. Most are plain loops over the maths that the GPU
// shares, which the compiler turns into vector code once each choice is a constant.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

/// Calls body(a constant equal to `choice`), if that is among `kChoices`.
template <auto... kChoices, class Choice, class Body>
HWY_INLINE void with_constant(Choice choice, Body body) {
  ((choice == kChoices ? body(std::integral_constant<Choice, kChoices>()) : void()), ...);
}

/// Calls body(i) for each i in whole vectors. The calls must be independent.
template <class T, class Body>
HWY_INLINE void for_each_value(Index first, Index count, Body body) {
  // The mask tells the compiler that no values are left over.
  const Index whole = count & -kLanesOf<T>;
  WARPFIT_IVDEP
  for (Index i = 0; i < whole; ++i) body(first + i);
}

template <class T>
HWY_INLINE VectorOf<T> sigmoid(VectorOf<T> input) {
  const auto one = hn::Set(kTag<T>, 1);
  const auto largest_exponent = hn::Set(kTag<T>, sizeof(T) == 4 ? 87 : 706);
  return one / (one + hn::Exp(kTag<T>, hn::Min(hn::Neg(input), largest_exponent)));
}

template <class T>
void activate_all(Activation activation, T* values, Index count) {
  if (activation == Activation::relu) {
    for_each_value<T>(0, count,
                      [=](Index i) { values[i] = activate(Activation::relu, values[i]); });
  }
  with_constant<Activation::tanh, Activation::sigmoid>(activation, [=](auto kind) HWY_ATTR {
    for (Index i = 0; i < count; i += kLanesOf<T>) {
      const auto input = hn::LoadU(kTag<T>, values + i);
      const auto output = kind == Activation::tanh ? hn::Tanh(kTag<T>, input) : sigmoid<T>(input);
      hn::StoreU(hn::IfThenElse(hn::IsNaN(input), input, output), kTag<T>, values + i);
    }
  });
}

template <class T>
void pass_back(Activation activation, const T* outputs, T* gradients, Index count) {
  with_constant<Activation::relu, Activation::tanh, Activation::sigmoid>(
      activation, [=](auto kind) HWY_ATTR {
        for_each_value<T>(0, count, [=](Index i) {
          gradients[i] = activation_gradient(kind(), outputs[i], gradients[i]);
        });
      });
}

/// In float64.
template <class T>
HWY_INLINE double sum_of(const T* values, Index count) {
  Vector sum = hn::Zero(kDoubles);
  for (Index i = 0; i < count; i += kLanes) sum += load(values + i);
  return hn::GetLane(hn::SumOfLanes(kDoubles, sum));
}

template <class T>
double take_slopes(const TrainingPlan& plan, T* errors, Index count) {
  constexpr Index kPiece = 128;
  const auto delta = static_cast<T>(plan.huber_delta);
  double sum = 0;
  for (Index first = 0; first < count; first += kPiece) {
    const Index size = std::min(kPiece, count - first);
    T losses[kPiece];
    with_constant<Loss::squared, Loss::absolute, Loss::huber>(plan.loss, [&](auto loss) HWY_ATTR {
      for_each_value<T>(0, size, [&](Index i) {
        const T error = errors[first + i];
        losses[i] = loss_value(loss(), delta, error);
        errors[first + i] = loss_slope(loss(), delta, error);
      });
    });
    sum += sum_of(losses, size);
  }
  return sum;
}

template <class T>
void add_all(const T* terms, T* sums, Index count) {
  for_each_value<T>(0, count, [=](Index i) { sums[i] += terms[i]; });
}

template <class T>
HWY_INLINE void update_all(const Updater<T>& shared_updater, T rate, T factor, const T* gradient,
                           const Trainable<T>& shared_model, Range range) {
  // Copies, which no store can be thought to change.
  const Updater<T> updater = shared_updater;
  const Trainable<T> model = shared_model;
  const auto each = [&](auto update) HWY_ATTR {
    if (model.penalties == nullptr) {
      for_each_value<T>(range.first, range.count,
                        [&](Index i) { update(i, factor * gradient[i]); });
      return;
    }
    for_each_value<T>(range.first, range.count, [&](Index i) {
      update(i, factor * gradient[i] + model.penalties[i] * model.parameters[i]);
    });
  };
  if (updater.moments == 0) {
    each([&](Index i, T slope) { updater.sgd(rate, slope, model.parameters[i]); });
  } else if (updater.moments == 1) {
    each([&](Index i, T slope) {
      updater.sgd(rate, slope, model.parameters[i], model.first_moments[i]);
    });
  } else {
    each([&](Index i, T slope) {
      updater.update(rate, slope, model.parameters[i], model.first_moments[i],
                     model.second_moments[i]);
    });
  }
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
