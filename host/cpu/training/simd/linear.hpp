// A linear model of one target, read straight from the table's rows.

namespace warpfit::cpu::HWY_NAMESPACE {
namespace {

constexpr Index kGradientRows = 8;
/// Whole vectors of errors.
template <class T>
constexpr Index kErrorRows = std::max(kLanesOf<T>, kGradientRows);

/// errors = x w + b - y, for kErrorRows rows. Each row sums in a block of a vector. `tail` has the
/// factors of the block that holds y: the last weights, -1, and zeros.
template <class T>
HWY_INLINE void linear_errors(const T* const* rows, const T* parameters, Index features,
                              VectorOf<T> tail, Pacer& pacer, T* errors) {
  constexpr Index kVectors = kErrorRows<T> / kLanesOf<T>;
  Squares<T> sums[kVectors];
  const auto for_each_sum = [&](Index column, auto update) HWY_ATTR {
    pacer.request_next();
    WARPFIT_UNROLLED
    for (Index k = 0; k < kVectors; ++k) {
      WARPFIT_UNROLLED
      for (Index i = 0; i < kSide<T>; ++i) {
        update(sums[k].rows[i], load_blocks(kTag<T>, rows + k * kLanesOf<T> + i, column));
      }
    }
  };
  const Index last = features & -kSide<T>;
  for_each_sum(last, [&](auto& sum, auto values) HWY_ATTR { sum = values * tail; });
  for (Index j = 0; j < last; j += kSide<T>) {
    const auto weights = hn::LoadDup128(kTag<T>, parameters + j);
    for_each_sum(j, [&](auto& sum, auto x) HWY_ATTR { sum = hn::MulAdd(x, weights, sum); });
  }
  WARPFIT_UNROLLED
  for (Index k = 0; k < kVectors; ++k) {
    sums[k].transpose();
    auto total = hn::Set(kTag<T>, parameters[features]);
    WARPFIT_UNROLLED
    for (Index i = 0; i < kSide<T>; ++i) total += sums[k].rows[i];
    hn::StoreU(total, kTag<T>, errors + k * kLanesOf<T>);
  }
}

/// gradient += the sum of slope * x over kGradientRows rows. It spoils the rest of the last vector.
template <class T>
HWY_INLINE void add_scaled_rows(const T* const* rows, const T* slopes, Index features, Pacer& pacer,
                                T* gradient) {
  VectorOf<T> factors[kGradientRows];
  const T* starts[kGradientRows];
  WARPFIT_UNROLLED
  for (Index i = 0; i < kGradientRows; ++i) {
    factors[i] = hn::Set(kTag<T>, slopes[i]);
    starts[i] = rows[i];
  }
  for (Index j = 0; j < features; j += kLanesOf<T>) {
    WARPFIT_UNROLLED
    for (Index i = 0; i < kGradientRows * kLanesOf<T>; i += kErrorRows<T> * kSide<T>) {
      pacer.request_next();
    }
    auto sum = factors[0] * hn::LoadU(kTag<T>, starts[0] + j);
    WARPFIT_UNROLLED
    for (Index i = 1; i < kGradientRows; ++i) {
      sum = hn::MulAdd(factors[i], hn::LoadU(kTag<T>, starts[i] + j), sum);
    }
    hn::StoreU(sum + hn::LoadU(kTag<T>, gradient + j), kTag<T>, gradient + j);
  }
}

/// Two passes over the rows, each of which requests half as many later ones.
template <class T>
HWY_FLATTEN double add_linear_gradient(const TrainingPlan& plan, const T* parameters,
                                       const RowList<T>& list, T* gradient) {
  static_assert(RowList<T>::kMultiple % kErrorRows<T> == 0);
  const Index features = plan.features;
  const Index count = round_up(list.count, kErrorRows<T>);
  Pacer pacer(list.rows[0], list.ahead,
              list.ahead == 0 ? 0 : kErrorRows<T> * kSide<T> * sizeof(T) / 2);

  HWY_ALIGN T tail[kSide<T>] = {};
  const Index last_weights = features % kSide<T>;
  std::copy_n(parameters + features - last_weights, last_weights, tail);
  tail[last_weights] = -1;
  const auto tails = hn::LoadDup128(kTag<T>, tail);

  T errors[RowList<T>::kLimit];
  for (Index i = 0; i < list.count; i += kErrorRows<T>) {
    linear_errors(&list.rows[i], parameters, features, tails, pacer, errors + i);
  }
  std::fill(errors + list.count, errors + count, T{0});
  const double loss = take_slopes(plan, errors, count);
  if (gradient == nullptr) return loss;

  const double bias = plan.train_biases ? gradient[features] + sum_of(errors, count) : 0;
  for (Index i = 0; i < list.count; i += kGradientRows) {
    add_scaled_rows(&list.rows[i], errors + i, features, pacer, gradient);
  }
  gradient[features] = static_cast<T>(bias);
  std::fill(gradient + features + 1, gradient + round_up(features + 1, kLanesOf<T>), T{0});
  return loss;
}

template <class T>
HWY_FLATTEN bool step_by_rows(const TrainingPlan& shared_plan, const RowOrder<T>& shared_order,
                              Range positions, const Trainable<T>& shared_model,
                              Progress& shared_progress, T* scratch) {
  // Copies, which no store can be thought to change.
  const TrainingPlan plan = shared_plan;
  const RowOrder<T> order = shared_order;
  const Trainable<T> model = shared_model;
  Progress progress = shared_progress;
  const Updater<T> updater(plan.update);
  const Index features = plan.features;
  const auto delta = static_cast<T>(plan.huber_delta);
  const auto factor = static_cast<T>(plan.gradient_factor(1));
  // In the last vector, the 1 that multiplies the bias takes the place of y.
  const Index last = features / kLanesOf<T> * kLanesOf<T>;
  const auto of_x = hn::FirstN(kTag<T>, features - last);
  const auto one =
      hn::IfThenElseZero(hn::FirstN(kTag<T>, features - last + 1), hn::Set(kTag<T>, 1));
  const auto bias_input = plan.train_biases ? one : hn::Zero(kTag<T>);

  // Each step waits for the one before, which leaves the processor time to fetch a later row. Rows
  // and rates also come of long chains of arithmetic, so they are found a block at a time, where
  // those overlap.
  constexpr Index kAhead = 16;
  constexpr Index kBlock = 32;
  const T* rows[kBlock + kAhead];
  T rates[kBlock];
  const auto find_rows = [&](Index first, Index count, const T** out) HWY_ATTR {
    for (Index k = 0; k < count; ++k) {
      out[k] = order.row_at(positions.first + std::min(first + k, positions.count - 1));
    }
  };
  find_rows(0, kAhead, rows + kBlock);

  bool ended = false;
  for (Index i = 0; i < positions.count; ++i) {
    const Index place = i % kBlock;
    if (place == 0) {
      std::copy_n(rows + kBlock, kAhead, rows);
      find_rows(i + kAhead, kBlock, rows + kAhead);
      for (Index k = 0; k < kBlock; ++k) {
        rates[k] =
            static_cast<T>(step_rate(plan.update, progress.learning_rate, progress.step + k));
      }
    }
    order.request(rows[place + kAhead]);
    const T* row = rows[place];
    const auto tail = hn::LoadU(kTag<T>, row + last);
    hn::StoreU(hn::IfThenElse(of_x, tail, bias_input), kTag<T>, scratch + last);
    auto sum = hn::IfThenElse(of_x, tail, one) * hn::LoadU(kTag<T>, model.parameters + last);
    auto other_sum = hn::Zero(kTag<T>);  // The two take turns, which halves the wait.
    for (Index j = 0; j < last; j += kLanesOf<T>) {
      const auto x = hn::LoadU(kTag<T>, row + j);
      hn::StoreU(x, kTag<T>, scratch + j);
      other_sum = hn::MulAdd(x, hn::LoadU(kTag<T>, model.parameters + j), other_sum);
      std::swap(sum, other_sum);
    }
    const T error = hn::GetLane(hn::SumOfLanes(kTag<T>, sum + other_sum)) - row[features];
    update_all(updater, rates[place], factor * loss_slope(plan.loss, delta, error), scratch, model,
               {0, last + kLanesOf<T>});
    ended = finish_step(plan, progress, loss_value(plan.loss, delta, error));
  }
  shared_progress = progress;
  return ended;
}

}  // namespace
}  // namespace warpfit::cpu::HWY_NAMESPACE
