// Gradient descent and networks.
#include "warpfit/training.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"

namespace warpfit::python {
namespace {

// Weights, with a row for each input, and biases.
using LayerArrays =
    std::pair<nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>, Numbers>;

void bind_choices(nb::module_& module) {
  nb::enum_<Activation>(module, "Activation")
      .value("relu", Activation::relu)
      .value("tanh", Activation::tanh)
      .value("sigmoid", Activation::sigmoid)
      .value("identity", Activation::identity);
  nb::enum_<ScalarType>(module, "ScalarType")
      .value("float32", ScalarType::float32)
      .value("float64", ScalarType::float64);
  nb::enum_<Loss>(module, "Loss").value("squared", Loss::squared).value("huber", Loss::huber);
  nb::enum_<Optimizer>(module, "Optimizer")
      .value("sgd", Optimizer::sgd)
      .value("adam", Optimizer::adam);
  nb::enum_<Scaling>(module, "Scaling")
      .value("automatic", Scaling::automatic)
      .value("standard", Scaling::standard)
      .value("minmax", Scaling::minmax)
      .value("none", Scaling::none);
  nb::enum_<Schedule>(module, "Schedule")
      .value("constant", Schedule::constant)
      .value("inverse_time", Schedule::inverse_time);
}

void bind_options(nb::module_& module) {
  using Options = TrainingOptions;
  nb::class_<EpochReport>(module, "EpochReport")
      .def_ro("epoch", &EpochReport::epoch)
      .def_ro("loss", &EpochReport::loss);
  nb::class_<Options>(module, "TrainingOptions")
      .def(nb::init<>())
      .def_rw("optimizer", &Options::optimizer)
      .def_rw("learning_rate", &Options::learning_rate)
      .def_rw("epochs", &Options::epochs)
      .def_rw("batch_size", &Options::batch_size)
      .def_rw("momentum", &Options::momentum)
      .def_rw("nesterov", &Options::nesterov)
      .def_rw("beta1", &Options::beta1)
      .def_rw("beta2", &Options::beta2)
      .def_rw("epsilon", &Options::epsilon)
      .def_rw("schedule", &Options::schedule)
      .def_rw("decay", &Options::decay)
      .def_rw("decay_power", &Options::decay_power)
      .def_rw("loss", &Options::loss)
      .def_rw("huber_delta", &Options::huber_delta)
      .def_rw("loss_factor", &Options::loss_factor)
      .def_rw("l2", &Options::l2)
      .def_rw("patience", &Options::patience)
      .def_rw("tolerance", &Options::tolerance)
      .def_rw("restore_best", &Options::restore_best)
      .def_rw("validation_fraction", &Options::validation_fraction)
      .def_rw("scaling", &Options::scaling)
      .def_rw("precision", &Options::precision)
      .def_rw("shuffle", &Options::shuffle)
      .def_rw("seed", &Options::seed)
      .def_rw("resume", &Options::resume)
      .def_rw("incremental", &Options::incremental)
      .def_rw("on_epoch", &Options::on_epoch);
}

nb::list layers_of(const NetworkModel& model) {
  nb::list layers;
  for (const Layer& layer : model.layers) {
    layers.append(nb::make_tuple(to_numpy(layer.weights, {layer.inputs, layer.outputs}),
                                 to_numpy(layer.biases, {layer.outputs})));
  }
  return layers;
}

nb::tuple arrays_of(const ColumnScaling& scaling) {
  const Index columns = std::ssize(scaling.offsets);
  return nb::make_tuple(to_numpy(scaling.offsets, {columns}), to_numpy(scaling.scales, {columns}));
}

void bind_network(nb::module_& module) {
  using Model = NetworkModel;
  nb::class_<Model>(module, "NetworkModel")
      .def_prop_ro("layers", layers_of)
      .def_prop_ro("feature_scaling",
                   [](const Model& model) { return arrays_of(model.feature_scaling); })
      .def_prop_ro("target_scaling",
                   [](const Model& model) { return arrays_of(model.target_scaling); })
      .def("without_optimizer_state",
           [](Model model) {
             model.optimizer_state = {};
             return model;
           })
      .def("predict",
           [](const Model& model, const Machine& machine, const Data& x, const Output& out) {
             run_into(machine, x, out, [&](Context& context, const OutputView& view) {
               predict(context, model, x.view, view);
             });
           })
      .def("__getstate__", [](const Model& model) { return serialize(model); })
      .def("__setstate__", [](Model* model, const std::string& text) {
        new (model) Model(deserialize_network(text, "the pickle"));
      });
}

void bind_results(nb::module_& module) {
  using Summary = TrainingSummary;
  nb::class_<Summary>(module, "TrainingSummary")
      .def_prop_ro("status", [](const Summary& fit) { return name_of(fit.status); })
      .def_prop_ro("device", [](const Summary& fit) { return fit.device.name(); })
      .def_ro("advice", &Summary::advice)
      .def_ro("loss", &Summary::loss)
      .def_ro("validation_loss", &Summary::validation_loss)
      .def_ro("rows_used", &Summary::rows_used);
  nb::class_<DescentFit, Summary>(module, "DescentFit")
      .def_ro("model", &DescentFit::model)
      .def_ro("state", &DescentFit::state);
  nb::class_<NetworkFit, Summary>(module, "NetworkFit").def_ro("model", &NetworkFit::model);
}

DescentFit descent(const Machine& machine, const Data& x, const Data& y,
                   const TrainingOptions& training, bool intercept, const LinearModel* start) {
  DescentOptions options{.intercept = intercept, .training = training};
  if (start != nullptr) options.initial_model = *start;
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y);
    return fit_descent(context, rows.x, rows.y, options);
  });
}

NetworkFit network(const Machine& machine, const Data& x, const Data& y,
                   const TrainingOptions& training, Activation activation,
                   const std::vector<LayerArrays>& layers) {
  NetworkOptions options{.activation = activation, .training = training};
  for (const auto& [weights, biases] : layers) {
    options.initial_layers.push_back({weights.shape_ptr()[0], weights.shape_ptr()[1],
                                      to_vector(Numbers(weights)), to_vector(biases)});
  }
  return run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y);
    return fit_network(context, rows.x, rows.y, options);
  });
}

}  // namespace

void bind_training(nb::module_& module) {
  bind_choices(module);
  bind_network(module);
  bind_options(module);
  bind_results(module);
  const nb::arg any;
  module.def("fit_descent", descent, any, any, any, any, any, nb::arg().none());
  module.def("fit_network", network);
}

}  // namespace warpfit::python
