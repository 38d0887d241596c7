// The elastic net, and quantile, Huber and two-stage fits. Each result is a dict.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"
#include "inference.hpp"
#include "warpfit/elastic_net.hpp"
#include "warpfit/robust.hpp"
#include "warpfit/two_stage.hpp"

namespace warpfit::python {
namespace {

using Doubles = std::vector<double>;
using Columns = std::vector<Index>;

// Runs fit(context, x, y, how they are read).
template <class Fit>
auto fit_rows(const Machine& machine, const Data& x, const Data& y, const Data* weights,
              bool intercept, Fit fit) {
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    return fit(context, rows, LeastSquaresOptions{.intercept = intercept, .weights = rows.weights});
  });
}

template <class Fit>
nb::dict outcome_fields(const Fit& fit) {
  nb::dict fields;
  fields["model"] = LinearModel(fit.model);
  fields["device"] = fit.device.name();
  fields["inaccurate"] = fit.status == FitStatus::inaccurate;
  fields["converged"] = fit.status != FitStatus::not_converged;
  return fields;
}

template <class Fit>
nb::dict estimator_fields(Fit fit, const Names& features, const Names& targets) {
  fit.model.feature_names = features;
  fit.model.target_names = targets;
  nb::dict fields = outcome_fields(fit);
  fields["aliased"] = fit.aliased;
  fields["inference"] = inference_fields(fit.inference, fit.model, summarize(fit));
  return fields;
}

nb::dict net_fields(const ElasticNetFit& fit) {
  nb::dict fields = outcome_fields(fit);
  fields["duality_gaps"] = fit.duality_gaps;
  fields["iterations"] = fit.iterations;
  return fields;
}

nb::dict elastic_net(const Machine& machine, const Data& x, const Data& y, const Data* weights,
                     bool intercept, double alpha, ElasticNetOptions options) {
  options.alpha = alpha;
  return net_fields(fit_rows(machine, x, y, weights, intercept,
                             [&](Context& context, const Rows& rows, const auto& data) {
                               options.data = data;
                               return fit_elastic_net(context, rows.x, rows.y, options);
                             }));
}

nb::dict solve_elastic_net(const Machine& machine, const Accumulator& rows, double alpha,
                           ElasticNetOptions options) {
  options.alpha = alpha;
  return net_fields(
      run(machine, {}, [&](Context& context) { return fit_elastic_net(context, rows, options); }));
}

nb::dict validate_elastic_net(const Machine& machine, const Data& x, const Data& y,
                              const Data* weights, bool intercept, const Doubles& alphas,
                              Index folds, ElasticNetOptions options) {
  options.alphas = alphas;
  options.extend_alphas = false;  // The grid is scikit-learn's.
  options.folds = {.count = folds, .shuffle = false};
  const ElasticNetValidation validation = fit_rows(
      machine, x, y, weights, intercept, [&](Context& context, const Rows& rows, const auto& data) {
        options.data = data;
        return cross_validate_elastic_net(context, rows.x, rows.y, options);
      });
  Doubles path;
  for (const ElasticNetFit& fit : validation.path) {
    path.insert(path.end(), fit.model.coefficients.begin(), fit.model.coefficients.end());
  }
  nb::dict fields = net_fields(validation.fit);
  fields["alphas"] = validation.alphas;
  fields["rmse"] = validation.rmse;
  fields["grid_too_short"] = validation.grid_too_short;
  fields["best"] = validation.best;
  fields["path"] = to_numpy(path, {std::ssize(validation.alphas), y.view.cols, x.view.cols});
  return fields;
}

nb::list quantile(const Machine& machine, const Data& x, const Data& y, const Data* weights,
                  bool intercept, const Names& features, const Names& targets, double level,
                  const Doubles& quantiles, double alpha, Index max_iterations) {
  nb::list each;
  for (const QuantileFit& fit : fit_rows(
           machine, x, y, weights, intercept,
           [&](Context& context, const Rows& rows, const auto& data) {
             return fit_quantiles(
                 context, rows.x, rows.y, quantiles,
                 {.alpha = alpha, .level = level, .max_iterations = max_iterations, .data = data});
           })) {
    const nb::dict fields = estimator_fields(fit, features, targets);
    fields["objectives"] = fit.objectives;
    fields["duality_gaps"] = fit.duality_gaps;
    fields["iterations"] = fit.iterations;
    each.append(fields);
  }
  return each;
}

