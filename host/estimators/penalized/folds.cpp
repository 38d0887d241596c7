#include "estimators/penalized/folds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>

#include "base/divide_up.hpp"
#include "least_squares/compute_moments.hpp"
#include "least_squares/coordinates.hpp"
#include "runtime/row_lists.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// With fewer rows than this for each column, a block would look ill-conditioned to the sweep.
constexpr Index kMinRowsPerColumn = 8;

void check_folds(Index rows, const Folds& folds) {
  if (folds.count < 2 || folds.count > std::min(rows, kMaxFolds)) {
    throw InvalidArgument(fmt::format(
        "there are {} folds for {} rows; there must be from 2 to {}, with a row in each",
        folds.count, rows, kMaxFolds));
  }
}

// Where a fold starts among the rows sorted by fold. The first folds take the odd rows.
Index fold_start(Index rows, Index folds, Index fold) {
  return fold * (rows / folds) + std::min(fold, rows % folds);
}

void merge_into(std::optional<Moments>& total, const Moments& more) {
  total = total ? merge(*total, more) : more;
}

}  // namespace

std::vector<Index> assign_folds(Index rows, const Folds& folds) {
  check_folds(rows, folds);
  std::vector<Index> labels;
  labels.reserve(rows);
  for (Index fold = 0; fold < folds.count; ++fold) {
    labels.resize(fold_start(rows, folds.count, fold + 1), fold);
  }
  // Fisher and Yates. The standard fixes this engine's output, but not std::shuffle's.
  std::mt19937_64 engine(folds.seed);
  for (Index last = rows - 1; folds.shuffle && last > 0; --last) {
    std::swap(labels[last], labels[engine() % (last + 1)]);
  }
  return labels;
}

std::vector<Moments> compute_fold_moments(Backend& backend, const Dataset& data,
                                          const LeastSquaresOptions& options, const Folds& folds) {
  check_folds(data.rows(), folds);
  RowGroups groups;
  if (folds.shuffle) groups = group_rows(assign_folds(data.rows(), folds), folds.count);
  RowList rows(backend.row_passes(), data, groups.rows);
  const Index most = folds.shuffle
                         ? std::max(rows.block_rows(1), kMinRowsPerColumn * data.columns())
                         : data.rows();
  // A fold with fewer rows than columns is singular, and float64 sums of it are slow to correct.
  LeastSquaresOptions each = options;
  if (options.form == Form::automatic && data.rows() < folds.count * data.columns())
    each.form = Form::careful;
  std::vector<Moments> measured;
  try {
    for (Index fold = 0; fold < folds.count; ++fold) {
      const Index start = fold_start(data.rows(), folds.count, fold);
      const Index size = fold_start(data.rows(), folds.count, fold + 1) - start;
      const Index blocks = divide_up(size, most);
      std::optional<Moments> total;
      for (Index block = 0; block < blocks; ++block) {
        const Index first = fold_start(size, blocks, block);
        const Dataset part = rows.take(start + first, fold_start(size, blocks, block + 1) - first);
        merge_into(total, compute_mergeable_moments(backend, part, each));
      }
      if (total) measured.push_back(std::move(*total));
    }
  } catch (const InvalidArgument&) {
    // A block numbers its rows from its own first. The whole data throws with the right number.
    compute_mergeable_moments(backend, data, options);
    throw;
  }
  return measured;
}

Moments merge_folds(std::span<const Moments> folds) {
  Moments total = folds.front();
  for (const Moments& fold : folds.subspan(1)) total = merge(total, fold);
  return total;
}

std::vector<double> held_out_rmse(std::span<const Moments> folds, const FitCandidates& fit) {
  const auto used = std::ranges::count_if(folds, [](const Moments& fold) { return fold.rows > 0; });
  if (used < 2) {
    throw InvalidArgument(fmt::format(
        "cross-validation needs rows that count in at least 2 folds, and has {}", used));
  }
  // Moments are merged and never subtracted, so that an outlier leaves no trace in other folds.
  std::vector<std::optional<Moments>> later(folds.size());
  for (std::size_t fold = folds.size() - 1; fold > 0; --fold) {
    later[fold - 1] = later[fold];
    merge_into(later[fold - 1], folds[fold]);
  }

  std::vector<double> norms;
  std::optional<Moments> earlier;
  for (std::size_t fold = 0; fold < folds.size(); merge_into(earlier, folds[fold++])) {
    std::optional<Moments> training = std::move(later[fold]);
    if (earlier) merge_into(training, *earlier);
    if (folds[fold].rows == 0 || !training) continue;
    const Gram held(folds[fold]);
    std::size_t candidate = 0;
    fit(std::move(*training), [&](const LinearModel& model) {
      if (candidate == norms.size()) norms.push_back(0);
      double& norm = norms[candidate++];
      for (Index target = 0; target < model.targets; ++target) {
        norm = std::hypot(norm, held.measure(model, target).rmse);
      }
    });
  }
  for (double& norm : norms) norm /= std::sqrt(static_cast<double>(used * folds.front().targets));
  return norms;
}

}  // namespace warpfit
