#include "batched/single_fits.hpp"

#include <algorithm>
#include <cmath>

#include "backend/row_passes.hpp"
#include "batched/arrays.hpp"
#include "batched/window_moments.hpp"
#include "warpfit/inference.hpp"
#include "warpfit/ridge.hpp"

namespace warpfit::many {
namespace {

// A window's moments are merged from chunks of 2^kMomentChunkBits rows.
constexpr int kMomentChunkBits = 7;
// With fewer estimated digits from its moments, a well-conditioned window is fitted from its rows.
constexpr double kMinMomentDigits = 10;

// One fit's share of each output.
struct SingleFit {
  explicit SingleFit(const ManyFits& results)
      : coefficients(results.targets * results.terms, undefined()),
        std_errors(coefficients),
        residual_sd(results.targets, undefined()),
        r_squared(residual_sd),
        rmse(residual_sd) {}

  ManyStatus status = ManyStatus::too_few_rows;
  Index rows_used = 0;
  std::vector<double> coefficients;
  std::vector<double> std_errors;
  std::vector<double> residual_sd;
  std::vector<double> r_squared;
  std::vector<double> rmse;
};

// What least squares and ridge share. False if there are no numbers.
template <class AnyFit>
bool take_fit(const AnyFit& fit, SingleFit& single) {
  single.status = fit.status == FitStatus::ok               ? ManyStatus::ok
                  : fit.status == FitStatus::rank_deficient ? ManyStatus::rank_deficient
                                                            : ManyStatus::inaccurate;
  if (fit.status == FitStatus::inaccurate) return false;
  const LinearModel& model = fit.model;
  auto next = single.coefficients.begin();
  for (Index t = 0; t < model.targets; ++t) {
    if (model.has_intercept) *next++ = model.intercepts[t];
    next = std::copy_n(model.coefficients.begin() + t * model.features, model.features, next);
  }
  single.r_squared = fit.r_squared;
  single.rmse = fit.rmse;
  return true;
}

void take_least_squares(const LeastSquaresFit& fit, const Job& plan, SingleFit& single) {
  if (!take_fit(fit, single)) return;
  for (Index t = 0; t < fit.model.targets; ++t) {
    double* features = single.coefficients.data() + (t + 1) * plan.terms() - fit.model.features;
    for (const Index term : fit.aliased) features[term] = undefined();
  }
  if (plan.out.std_errors == nullptr && plan.out.residual_sd == nullptr) return;
  const Inference inference = infer(fit);
  for (Index t = 0; t < fit.model.targets; ++t) {
    std::ranges::copy(inference.targets[t].std_errors, &single.std_errors[t * plan.terms()]);
    single.residual_sd[t] = inference.targets[t].residual_sd;
  }
}

void solve_from_rows(Context& context, Backend& backend, Dataset data, const Job& plan,
                     SingleFit& single) {
  data.drops_missing = true;
  single.rows_used = backend.scan_weights(data).positive;
  if (single.rows_used < plan.min_rows) return;
  LeastSquaresOptions options{.intercept = plan.intercept, .missing = Missing::drop_row};
  if (data.weighted()) options.weights = data.weights;
  if (plan.alpha > 0) {
    take_fit(fit_ridge(context, data.x, data.y, {.alpha = plan.alpha, .data = options}), single);
  } else {
    take_least_squares(fit_least_squares(context, data.x, data.y, options), plan, single);
  }
}

// Returns false if the moments leave a result undefined that a pass over the rows could recover, as
// the residual sum beside an outlier that the model fits exactly.
bool try_solve_from_moments(Context& context, const Accumulator& window, const Job& plan,
                            SingleFit& single) {
  single.rows_used = window.rows_used();
  if (single.rows_used < plan.min_rows) return true;
  if (plan.alpha > 0) {
    take_fit(fit_ridge(context, window, {.alpha = plan.alpha}), single);
  } else {
    const LeastSquaresFit fit = window.solve(context);
    // Rounding the input to float64 already costs the digits of the condition number.
    if (fit.digits < std::min(kMinMomentDigits, 16 - std::log10(fit.condition))) return false;
    take_least_squares(fit, plan, single);
  }
  const auto is_nan = [](double value) { return std::isnan(value); };
  return single.status != ManyStatus::inaccurate &&
         !(plan.wants_errors() && std::ranges::any_of(single.rmse, is_nan));
}

template <class T>
void store_share(Backend& backend, std::span<const T> values, const FlatArray<T>& to, Index slot) {
  if (to.size > 0) store(backend, values, to, slot * std::ssize(values));
}

}  // namespace

void fit_singly(Context& context, const ResidentData& rows, const Job& plan,
                std::span<const Index> listed, const ManyFits& results) {
  Backend& backend = rows.backend();
  const FlatArray<Index>& placed_order = rows.arrangement().order;
  const std::vector<Index> order = placed_order.to_host(context);
  const auto row_at = [&](Index position) { return order.empty() ? position : order[position]; };
  std::vector<Index> members;  // A GPU reads these until the next call that synchronizes.
  const auto gather_rows = [&](const Reach& reach) {
    members.resize(reach.loose_rows());
    for (Index i = 0; i < std::ssize(members); ++i) members[i] = row_at(reach.loose_position(i));
    return backend.row_passes().gather(rows.data(), members);
  };
  const AccumulatorOptions options{
      .intercept = plan.intercept, .missing = Missing::drop_row, .form = Form::careful};
  WindowMoments window_moments(
      options, Index{1} << kMomentChunkBits, [&](Accumulator& moments, const Reach& reach) {
        const Dataset data = gather_rows(reach);
        moments.add(context, data.x, data.y,
                    data.weighted() ? std::optional(data.weights) : std::nullopt);
      });
  Job chunked_plan = plan;
  chunked_plan.chunk_bits = kMomentChunkBits;

  for (const Index item : listed) {
    backend.workers().poll();
    const Reach reach = chunked_plan.fit_of(item).rows;
    SingleFit single(results);
    try {
      const bool solved =
          plan.window > 0 && reach.gap < reach.gap_end &&
          try_solve_from_moments(context, window_moments.compute(reach), plan, single);
      if (!solved && reach.first < reach.end) {
        single = SingleFit(results);
        solve_from_rows(context, backend, gather_rows({reach.first, reach.end}), plan, single);
      }
    } catch (const NonFiniteValue&) {
      single.status = ManyStatus::infinite_value;
    }
    const Index slot = plan.window == 0 ? item : row_at(item);
    store_share<ManyStatus>(backend, {&single.status, 1}, results.status, slot);
    store_share<Index>(backend, {&single.rows_used, 1}, results.rows_used, slot);
    store_share<double>(backend, single.coefficients, results.coefficients, slot);
    store_share<double>(backend, single.std_errors, results.std_errors, slot);
    store_share<double>(backend, single.residual_sd, results.residual_sd, slot);
    store_share<double>(backend, single.r_squared, results.r_squared, slot);
    store_share<double>(backend, single.rmse, results.rmse, slot);
  }
}

}  // namespace warpfit::many
