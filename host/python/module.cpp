#include "bindings.hpp"
#include "warpfit/error.hpp"

// nanobind already turns InvalidArgument into ValueError, and std::bad_alloc into MemoryError.
NB_MODULE(_core, module) {
  using namespace warpfit::python;
  nb::set_leak_warnings(false);  // A daemon thread may still hold objects at exit.
  module.attr("__version__") = WARPFIT_VERSION;
  const nb::exception<warpfit::DeviceError> device_error(module, "DeviceError", PyExc_RuntimeError);
  device_error.attr("__doc__") = "A GPU that is absent, full or faulty.";
  bind_calls(module);
  bind_arrays(module);
  bind_linear(module);
  bind_accumulator(module);
  bind_inference(module);
  bind_many(module);
  bind_estimators(module);
  bind_training(module);
}
