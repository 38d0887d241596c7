// Standard errors, summaries, diagnostics and intervals.
#include "inference.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"

namespace warpfit::python {
namespace {

nb::dict fields_of(const TargetInference& target) {
  nb::dict fields;
  fields["coefficients"] = target.coefficients;
  fields["std_errors"] = target.std_errors;
  fields["t_values"] = target.t_values;
  fields["p_values"] = target.p_values;
  fields["conf_low"] = target.conf_low;
  fields["conf_high"] = target.conf_high;
  fields["residual_sd"] = target.residual_sd;
  fields["r_squared"] = target.r_squared;
  fields["adjusted_r_squared"] = target.adjusted_r_squared;
  fields["f_statistic"] = target.f_statistic;
  fields["f_p_value"] = target.f_p_value;
  fields["log_likelihood"] = target.log_likelihood;
  fields["aic"] = target.aic;
  fields["bic"] = target.bic;
  return fields;
}

nb::dict least_squares_fields(const Inference& inference, LeastSquaresFit fit,
                              const Names& features, const Names& targets) {
  fit.model.feature_names = features;
  fit.model.target_names = targets;
  return inference_fields(inference, fit.model, summarize(fit, inference));
}

Inference infer_classical(const LeastSquaresFit& fit, double level) {
  const WithoutGil unlocked;
  return infer(fit, level);
}

Inference infer_robust(const Machine& machine, const Data& x, const Data& y, const Data* weights,
                       const LeastSquaresFit& fit, const std::string& covariance, double level,
                       const Clusters& ids, Index lags) {
  InferenceOptions options = make_inference_options(covariance, level, ids, lags);
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    options.rows.weights = rows.weights;
    return infer(context, fit, rows.x, rows.y, options);
  });
}

nb::tuple diagnostics(const Machine& machine, const Data& x, const Data& y, const Data* weights,
                      const LeastSquaresFit& fit) {
  const Diagnostics found = run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    return diagnose(context, fit, rows.x, rows.y, {rows.weights});
  });
  return nb::make_tuple(to_numpy(found.residuals, {y.view.cols, y.view.rows}),
                        to_numpy(found.leverage, {y.view.rows}),
                        to_numpy(found.durbin_watson, {y.view.cols}));
}

// `errors` has each target's standard errors. With the model's uncertainty, they are all it takes.
nb::object covariance_of(const LinearModel& model, const std::vector<std::vector<double>>& errors,
                         Index target) {
  Inference inference{.uncertainty = model.uncertainty};
  for (const auto& of_target : errors) inference.targets.push_back({.std_errors = of_target});
  const Index order = std::ssize(errors.at(0));
  return to_numpy(covariance_matrix(model, inference, target), {order, order});
}

void interval(const LinearModel& model, bool of_new_row, double level, const Data* weights,
              const Machine& machine, const Data& x, const Output& out) {
  run_into(machine, x, out, [&](Context& context, const OutputView& view) {
    const Rows rows(context, x, x, weights);
    predict_interval(
        context, model, x.view, view,
        {of_new_row ? Interval::prediction : Interval::confidence, level, rows.weights});
  });
}

}  // namespace

InferenceOptions make_inference_options(const std::string& covariance, double level,
                                        const Clusters& ids, Index lags) {
  InferenceOptions options{
      .covariance = parse_covariance(covariance), .level = level, .lags = lags};
  (options.covariance == Covariance::hac ? options.times : options.clusters) = {ids.data(),
                                                                                ids.size()};
  return options;
}

nb::dict inference_fields(const Inference& inference, LinearModel model, const Summary& summary) {
  model.uncertainty = inference.uncertainty;
  nb::list each_target;
  for (const TargetInference& target : inference.targets) each_target.append(fields_of(target));
  nb::dict fields;
  fields["targets"] = each_target;
  fields["terms"] = term_names(model);
  nb::list dependencies;
  for (const LinearDependency& dependency : inference.dependencies) {
    dependencies.append(nb::make_tuple(dependency.term, dependency.involves_intercept,
                                       dependency.explaining_terms));
  }
  fields["dependencies"] = dependencies;
  fields["vif"] = inference.vif;
  fields["df_model"] = inference.df_model;
  fields["df_residual"] = inference.df_residual;
  fields["df_tests"] = inference.df_tests;
  fields["summary"] = to_text(summary);
  fields["model"] = std::move(model);
  return fields;
}

void bind_inference(nb::module_& module) {
  nb::class_<Inference>(module, "Inference").def("fields", least_squares_fields);
  const nb::arg any;
  const auto or_none = nb::arg().none();
  module.def("infer", infer_classical);
  module.def("infer_robust", infer_robust, any, any, any, or_none, any, any, any, any, any);
  module.def("diagnose", diagnostics, any, any, any, or_none, any);
  module.def("covariance_matrix", covariance_of);
  module.def("predict_interval", interval, any, any, any, or_none, any, any, any);
}

}  // namespace warpfit::python
