// --model quantile, huber and iv.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "fit/inference.hpp"
#include "table/column_names.hpp"
#include "table/text.hpp"
#include "warpfit/error.hpp"
#include "warpfit/robust.hpp"
#include "warpfit/two_stage.hpp"

namespace warpfit::table {
namespace {

template <class List>
void append_list(List& list, const List& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void check_rows(const EstimatorFit& fit, const FitData* data) {
  check_enough_rows(fit.model, fit.rows_used, data, "leave some columns out");
}

Fitted describe_estimator(const EstimatorFit& fit) {
  Fitted fitted = fitted_from_moments(fit);
  add_rank(fitted, fit.model, fit.rank, fit.aliased, fit.inference);
  return fitted;
}

// One model, with a target for each quantile of each column. It has no inference.
EstimatorFit join_quantiles(std::span<const QuantileFit> fits) {
  EstimatorFit all = static_cast<const EstimatorFit&>(fits.front());
  for (const QuantileFit& fit : fits.subspan(1)) {
    all.model.targets += fit.model.targets;
    append_list(all.model.intercepts, fit.model.intercepts);
    append_list(all.model.coefficients, fit.model.coefficients);
    append_list(all.r_squared, fit.r_squared);
    append_list(all.rmse, fit.rmse);
    const bool worse =
        fit.status == FitStatus::inaccurate || fit.status == FitStatus::not_converged;
    if (worse && all.status != FitStatus::inaccurate) all.status = fit.status;
  }
  return all;
}

void warn_without_errors(Fitted& fitted, const EstimatorFit& fit) {
  if (!fitted.has_model || fit.inference.uncertainty || fit.inference.df_residual == 0) return;
  const std::string warning =
      "some standard errors are undefined: too many rows lie exactly on the fit, or too few near "
      "it";
  if (std::ranges::count(fitted.warnings, warning) == 0) fitted.warnings.push_back(warning);
}

// The columns of x, which are the features and the instruments, and which of them are which.
class StageColumns {
 public:
  StageColumns(const AccumulatorOptions& terms, const ModelArguments& arguments)
      : columns_(terms.source_columns) {
    // An accumulator that the library saved may have only names.
    for (std::size_t j = 0; j < terms.feature_names.size() && terms.source_columns.empty(); ++j) {
      columns_.push_back({terms.feature_names[j]});
    }
    std::vector<std::string> names;
    names.reserve(columns_.size());
    for (const SourceColumn& column : columns_) names.push_back(column.name);
    const ColumnNames finder("the list of features and instruments", std::move(names));
    const std::set<std::size_t> endogenous = finder.find_all(arguments.endogenous);
    const std::set<std::size_t> instruments = finder.find_all(arguments.instruments);
    Index feature = 0;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (endogenous.contains(j) && instruments.contains(j)) {
        throw InvalidArgument(fmt::format("column {} is in both --endogenous and --instruments",
                                          quote(columns_[j].name)));
      }
      if (!instruments.contains(j)) kept_.push_back(columns_[j]);
      for (const Index end = feature + std::ssize(term_names({columns_[j]})); feature < end;
           ++feature) {
        if (endogenous.contains(j)) options_.endogenous.push_back(feature);
        if (instruments.contains(j)) options_.instruments.push_back(feature);
      }
    }
    options_.errors.level = arguments.level;
  }

  const TwoStageOptions& options() const { return options_; }

  void name(LinearModel& model) const {
    model.source_columns = kept_;
    model.feature_names = term_names(kept_);
  }

  // The same predictions, from rows that still hold the instruments.
  LinearModel widen(const TwoStageFit& fit, const std::vector<Index>& degrees) const {
    LinearModel wide = fit.model;
    wide.source_columns = columns_;
    wide.feature_names = term_names(columns_);
    wide.features = std::ssize(wide.feature_names);
    wide.degrees = degrees;
    wide.coefficients.clear();
    auto next = fit.model.coefficients.begin();
    for (Index i = 0; i < wide.targets * wide.features; ++i) {
      const Index feature = i % wide.features;
      const bool kept = std::ranges::binary_search(fit.features, feature);
      for (Index power = degrees.empty() ? 1 : degrees[feature]; power > 0; --power) {
        wide.coefficients.push_back(kept ? *next++ : 0);
      }
    }
    return wide;
  }

 private:
  std::vector<SourceColumn> columns_;
  std::vector<SourceColumn> kept_;
  TwoStageOptions options_;
};

Fitted describe_two_stage(TwoStageFit fit, const AccumulatorOptions& terms,
                          const StageColumns& columns, const ModelArguments& arguments) {
  check_rows(fit, nullptr);
  columns.name(fit.model);
  fit.model.target_names = terms.target_names;
  Fitted fitted = describe_estimator(fit);
  fitted.model = columns.widen(fit, terms.degrees);
  fitted.saved_model = fit.model;
  fitted.summary = summarize(fit);
  add_inference(fitted, fit.model, fit.inference, arguments);
  fitted.details.set("/instruments", fit.instruments);
  const std::vector<std::string> names = warpfit::term_names(fit.model);
  for (std::size_t i = 0; i < fit.first_stages.size(); ++i) {
    const FirstStage& stage = fit.first_stages[i];
    const std::string path = fmt::format("/first_stages/{}/", i);
    fitted.details.set(path + "term", names[stage.term]);
    fitted.details.set(path + "f_statistic", stage.f_statistic);
    fitted.details.set(path + "f_p_value", stage.f_p_value);
    fitted.details.set(path + "partial_r_squared", stage.partial_r_squared);
    if (!stage.weak()) continue;
    fitted.warnings.push_back(fmt::format(
        "the instruments of {} are weak: the {}first-stage F is {}, and should be {} or more; "
        "the estimates are biased towards least squares, and the tests are unreliable",
        quote(names[stage.term]), fit.first_stages.size() > 1 ? "conditional " : "",
        std::isnan(stage.f_statistic) ? "undefined" : fmt::format("{:.3g}", stage.f_statistic),
        kWeakInstrumentsF));
  }
  return fitted;
}

}  // namespace

Fitted fit_quantile(Context& context, FitData& data, const FitArguments& arguments) {
  QuantileOptions options{.level = arguments.level, .data = least_squares_options(data, arguments)};
  options.max_iterations = arguments.max_iterations.value_or(options.max_iterations);
  if (!arguments.alphas.empty()) options.alpha = arguments.alphas.front();
  std::vector<double> quantiles = arguments.quantiles;
  if (quantiles.empty()) quantiles = {options.quantile};
  // The data holds a copy of the targets for each quantile.
  RowViews rows = data.train();
  const Index targets = rows.y.cols /= std::ssize(quantiles);
  std::vector<QuantileFit> fits = fit_quantiles(context, rows.x, rows.y, quantiles, options);

  EstimatorFit all = join_quantiles(fits);
  if (options.alpha == 0) check_rows(all, &data);
  name_columns(all.model, data);
  Fitted fitted = describe_estimator(all);
  Index first = 0;
  for (QuantileFit& fit : fits) {
    name_columns(fit.model, data);
    fit.model.target_names.assign(&fitted.target_names[first],
                                  &fitted.target_names[first] + targets);
    Summary summary = summarize(fit);
    for (Index t = 0; t < targets && fits.size() > 1; ++t) {
      summary.sections[t].table.title = fit.model.target_names[t];
    }
    summary.sections.insert(summary.sections.begin(), fitted.summary.sections.begin(),
                            fitted.summary.sections.end());
    fitted.summary = std::move(summary);
    add_inference(fitted, fit.model, fit.inference, arguments, first);
    if (options.alpha == 0) warn_without_errors(fitted, fit);
    append_list(fitted.objectives, fit.objectives);
    for (Index t = 0; t < targets; ++t, ++first) {
      fitted.details.set(target_path(first, "quantile"), fit.quantile);
      fitted.details.set(target_path(first, "objective"), fit.objectives[t]);
      fitted.details.set(target_path(first, "duality_gap"), fit.duality_gaps[t]);
      fitted.details.set(target_path(first, "iterations"), fit.iterations[t]);
    }
  }
  if (fits.size() > 1) fitted.summary.title = summarize(all.model, "Quantile fit").title;
  fitted.details.set("/cov", std::string("kernel"));
  fitted.details.set("/alpha", options.alpha);
  return fitted;
}

Fitted fit_huber(Context& context, FitData& data, const FitArguments& arguments) {
  HuberOptions options{.level = arguments.level, .data = least_squares_options(data, arguments)};
  options.threshold = arguments.threshold.value_or(options.threshold);
  options.max_iterations = arguments.max_iterations.value_or(options.max_iterations);
  const RowViews rows = data.train();
  HuberFit fit = warpfit::fit_huber(context, rows.x, rows.y, options);
  check_rows(fit, &data);
  name_columns(fit.model, data);
  Fitted fitted = describe_estimator(fit);
  fitted.summary = summarize(fit);
  add_inference(fitted, fit.model, fit.inference, arguments);
  warn_without_errors(fitted, fit);
  fitted.details.set("/cov", std::string("h1"));
  fitted.details.set("/threshold", fit.threshold);
  for (Index target = 0; target < fit.model.targets; ++target) {
    fitted.details.set(target_path(target, "scale"), fit.scales[target]);
    fitted.details.set(target_path(target, "iterations"), fit.iterations[target]);
  }
  return fitted;
}

Fitted solve_two_stage(Context& context, const Accumulator& sums, const ModelArguments& arguments) {
  const StageColumns columns(sums.options(), arguments);
  Fitted fitted = describe_two_stage(warpfit::fit_two_stage(context, sums, columns.options()),
                                     sums.options(), columns, arguments);
  fitted.accumulator = sums;
  return fitted;
}

Fitted fit_two_stage(Context& context, FitData& data, const FitArguments& arguments) {
  const AccumulatorOptions terms = data.terms();
  const StageColumns columns(terms, arguments);
  if (const auto sums = data.stream(context)) return solve_two_stage(context, *sums, arguments);

  const RowViews rows = data.train();
  const TimeIndex time_index(rows, arguments);
  TwoStageOptions options = columns.options();
  options.errors = make_inference_options(rows, arguments, time_index);
  options.data = least_squares_options(data, arguments);
  Fitted fitted = describe_two_stage(warpfit::fit_two_stage(context, rows.x, rows.y, options),
                                     terms, columns, arguments);
  if (arguments.accumulator_file) {
    fitted.accumulator.emplace(terms).add(context, rows.x, rows.y, rows.weights);
  }
  return fitted;
}

}  // namespace warpfit::table
