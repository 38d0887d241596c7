#include <algorithm>
#include <cmath>

#include "inference/second_pass.hpp"
#include "runtime/backends.hpp"

namespace warpfit {
namespace {

double durbin_watson(const double* residuals, std::span<const double> weights,
                     std::span<const Index> rows) {
  const auto weighted = [&](Index row) { return std::sqrt(weights[row]) * residuals[row]; };
  double largest = 0;
  for (const Index row : rows) largest = std::max(largest, std::abs(weighted(row)));
  double steps = 0;
  double squares = 0;
  double previous = weighted(rows.front()) / largest;
  for (const Index row : rows) {
    const double value = weighted(row) / largest;
    steps += (value - previous) * (value - previous);
    squares += value * value;
    previous = value;
  }
  return steps / squares;
}

}  // namespace

Diagnostics diagnose(Context& context, const LeastSquaresFit& fit, const InputView& x,
                     const InputView& y, const RowOptions& options) {
  return Backends::of(context).run_with_cpu_fallback([&]() -> Diagnostics {
    check_fit(fit);
    const SecondPass pass(context, fit, x, y, options);
    std::vector<double> statistics(y.cols, kUndefined);
    if (fit.status == FitStatus::inaccurate) {
      return {std::vector(x.rows * y.cols, kUndefined), std::vector(x.rows, kUndefined),
              statistics};
    }
    SecondPass::RowValues values = pass.row_values(WhitenedFit(fit), true);
    const std::vector<Index> used = pass.used_rows(values);
    double leverage = 0;
    for (const Index row : used) leverage += values.leverage[row];
    pass.check_leverage(leverage, fit.rank);

    for (Index target = 0; target < y.cols; ++target) {
      if (fit.rows_used == fit.rank || fit.rmse[target] == 0) continue;
      statistics[target] = durbin_watson(&values.residuals[target * x.rows], values.weights, used);
    }
    return {std::move(values.residuals), std::move(values.leverage), std::move(statistics)};
  });
}

}  // namespace warpfit