nb::dict huber(const Machine& machine, const Data& x, const Data& y, const Data* weights,
               bool intercept, const Names& features, const Names& targets, double level,
               double threshold, Index max_iterations) {
  const HuberFit fit = fit_rows(
      machine, x, y, weights, intercept, [&](Context& context, const Rows& rows, const auto& data) {
        return fit_huber(context, rows.x, rows.y, {threshold, level, max_iterations, data});
      });
  nb::dict fields = estimator_fields(fit, features, targets);
  fields["scales"] = fit.scales;
  fields["iterations"] = fit.iterations;
  return fields;
}

// `columns` is empty, or names every column of x.
nb::dict two_stage_fields(const TwoStageFit& fit, const Names& columns, const Names& targets) {
  Names features;
  for (const Index column : fit.features) {
    features.push_back(columns.empty() ? 'x' + std::to_string(column + 1) : columns.at(column));
  }
  nb::list stages;
  for (const FirstStage& stage : fit.first_stages) {
    stages.append(nb::make_tuple(features[stage.term], stage.f_statistic, stage.f_p_value,
                                 stage.partial_r_squared, stage.weak()));
  }
  nb::dict fields = estimator_fields(fit, features, targets);
  fields["features"] = fit.features;
  fields["first_stages"] = stages;
  return fields;
}

nb::dict two_stage(const Machine& machine, const Data& x, const Data& y, const Data* weights,
                   bool intercept, const Names& columns, const Names& targets, double level,
                   const Columns& endogenous, const Columns& instruments,
                   const std::string& covariance, const Clusters& ids, Index lags) {
  const InferenceOptions errors = make_inference_options(covariance, level, ids, lags);
  return two_stage_fields(fit_rows(machine, x, y, weights, intercept,
                                   [&](Context& context, const Rows& rows, const auto& data) {
                                     return fit_two_stage(context, rows.x, rows.y,
                                                          {endogenous, instruments, errors, data});
                                   }),
                          columns, targets);
}

nb::dict solve_two_stage(const Machine& machine, const Accumulator& rows, const Names& columns,
                         const Names& targets, double level, const Columns& endogenous,
                         const Columns& instruments) {
  return two_stage_fields(run(machine, {},
                              [&](Context& context) {
                                return fit_two_stage(context, rows,
                                                     {endogenous, instruments, {.level = level}});
                              }),
                          columns, targets);
}

}  // namespace

void bind_estimators(nb::module_& module) {
  nb::class_<ElasticNetOptions>(module, "ElasticNetOptions")
      .def("__init__", [](ElasticNetOptions* options, double l1_ratio, double tolerance,
                          Index max_iterations) {
        new (options) ElasticNetOptions{.l1_ratio = l1_ratio, .max_iterations = max_iterations};
        options->tolerance = std::min(options->tolerance, tolerance);
      });
  const nb::arg any;
  const auto or_none = nb::arg().none();
  module.def("fit_elastic_net", elastic_net, any, any, any, or_none, any, any, any);
  module.def("solve_elastic_net", solve_elastic_net);
  module.def("cross_validate_elastic_net", validate_elastic_net, any, any, any, or_none, any, any,
             any, any);
  module.def("fit_quantiles", quantile, any, any, any, or_none, any, any, any, any, any, any, any);
  module.def("fit_huber", huber, any, any, any, or_none, any, any, any, any, any, any);
  module.def("fit_two_stage", two_stage, any, any, any, or_none, any, any, any, any, any, any, any,
             any, any);
  module.def("solve_two_stage", solve_two_stage);
}

}  // namespace warpfit::python
