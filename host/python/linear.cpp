// Linear models, least squares and ridge.
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"
#include "warpfit/accumulator.hpp"
#include "warpfit/ridge.hpp"

namespace warpfit::python {
namespace {

// `coefficients` is one target's, or has a row a target. One intercept serves every target.
LinearModel model_of(const Numbers& coefficients, const Numbers& intercepts) {
  const Index targets = coefficients.ndim() == 2 ? coefficients.shape_ptr()[0] : 1;
  LinearModel model{
      .features = static_cast<Index>(coefficients.size()) / std::max<Index>(targets, 1),
      .targets = targets,
      .intercepts = to_vector(intercepts),
      .coefficients = to_vector(coefficients)};
  if (intercepts.size() == 1) model.intercepts.assign(targets, *intercepts.data());
  return model;
}

void bind_model(nb::module_& module) {
  nb::class_<LinearModel>(module, "LinearModel")
      .def("__init__",
           [](LinearModel* model, const Numbers& coefficients, const Numbers& intercepts) {
             new (model) LinearModel(model_of(coefficients, intercepts));
           })
      .def_ro("targets", &LinearModel::targets)
      .def_rw("has_intercept", &LinearModel::has_intercept)
      .def_prop_ro("coefficients",
                   [](const LinearModel& model) {
                     return to_numpy(model.coefficients, {model.targets, model.terms()});
                   })
      .def_prop_ro(
          "intercepts",
          [](const LinearModel& model) { return to_numpy(model.intercepts, {model.targets}); })
      .def("predict",
           [](const LinearModel& model, const Machine& machine, const Data& x, const Output& out) {
             run_into(machine, x, out, [&](Context& context, const OutputView& view) {
               predict(context, model, x.view, view);
             });
           })
      .def("__getstate__", [](const LinearModel& model) { return serialize(model); })
      .def("__setstate__", [](LinearModel* model, const std::string& text) {
        new (model) LinearModel(deserialize_model(text, "the pickle"));
      });
}

// The model and the moments as their files, then the numbers of the fit.
using FitState = std::tuple<std::string, std::string, Index, Index, std::vector<Index>,
                            std::vector<double>, std::vector<double>, double, double, bool>;

FitState state_of(const LeastSquaresFit& fit) {
  return {serialize(fit.model),
          fit.moments ? Accumulator(fit).serialize() : std::string(),
          fit.rows_used,
          fit.rank,
          fit.aliased,
          fit.r_squared,
          fit.rmse,
          fit.condition,
          fit.digits,
          fit.minimum_norm};
}

void restore_fit(LeastSquaresFit* place, const FitState& state) {
  LeastSquaresFit fit;
  std::string model;
  std::string moments;
  std::tie(model, moments, fit.rows_used, fit.rank, fit.aliased, fit.r_squared, fit.rmse,
           fit.condition, fit.digits, fit.minimum_norm) = state;
  fit.model = deserialize_model(model, "the pickle");
  if (!moments.empty()) fit.moments = Accumulator::deserialize(moments, "the pickle").moments();
  fit.status = fit.aliased.empty() ? FitStatus::ok : FitStatus::rank_deficient;
  new (place) LeastSquaresFit(std::move(fit));
}

// What every kind of linear fit has.
template <class Fit>
nb::class_<Fit> bind_fit(nb::module_& module, const char* name) {
  return nb::class_<Fit>(module, name)
      .def_ro("model", &Fit::model)
      .def_prop_ro("device", [](const Fit& fit) { return fit.device.name(); })
      .def_prop_ro("inaccurate",
                   [](const Fit& fit) { return fit.status == FitStatus::inaccurate; });
}

LeastSquaresFit least_squares(const Machine& machine, const Data& x, const Data& y,
                              const Data* weights, bool intercept, bool coefficients_only) {
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    return fit_least_squares(context, rows.x, rows.y,
                             {.intercept = intercept,
                              .weights = rows.weights,
                              .minimum_norm = true,
                              .coefficients_only = coefficients_only});
  });
}

LeastSquaresFit extend_fit(const Machine& machine, const Data& x, const Data& y,
                           const Data* weights, const LeastSquaresFit& earlier) {
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    Accumulator accumulator(earlier);
    accumulator.add(context, rows.x, rows.y, rows.weights);
    return accumulator.solve(context, {.minimum_norm = true});
  });
}

RidgeFit ridge(const Machine& machine, const Data& x, const Data& y, const Data* weights,
               bool intercept, const std::vector<double>& alphas) {
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    return fit_ridge(
        context, rows.x, rows.y,
        {.target_alphas = alphas, .data = {.intercept = intercept, .weights = rows.weights}});
  });
}

}  // namespace

void bind_linear(nb::module_& module) {
  bind_model(module);
  bind_fit<LeastSquaresFit>(module, "LeastSquaresFit")
      .def_ro("rank", &LeastSquaresFit::rank)
      .def_ro("aliased", &LeastSquaresFit::aliased)
      .def_ro("digits", &LeastSquaresFit::digits)
      .def_prop_ro("has_moments", [](const LeastSquaresFit& fit) { return fit.moments != nullptr; })
      .def("__getstate__", state_of)
      .def("__setstate__", restore_fit);
  bind_fit<RidgeFit>(module, "RidgeFit");

  const nb::arg any;
  const auto or_none = nb::arg().none();
  module.def("fit_least_squares", least_squares, any, any, any, or_none, any, any);
  module.def("extend_least_squares", extend_fit, any, any, any, or_none, any);
  module.def("fit_ridge", ridge, any, any, any, or_none, any, any);
}

}  // namespace warpfit::python
