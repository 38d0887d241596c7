// --model ridge and elasticnet, at a given penalty or at the one that cross-validation picks.
#include <fmt/core.h>

#include "fit/fitted.hpp"
#include "warpfit/elastic_net.hpp"

namespace warpfit::table {
namespace {

template <class Fit>
Fitted describe_penalised(const Fit& fit) {
  Fitted fitted = fitted_from_moments(fit);
  fitted.summary = summarize(fit);
  write_coefficients(fitted.details, fit.model);
  fitted.details.set("/alpha", fit.alphas.front());
  return fitted;
}

Fitted describe_net(const ElasticNetFit& fit) {
  Fitted fitted = describe_penalised(fit);
  fitted.details.set("/l1_ratio", fit.l1_ratio);
  for (Index target = 0; target < fit.model.targets; ++target) {
    fitted.details.set(target_path(target, "duality_gap"), fit.duality_gaps[target]);
    fitted.details.set(target_path(target, "iterations"), fit.iterations[target]);
  }
  return fitted;
}

RidgeOptions ridge_options(const ModelArguments& arguments) {
  return arguments.alphas.empty() ? RidgeOptions() : RidgeOptions{.alpha = arguments.alphas[0]};
}

ElasticNetOptions net_options(const ModelArguments& arguments) {
  ElasticNetOptions options{.alphas = arguments.alphas};
  if (!arguments.alphas.empty()) options.alpha = arguments.alphas[0];
  options.l1_ratio = arguments.l1_ratio.value_or(options.l1_ratio);
  options.max_iterations = arguments.max_iterations.value_or(options.max_iterations);
  return options;
}

Folds folds_of(const FitArguments& arguments) {
  return {arguments.folds.value_or(0), arguments.split.random, arguments.split.seed};
}

// Fits a penalised model by solve(accumulator) or, with --cv, by describe(validate(rows).fit).
template <class Solve, class Validate, class Describe>
Fitted fit_penalised(Context& context, FitData& data, const FitArguments& arguments, Solve solve,
                     Validate validate, Describe describe) {
  if (const auto sums = data.stream(context)) return solve(context, *sums, arguments);

  const RowViews rows = data.train();
  Accumulator sums(data.terms());
  if (!arguments.folds || arguments.accumulator_file) {
    sums.add(context, rows.x, rows.y, rows.weights);
  }
  if (!arguments.folds) return solve(context, sums, arguments);

  auto validation = validate(rows);
  name_columns(validation.fit.model, data);
  Fitted fitted = describe(validation.fit);
  fitted.accumulator = sums;
  const Index count = std::ssize(validation.alphas);
  fitted.summary.facts.push_back(
      {"Chosen", fmt::format("from {} alphas, by an RMSE of {} on {} folds", count,
                             format_number(validation.rmse[validation.best]), *arguments.folds)});
  for (Index i = 0; i < count; ++i) {
    const std::string path = fmt::format("/path/{}", i);
    fitted.details.set(path + "/alpha", validation.alphas[i]);
    fitted.details.set(path + "/cv_rmse", validation.rmse[i]);
    const LinearModel& model = validation.path[i].model;
    for (Index target = 0; target < model.targets; ++target) {
      fitted.details.set(fmt::format("{}/coefficients/{}", path, target),
                         coefficient_values(model, target));
    }
  }
  return fitted;
}

}  // namespace

Fitted solve_ridge(Context& context, const Accumulator& sums, const ModelArguments& arguments) {
  Fitted fitted = describe_penalised(warpfit::fit_ridge(context, sums, ridge_options(arguments)));
  fitted.accumulator = sums;
  return fitted;
}

Fitted fit_ridge(Context& context, FitData& data, const FitArguments& arguments) {
  const auto validate = [&](const RowViews& rows) {
    return cross_validate_ridge(
        context, rows.x, rows.y,
        {arguments.alphas, folds_of(arguments), least_squares_options(data, arguments)});
  };
  return fit_penalised(context, data, arguments, solve_ridge, validate,
                       describe_penalised<RidgeFit>);
}

Fitted solve_elastic_net(Context& context, const Accumulator& sums,
                         const ModelArguments& arguments) {
  Fitted fitted = describe_net(warpfit::fit_elastic_net(context, sums, net_options(arguments)));
  fitted.accumulator = sums;
  return fitted;
}

Fitted fit_elastic_net(Context& context, FitData& data, const FitArguments& arguments) {
  const auto validate = [&](const RowViews& rows) {
    ElasticNetOptions options = net_options(arguments);
    options.folds = folds_of(arguments);
    options.data = least_squares_options(data, arguments);
    return cross_validate_elastic_net(context, rows.x, rows.y, options);
  };
  return fit_penalised(context, data, arguments, solve_elastic_net, validate, describe_net);
}

}  // namespace warpfit::table
