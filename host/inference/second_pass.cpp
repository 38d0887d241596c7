#include "inference/second_pass.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "least_squares/compute_moments.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

Dataset data_of(const LeastSquaresFit& fit, const InputView& x, const InputView& y,
                const RowOptions& options) {
  const LinearModel& model = fit.model;
  if (x.cols != model.features || y.cols != model.targets || x.rows < fit.rows_used) {
    throw InvalidArgument(fmt::format(
        "x is {} x {} and y has {} columns, but the fit used {} rows of {} features and {} targets",
        x.rows, x.cols, y.cols, fit.rows_used, model.features, model.targets));
  }
  return checked_dataset(x, y, {.weights = options.weights});
}

void check_order(std::span<const Index> order, Index rows) {
  if (order.empty()) return;
  if (std::ssize(order) != rows) {
    throw InvalidArgument(fmt::format("order has {} entries for {} rows", order.size(), rows));
  }
  std::vector<bool> seen(rows);
  for (const Index row : order) {
    if (row < 0 || row >= rows || seen[row]) {
      throw InvalidArgument(
          fmt::format("order holds {} out of place; it must hold each number from 0 to {} once",
                      row, rows - 1));
    }
    seen[row] = true;
  }
}

[[noreturn]] void throw_data_mismatch() {
  throw InvalidArgument("x, y and weights are not those of the fit");
}

}  // namespace

SecondPass::SecondPass(Context& context, const LeastSquaresFit& fit, const InputView& x,
                       const InputView& y, const RowOptions& options)
    : fit_(fit),
      order_(options.order),
      data_(data_of(fit, x, y, options)),
      backend_(backend_for(context, data_)) {
  check_order(order_, x.rows);
}

SecondPass::RowValues SecondPass::row_values(const WhitenedFit& whitened,
                                             bool with_leverage) const {
  const Index rows = data_.rows();
  const Index targets = data_.y.cols;
  RowValues values{std::vector<double>(rows * targets), std::vector<double>(rows),
                   std::vector<double>(rows)};
  for (Index target = 0; target < targets; ++target) {
    RowTransform map = whitened.residual_map(target, with_leverage && target == 0);
    map.recipe.output = RowOutput::residuals;
    const std::array columns{&values.residuals[target * rows], values.leverage.data(),
                             values.weights.data()};
    write_mapped_rows(backend_, map, data_, target == 0 ? 3 : 1,
                      MatrixView<double>::columns(columns, rows), 0);
  }
  for (Index row = 0; row < rows; ++row) {
    bool missing = std::isnan(values.weights[row]);
    for (Index t = 0; t < targets; ++t) missing |= std::isnan(values.residuals[t * rows + row]);
    if (values.weights[row] == 0) values.leverage[row] = 0;
    if (!missing) continue;
    values.leverage[row] = values.weights[row] = kUndefined;
    for (Index t = 0; t < targets; ++t) values.residuals[t * rows + row] = kUndefined;
  }
  return values;
}

std::vector<Index> SecondPass::used_rows(const RowValues& values) const {
  std::vector<Index> used;
  used.reserve(fit_.rows_used);
  for (Index i = 0; i < data_.rows(); ++i) {
    const Index row = order_.empty() ? i : order_[i];
    if (values.weights[row] > 0) used.push_back(row);
  }
  if (std::ssize(used) != fit_.rows_used) throw_data_mismatch();
  return used;
}

std::vector<Index> SecondPass::used_rows(const WhitenedFit& whitened) const {
  if (data_.rows() == fit_.rows_used) return {order_.begin(), order_.end()};
  return used_rows(row_values(whitened, false));
}

void SecondPass::check_leverage(double sum, Index rank) const {
  const double tolerance = std::max(1e-6, std::pow(10.0, 1 - fit_.digits));
  const auto expected = static_cast<double>(rank);
  if (!(std::abs(sum - expected) <= tolerance * expected)) throw_data_mismatch();
}

void write_mapped_rows(Backend& backend, const RowTransform& map, const Dataset& data,
                       Index columns, const OutputView& out, Index first_column,
                       std::span<const Index> listed) {
  RowPasses& passes = backend.row_passes();
  RowList rows(passes, data, listed);
  const Index step = rows.block_rows(map.recipe.tile_columns());
  for (Index first = 0; first < rows.size(); first += step) {
    InputView block = passes.map_rows(map, rows.take(first, std::min(step, rows.size() - first)));
    block.cols = columns;
    passes.store(block, out, first, first_column);
  }
}

}  // namespace warpfit
