#include <cmath>

#include "backend/training.hpp"
#include "runtime/backends.hpp"
#include "runtime/checks.hpp"
#include "training/check_options.hpp"
#include "training/layers.hpp"
#include "warpfit/error.hpp"

namespace warpfit {
namespace {

void check_network_call(const NetworkModel& model, const Dataset& data, const char* y_name) {
  check_network(model);
  check_pair(data.x, "x", data.y, y_name);
  check_columns_match(data, model.features(), model.targets(), "the model");
}

}  // namespace

void predict(Context& context, const NetworkModel& model, const InputView& x,
             const OutputView& out) {
  const InputView written = as_input(out);
  check_network_call(model, {x, written}, "out");
  if (x.rows == 0) return;
  Backends::of(context).for_views({x, "x"}, {written, "out"}).training().predict(model, x, out);
}

std::vector<double> root_mean_squared_error(Context& context, const NetworkModel& model,
                                            const InputView& x, const InputView& y) {
  const Dataset data{x, y};
  check_network_call(model, data, "y");
  if (x.rows == 0) throw InvalidArgument("x has no rows");
  Backend& backend = Backends::of(context).for_views({x, "x"}, {y, "y"});
  // An infinity need not reach the errors: tanh makes it 1.
  check_finite(backend.scan_columns(data), x.cols, Missing::error);
  std::vector<double> errors = backend.training().squared_errors(model, data);
  for (std::size_t t = 0; t < errors.size(); ++t) {
    errors[t] = std::sqrt(errors[t] / static_cast<double>(x.rows)) * model.target_scaling.scales[t];
  }
  return errors;
}

}  // namespace warpfit
