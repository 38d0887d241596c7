#include "fit/inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "table/text.hpp"
#include "warpfit/error.hpp"

namespace warpfit::table {
namespace {

void write_inference(JsonWriter& json, const Inference& inference, Index first_target) {
  json.set("/df_residual", inference.df_residual);
  json.set("/vif", inference.vif);
  json.set("/cov", std::string(covariance_name(inference.covariance)));
  if (inference.covariance == Covariance::cluster) json.set("/clusters", inference.clusters);
  if (inference.covariance == Covariance::hac) json.set("/lags", inference.lags);
  if (inference.periods > 0) json.set("/periods", inference.periods);
  json.set("/level", inference.level);
  for (Index t = 0; t < std::ssize(inference.targets); ++t) {
    const TargetInference& target = inference.targets[t];
    const std::pair<const char*, JsonWriter::Value> members[] = {
        {"std_errors", target.std_errors},
        {"t_values", target.t_values},
        {"p_values", target.p_values},
        {"conf_low", target.conf_low},
        {"conf_high", target.conf_high},
        {"adjusted_r_squared", target.adjusted_r_squared},
        {"residual_sd", target.residual_sd},
        {"f_statistic", target.f_statistic},
        {"f_p_value", target.f_p_value},
        {"log_likelihood", target.log_likelihood},
        {"aic", target.aic},
        {"bic", target.bic}};
    for (const auto& [member, value] : members)
      json.set(target_path(first_target + t, member), value);
  }
}

void add_covariance(Fitted& fitted, const LinearModel& model, const Inference& inference,
                    Index first_target) {
  const std::vector<std::string> names = coefficient_names(model);
  const Index order = std::ssize(names);
  for (Index target = 0; target < model.targets; ++target) {
    const std::vector<double> matrix = covariance_matrix(model, inference, target);
    Table table{.title = "Covariance for " + fitted.target_names[first_target + target],
                .heading = {"Term"}};
    table.heading.insert(table.heading.end(), names.begin(), names.end());
    for (Index i = 0; i < order; ++i) {
      const std::vector<double> row(&matrix[i * order], &matrix[i * order] + order);
      fitted.details.set(target_path(first_target + target, fmt::format("covariance/{}", i)), row);
      table.rows.push_back({names[i]});
      for (const double value : row) table.rows.back().push_back(format_number(value));
    }
    fitted.summary.sections.push_back({std::move(table)});
  }
}

// Of terms that are in no dependency, under a sandwich covariance.
void warn_of_undefined_variances(Fitted& fitted, const LinearModel& model,
                                 const Inference& inference) {
  if (inference.covariance == Covariance::classical || !inference.uncertainty) return;
  const Index first_term = model.has_intercept ? 1 : 0;
  std::vector<bool> is_dependent(inference.vif.size());
  for (const LinearDependency& dependency : inference.dependencies) {
    if (dependency.involves_intercept) is_dependent[0] = true;
    is_dependent[first_term + dependency.term] = true;
    for (const Index term : dependency.explaining_terms) is_dependent[first_term + term] = true;
  }
  for (const TargetInference& target : inference.targets) {
    for (std::size_t j = 0; j < is_dependent.size(); ++j) {
      if (is_dependent[j] || !std::isnan(target.std_errors[j])) continue;
      const bool uses_leverage =
          inference.covariance == Covariance::hc2 || inference.covariance == Covariance::hc3;
      fitted.warnings.push_back(
          uses_leverage
              ? "a row of leverage one decides some terms alone, so their errors are undefined"
              : fmt::format(
                    "some standard errors are undefined: their {} variance is zero but for "
                    "rounding error{}",
                    covariance_name(inference.covariance),
                    inference.clusters > 0 ? ", as when the terms fit each cluster's mean" : ""));
      return;
    }
  }
}

}  // namespace

void add_inference(Fitted& fitted, const LinearModel& model, const Inference& inference,
                   const ModelArguments& arguments, Index first_target) {
  write_inference(fitted.details, inference, first_target);
  warn_of_undefined_variances(fitted, model, inference);
  if (arguments.covariance_matrix) add_covariance(fitted, model, inference, first_target);
}

void add_rank(Fitted& fitted, const LinearModel& model, Index rank,
              const std::vector<Index>& aliased, const Inference& inference, bool share) {
  fitted.aliased = aliased;
  const std::vector<std::string> terms = warpfit::term_names(model);
  std::vector<std::string> names;
  names.reserve(aliased.size());
  for (const Index term : aliased) names.push_back(terms[term]);
  for (std::size_t i = 0; i < inference.dependencies.size(); ++i) {
    const LinearDependency& dependency = inference.dependencies[i];
    std::vector<std::string> explaining;
    if (dependency.involves_intercept) explaining.emplace_back("intercept");
    for (const Index term : dependency.explaining_terms) explaining.push_back(terms[term]);
    fitted.details.set(fmt::format("/dependencies/{}/term", i), terms[dependency.term]);
    fitted.details.set(fmt::format("/dependencies/{}/explained_by", i), std::move(explaining));
    if (share) continue;
    fitted.warnings.push_back(fmt::format(
        "column {} is aliased, so it gets no coefficient: it is {}{}",
        quote(terms[dependency.term]), printable(format_dependency(model, dependency)),
        dependency.explaining_terms.empty() ? "" : ", and the data cannot separate their effects"));
  }
  write_coefficients(fitted.details, model, share ? std::vector<Index>() : aliased);
  fitted.details.set("/rank", rank);
  fitted.details.set("/aliased", std::move(names));
}

void check_enough_rows(const LinearModel& model, Index rows, const FitData* data,
                       std::string_view remedy) {
  const Index terms = model.terms() + (model.has_intercept ? 1 : 0);
  if (rows >= terms) return;
  const std::string note = data == nullptr
                               ? ""
                               : fmt::format(" ({} dropped for a missing value, {} held out)",
                                             data->rows_dropped(), data->rows_held_out());
  throw InvalidArgument(
      fmt::format("{} has too few rows: {} need at least {}, and there are {}{}; {}",
                  data == nullptr ? "the data" : data->name(), count_of(terms, "term"),
                  count_of(terms, "row"), rows, note, remedy));
}

std::vector<Index> row_order(const RowViews& rows, std::span<const double> times) {
  std::vector<Index> order(rows.count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index row) {
    return std::pair(times.empty() ? 0 : times[row], rows.lines[row]);
  });
  return order;
}

TimeIndex::TimeIndex(const RowViews& rows, const FitArguments& arguments) {
  const bool is_hac = arguments.covariance == Covariance::hac;
  if (is_hac || arguments.diagnostics_file) order = row_order(rows, rows.times);
  if (!is_hac || rows.times.empty()) return;
  periods.resize(order.size());
  for (std::size_t i = 1; i < order.size(); ++i) {
    const bool is_later = rows.times[order[i]] != rows.times[order[i - 1]];
    periods[order[i]] = periods[order[i - 1]] + (is_later ? 1 : 0);
  }
}

InferenceOptions make_inference_options(const RowViews& rows, const FitArguments& arguments,
                                        const TimeIndex& time_index) {
  InferenceOptions options{.covariance = arguments.covariance,
                           .level = arguments.level,
                           .clusters = rows.keys,
                           .lags = arguments.lags,
                           .rows = {rows.weights},
                           .times = time_index.periods};
  if (options.times.empty()) options.rows.order = time_index.order;
  return options;
}

}  // namespace warpfit::table
