#include "inference/robust_errors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "inference/driscoll_kraay.hpp"
#include "runtime/checks.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

// Clusters are numbered as they appear, so that the ids' values change no bit of the result, and
// rows that are grouped already stay where they lie. No `rows` means all.
RowGroups group_clusters(std::span<const std::int64_t> ids, std::span<const Index> rows) {
  const auto row_at = [&](std::size_t i) { return rows.empty() ? static_cast<Index>(i) : rows[i]; };
  std::unordered_map<std::int64_t, Index> numbers;
  std::vector<Index> labels(rows.empty() ? ids.size() : rows.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i] = numbers.try_emplace(ids[row_at(i)], std::ssize(numbers)).first->second;
  }
  if (numbers.size() < 2) {
    throw InvalidArgument("cluster errors need at least 2 clusters, and the rows are all in one");
  }
  RowGroups groups = group_rows(labels, std::ssize(numbers));
  for (Index& row : groups.rows) row = row_at(row);
  return groups;
}

// Rows in order of time, with a group for each distinct time. No `rows` means all.
RowGroups group_periods(std::span<const std::int64_t> times, std::vector<Index> rows) {
  if (rows.empty()) {
    rows.resize(times.size());
    std::iota(rows.begin(), rows.end(), 0);
  }
  const auto get_time = [&](Index row) { return times[row]; };
  if (!std::ranges::is_sorted(rows, {}, get_time)) {
    std::ranges::sort(rows, {}, [&](Index row) { return std::pair(times[row], row); });
  }
  std::vector<Index> starts;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (i == 0 || times[rows[i]] != times[rows[i - 1]]) starts.push_back(i);
  }
  starts.push_back(std::ssize(rows));
  return {std::move(rows), std::move(starts)};
}

void check_period_count(Index period_count, Index lags) {
  if (period_count < 2) {
    throw InvalidArgument(
        "hac standard errors need at least 2 distinct times, but every row has the same time");
  }
  if (lags >= period_count) {
    throw InvalidArgument(
        fmt::format("lags is {}, but there are {} distinct times, so it must be from 0 to {}", lags,
                    period_count, period_count - 1));
  }
}

// statsmodels' small-sample corrections. Its Newey-West has none by default.
double compute_small_sample_factor(const Inference& inference, Index rows_used, Index df_residual) {
  const auto rows = static_cast<double>(rows_used);
  const auto df = static_cast<double>(df_residual);
  const auto clusters = static_cast<double>(inference.clusters);
  if (inference.covariance == Covariance::hc1) return rows / df;
  if (inference.covariance != Covariance::cluster) return 1;
  return clusters / (clusters - 1) * (rows - 1) / df;
}

// The scores of clusters or periods add up to zero, so they span one dimension fewer than their
// number.
Index get_max_meat_rank(const Inference& inference) {
  const Index group_count = std::max(inference.clusters, inference.periods);
  return group_count > 0 ? group_count - 1 : std::numeric_limits<Index>::max();
}

}  // namespace

void check_covariance_options(const InferenceOptions& options, Index rows_used, Index rows) {
  const auto require_covariance = [&](bool is_set, const char* option, Covariance expected) {
    if (!is_set || options.covariance == expected) return;
    throw InvalidArgument(fmt::format("{} is set, but covariance is {}; set covariance to {}",
                                      option, covariance_name(options.covariance),
                                      covariance_name(expected)));
  };
  require_covariance(!options.clusters.empty(), "clusters", Covariance::cluster);
  require_covariance(options.lags != 0, "lags", Covariance::hac);
  require_covariance(!options.times.empty(), "times", Covariance::hac);
  if (options.covariance == Covariance::cluster && std::ssize(options.clusters) != rows) {
    throw InvalidArgument(fmt::format("clusters has {} ids, but the cluster covariance needs {}",
                                      options.clusters.size(), rows));
  }
  if (!options.times.empty() && std::ssize(options.times) != rows) {
    throw InvalidArgument(
        fmt::format("times has {} entries for {} rows", options.times.size(), rows));
  }
  if (!options.times.empty() && !options.rows.order.empty()) {
    throw InvalidArgument("times and rows.order are both set; times already gives the order");
  }
  if (options.covariance == Covariance::hac && (options.lags < 0 || options.lags >= rows_used)) {
    throw InvalidArgument(
        fmt::format("lags is {}, but the hac covariance of {} rows takes from 0 to {}",
                    options.lags, rows_used, rows_used - 1));
  }
}

SandwichEstimator::SandwichEstimator(const SecondPass& pass, const WhitenedFit& whitened,
                                     const InferenceOptions& options, Inference& inference)
    : pass_(pass), options_(options), inference_(inference), groups_{pass.used_rows(whitened)} {
  if (options.covariance == Covariance::cluster) {
    groups_ = group_clusters(options.clusters, groups_.rows);
    inference.clusters = groups_.count();
  } else if (!options.times.empty()) {
    groups_ = group_periods(options.times, std::move(groups_.rows));
    if (groups_.count() < std::ssize(groups_.rows)) {
      check_period_count(groups_.count(), options.lags);
      inference.periods = groups_.count();
    }
  }
  inference.df_tests = get_test_df(inference.df_residual);
}

Meat SandwichEstimator::compute_meat(const RowTransform& map, Index df_residual) const {
  Backend& backend = pass_.backend();
  Meat meat;
  if (inference_.clusters > 0) {
    meat = meat_of_clusters(backend, map, rows(), groups_.starts);
  } else if (inference_.periods > 0) {
    meat = compute_driscoll_kraay_meat(backend, map, rows(), groups_.starts, options_.lags);
  } else if (options_.covariance == Covariance::hac) {
    meat = meat_of_lags(backend, map, rows(), options_.lags);
  } else {
    meat = meat_of_rows(backend, map, rows());
  }
  pass_.check_leverage(all_finite(meat.products) ? meat.leverage : kUndefined, map.recipe.rank);
  const double factor = compute_small_sample_factor(inference_, rows().size(), df_residual);
  for (double& product : meat.products) product *= factor;
  return meat;
}

Index SandwichEstimator::get_test_df(Index df_residual) const {
  const Index max_rank = get_max_meat_rank(inference_);
  return inference_.clusters > 0 ? max_rank : std::min(df_residual, max_rank);
}

bool SandwichEstimator::can_test(Index coefficient_count) const {
  return coefficient_count <= get_max_meat_rank(inference_);
}

double wald_statistic(const Inference& inference, const MeatFactor& root,
                      std::vector<double> effects) {
  if (inference.df_model > get_max_meat_rank(inference)) return kUndefined;
  const Index constants = std::ssize(effects) - inference.df_model;
  return root.wald(std::move(effects), constants);
}

}  // namespace warpfit
