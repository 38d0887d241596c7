#include "fit/verify.hpp"

namespace warpfit::table {
namespace {

constexpr double kExactTolerance = 1e-8;
// Training magnifies rounding from step to step, so two right runs end at different weights, and
// only their errors agree.
constexpr double kTrainingTolerance = 1e-2;
// As a share of the target's range. An exact fit's objective is rounding.
constexpr double kMinObjective = 1e-4;

// A number that should be zero has no correct digits. So each difference is taken relative to
// the number, or to the size at which it would move the predictions, whichever is larger.
void include_difference(double& largest, double first, double second, double scale) {
  if (first == second) return;
  const double difference =
      std::abs(first - second) / std::max({std::abs(first), std::abs(second), scale});
  if (std::isnan(difference) || difference > largest) largest = difference;
}

void include_coefficients(double& largest, const LinearModel& a, const LinearModel& b,
                          const std::vector<Extent>& extents) {
  const Index terms = a.terms();
  for (Index target = 0; target < a.targets; ++target) {
    const Extent& y = extents[terms + target];
    double intercept_scale = y.magnitude();
    for (Index term = 0; term < terms; ++term) {
      const Extent& x = extents[term];
      const double coefficient = a.coefficient(target, term);
      include_difference(largest, coefficient, b.coefficient(target, term),
                         y.spread() / (a.has_intercept ? x.spread() : x.magnitude()));
      intercept_scale += std::abs(coefficient) * x.magnitude();
    }
    include_difference(largest, a.intercepts[target], b.intercepts[target], intercept_scale);
  }
}

void append_extents(std::vector<Extent>& extents, const InputView& view, Index column,
                    Index degree) {
  extents.resize(extents.size() + degree);
  for (Index row = 0; row < view.rows; ++row) {
    const double value = value_at(view, row, column);
    double power = 1;
    for (Extent& extent : std::span(extents).last(degree)) extent.include(power *= value);
  }
}

}  // namespace

std::vector<Extent> term_extents(const RowViews& rows, const std::vector<Index>& degrees) {
  std::vector<Extent> extents;
  for (Index j = 0; j < rows.x.cols; ++j) {
    append_extents(extents, rows.x, j, degrees.empty() ? 1 : degrees[j]);
  }
  for (Index j = 0; j < rows.y.cols; ++j) append_extents(extents, rows.y, j, 1);
  return extents;
}

Verification compare_fits(const Fitted& a, const Fitted& b, const std::vector<Extent>& extents) {
  const bool trained = !a.history.train.empty();
  Verification result{.tolerance = trained ? kTrainingTolerance : kExactTolerance};
  double& largest = result.difference;
  if (a.aliased != b.aliased || a.has_model != b.has_model) {
    largest = std::numeric_limits<double>::infinity();
    return result;
  }
  const std::span<const Extent> targets = std::span(extents).last(a.rmse.size());
  // Where ties leave many optima, rounding decides among them.
  for (std::size_t target = 0; target < a.objectives.size(); ++target) {
    include_difference(largest, a.objectives[target], b.objectives.at(target),
                       kMinObjective * targets[target].spread());
  }
  if (!a.objectives.empty()) return result;
  if (trained) {
    include_difference(largest, a.history.train.front(), b.history.train.at(0), 0);
  } else {
    include_coefficients(largest, std::get<LinearModel>(a.model), std::get<LinearModel>(b.model),
                         extents);
  }
  for (std::size_t target = 0; target < targets.size(); ++target) {
    include_difference(largest, a.rmse[target], b.rmse[target], targets[target].spread());
  }
  return result;
}

}  // namespace warpfit::table
