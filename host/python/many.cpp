// Grouped, rolling and expanding fits.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "calls.hpp"
#include "warpfit/grouped_model.hpp"
#include "warpfit/rolling.hpp"

namespace warpfit::python {
namespace {

using Labels = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;

std::span<const std::int64_t> span_of(const std::optional<Labels>& labels) {
  return labels ? std::span(labels->data(), labels->size()) : std::span<const std::int64_t>();
}

// A NumPy array or, on a GPU, one that speaks DLPack. It shares the values.
template <class Value, class T>
nb::object share(const FlatArray<T>& array) {
  if (array.size == 0) return nb::none();
  const nb::capsule owner(new FlatArray<T>(array),
                          [](void* freed) noexcept { delete static_cast<FlatArray<T>*>(freed); });
  const auto size = static_cast<std::size_t>(array.size);
  if (array.memory() == Memory::host) {
    return nb::ndarray<nb::numpy, Value>(array.data(), 1, &size, owner).cast();
  }
  return nb::cast(nb::ndarray<nb::array_api>(array.data(), 1, &size, owner, nullptr,
                                             nb::dtype<Value>(), nb::device::cuda::value,
                                             array.device.index));
}

nb::dict share_all(const ManyFits& fits) {
  nb::dict arrays;
  arrays["device"] = fits.device.name();
  arrays["status"] = share<std::int32_t>(fits.status);
  arrays["rows_used"] = share<Index>(fits.rows_used);
  arrays["target_status"] = share<std::int32_t>(fits.target_status);
  arrays["target_rows_used"] = share<Index>(fits.target_rows_used);
  arrays["coefficients"] = share<double>(fits.coefficients);
  arrays["std_errors"] = share<double>(fits.std_errors);
  arrays["residual_sd"] = share<double>(fits.residual_sd);
  arrays["r_squared"] = share<double>(fits.r_squared);
  arrays["rmse"] = share<double>(fits.rmse);
  arrays["fitted"] = share<double>(fits.fitted);
  arrays["residuals"] = share<double>(fits.residuals);
  return arrays;
}

// With `windows`, a fit for each row; else one for each group.
nb::dict fit_many(const Machine& machine, const Data& x, const Data& y, const Data* weights,
                  const std::optional<Groups>& groups, const ManyOptions& given, bool windows,
                  std::optional<Index> length, bool partial) {
  return share_all(run(machine, x, [&](Context& context) {
    const Rows rows(context, x, y, weights);
    ManyOptions options = given;
    options.weights = rows.weights;
    return windows ? fit_windows(context, rows.x, rows.y, {length, partial, groups}, options)
                   : fit_groups(context, rows.x, rows.y, groups.value(), options);
  }));
}

// `coefficients` is groups x targets x terms.
nb::object predict_groups(const Machine& machine, const Data& x, const Groups& groups,
                          const Numbers& coefficients, bool intercept) {
  const GroupedModel model{.features = coefficients.shape_ptr()[2] - (intercept ? 1 : 0),
                           .targets = coefficients.shape_ptr()[1],
                           .has_intercept = intercept,
                           .keys = {groups.keys().begin(), groups.keys().end()},
                           .coefficients = to_vector(coefficients)};
  return share<double>(
      run(machine, x, [&](Context& context) { return predict(context, model, x.view, groups); }));
}

void bind_groups(nb::module_& module) {
  nb::class_<Groups>(module, "Groups")
      .def_prop_ro(
          "keys",
          [](const Groups& groups) {
            const std::size_t count = groups.keys().size();
            // It is copied, and so never written.
            auto* keys = const_cast<std::int64_t*>(groups.keys().data());
            return nb::ndarray<nb::numpy, std::int64_t>(keys, 1, &count).cast(nb::rv_policy::copy);
          })
      .def_prop_ro("rows_dropped", &Groups::rows_dropped);
  module.def(
      "group_labels",
      [](const Machine& machine, const Data& x, const std::optional<Labels>& keys,
         const std::optional<Labels>& times, bool on_gpu) {
        const RowLabels labels{span_of(keys), span_of(times),
                               on_gpu ? Memory::device : Memory::host};
        return run(machine, x,
                   [&](Context& context) { return Groups::from_labels(context, labels); });
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("group_offsets", [](const Machine& machine, const Data& x, const Labels& offsets) {
    const std::span<const Index> given(offsets.data(), offsets.size());
    return run(machine, x, [&](Context& context) { return Groups::from_offsets(context, given); });
  });
}

}  // namespace

void bind_many(nb::module_& module) {
  bind_groups(module);
  nb::class_<ManyOptions>(module, "ManyOptions")
      .def("__init__", [](ManyOptions* options, bool intercept, double alpha,
                          std::optional<Index> min_rows, bool coefficients, bool std_errors,
                          bool residual_sd, bool r_squared, bool rmse, bool fitted,
                          bool residuals) {
        new (options) ManyOptions{
            .intercept = intercept,
            .alpha = alpha,
            .min_rows = min_rows,
            .outputs = {coefficients, std_errors, residual_sd, r_squared, rmse, fitted, residuals}};
      });
  module.def("fit_many", fit_many, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("predict_groups", predict_groups);
}

}  // namespace warpfit::python
