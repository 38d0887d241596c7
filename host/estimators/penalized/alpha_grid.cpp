#include "estimators/penalized/alpha_grid.hpp"

#include <limits>

namespace warpfit {
namespace {

constexpr double kExtensionRatio = 1e-3;
// The error still falls if the grid's last step lowers it by this fraction.
constexpr double kMinStepImprovement = 1e-4;
// An extension is kept if it lowers the least error by this fraction.
constexpr double kMinExtensionImprovement = 1e-3;
// Without noise the error falls with alpha until it is only rounding. This many extensions below
// the weak penalty reach that.
constexpr int kMaxWeakExtensions = 5;

GridErrors reverse_grid(GridErrors grid) {
  std::ranges::reverse(grid.alphas);
  std::ranges::reverse(grid.rmse);
  return grid;
}

}  // namespace

GridErrors extend_grid(GridErrors grid, double weak_penalty_alpha, bool stop_at_first,
                       const std::function<GridErrors(std::vector<double>)>& evaluate) {
  if (grid.alphas.at(1) > grid.alphas.at(0)) {
    return reverse_grid(
        extend_grid(reverse_grid(grid), weak_penalty_alpha, stop_at_first, evaluate));
  }
  GridErrors kept = grid;
  const double step = grid.alphas[1] / grid.alphas[0];
  if (!(step < 1)) return kept;
  const auto step_count = std::lround(std::log(kExtensionRatio) / std::log(step));
  for (int weak_count = 0; weak_count < kMaxWeakExtensions;) {
    const Index last = std::ssize(grid.alphas) - 1;
    const double end = grid.alphas[last];
    if (end * kExtensionRatio < std::numeric_limits<double>::min()) break;
    if (end <= weak_penalty_alpha) {
      ++weak_count;
      const bool falling = grid.rmse[last] < (1 - kMinStepImprovement) * grid.rmse[last - 1];
      if (grid.find_best() != last || !falling) break;
    }
    std::vector<double> alphas(step_count);
    for (Index i = 0; i < step_count; ++i) alphas[i] = end * std::pow(step, i + 1);
    const GridErrors more = evaluate(std::move(alphas));
    grid.alphas.insert(grid.alphas.end(), more.alphas.begin(), more.alphas.end());
    grid.rmse.insert(grid.rmse.end(), more.rmse.begin(), more.rmse.end());
    grid.converged &= more.converged;
    if (grid.rmse[grid.find_best()] <
        (1 - kMinExtensionImprovement) * kept.rmse[kept.find_best()]) {
      kept = grid;
      if (stop_at_first) break;
    }
  }
  return kept;
}

}  // namespace warpfit
