#include "arrays.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "calls.hpp"
#include "warpfit/error.hpp"

namespace warpfit::python {
namespace {

using Array = nb::ndarray<nb::ro>;

// Empty if no view can describe the array: for its type, its strides or its alignment.
std::optional<InputView> describe_array(const Array& array) {
  const bool single = array.dtype() == nb::dtype<float>();
  if (!single && array.dtype() != nb::dtype<double>()) return {};
  if (array.ndim() != 1 && array.ndim() != 2) return {};
  if (reinterpret_cast<std::uintptr_t>(array.data()) % array.itemsize() != 0) return {};

  const bool on_gpu = array.device_type() == nb::device::cuda::value ||
                      array.device_type() == nb::device::cuda_managed::value;
  InputView view{.data = array.data(),
                 .rows = array.shape_ptr()[0],
                 .cols = array.ndim() == 2 ? array.shape_ptr()[1] : 1,
                 .type = single ? ScalarType::float32 : ScalarType::float64,
                 .memory = on_gpu ? Memory::device : Memory::host};
  // The stride along an axis of length one means nothing.
  const Index row_step = view.rows > 1 ? array.stride(0) : view.cols;
  const Index column_step = view.cols > 1 ? array.stride(1) : view.rows;
  if (row_step == 1 && column_step >= view.rows) {
    view.layout = Layout::column_major;
    view.stride = column_step;
  } else if ((column_step == 1 || view.cols == 1) && row_step >= view.cols) {
    view.stride = row_step;
  } else {
    return {};
  }
  return view;
}

std::optional<Data> borrow_array(nb::handle source) {
  Array array;
  if (!nb::try_cast(source, array, false)) return {};
  const std::optional<InputView> view = describe_array(array);
  if (!view) return {};
  const bool on_gpu = view->memory == Memory::device;
  return Data{*view, on_gpu ? Device::cuda(array.device_id()) : Device::cpu(), {array}};
}

// Returns a new object, which Python owns: the view points into it.
Data* borrow_columns(const std::vector<Array>& columns) {
  auto data = std::make_unique<Data>(Data{.device = Device::cpu(), .arrays = columns});
  const InputView first = describe_array(columns.at(0)).value_or(InputView{});
  for (const Array& column : columns) {
    const std::optional<InputView> view = describe_array(column);
    if (!view || view->cols != 1 || view->layout != Layout::column_major ||
        view->rows != first.rows || view->type != first.type || view->memory != Memory::host) {
      return nullptr;
    }
    data->column_pointers.push_back(view->data);
  }
  data->view = {.column_pointers = static_cast<const void*>(data->column_pointers.data()),
                .rows = first.rows,
                .cols = std::ssize(columns),
                .layout = Layout::column_pointers,
                .type = first.type};
  return data.release();
}

// An uninitialised array of x's type on x's GPU, with a row for each of x's.
nb::ndarray<nb::array_api> allocate_beside(const Machine& machine, const Data& x,
                                           std::optional<Index> columns) {
  auto buffer = std::make_unique<Buffer>(run(machine, x, [&](Context& context) {
    return Buffer(context, x.view.rows, columns.value_or(1), x.view.type, Layout::row_major);
  }));
  const OutputView view = buffer->view;
  const nb::capsule owner(buffer.release(),
                          [](void* freed) noexcept { delete static_cast<Buffer*>(freed); });
  const std::size_t shape[] = {static_cast<std::size_t>(view.rows),
                               static_cast<std::size_t>(view.cols)};
  const auto type = view.type == ScalarType::float32 ? nb::dtype<float>() : nb::dtype<double>();
  return {view.data, columns ? 2U : 1U,       shape,         owner, nullptr,
          type,      nb::device::cuda::value, x.device.index};
}

void copy_to(const Machine& machine, const Data& from, const Output& to) {
  const OutputView view = view_of(to);
  run_unlocked(machine, from, [&](Context& context) { context.copy(from.view, view); });
}

template <class T>
bool all_finite(const nb::ndarray<const T, nb::c_contig, nb::device::cpu>& array) {
  // Adding one to an exponent of all ones carries into the sign's place. This form is vector code.
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr auto kExponent = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
  constexpr auto kOne = std::bit_cast<Bits>(std::numeric_limits<T>::min());
  Bits carries = 0;
  for (const T value : std::span(array.data(), array.size())) {
    carries |= (std::bit_cast<Bits>(value) & kExponent) + kOne;
  }
  return !std::signbit(std::bit_cast<T>(carries));
}

}  // namespace

OutputView view_of(const Output& output) {
  const std::optional<InputView> view = describe_array(Array(output));
  if (!view) throw InvalidArgument("the output must be a matrix of float32 or float64");
  return {output.data(), nullptr,      view->rows, view->cols,
          view->stride,  view->layout, view->type, view->memory};
}

Buffer::Buffer(Context& context, Index rows, Index cols, ScalarType type, Layout layout) {
  const auto allocate = [&]<class T>(T /*type*/) {
    const auto matrix = std::make_shared<Matrix<T>>(context.allocate<T>(rows, cols, layout));
    view = *matrix;
    owner = matrix;
  };
  type == ScalarType::float32 ? allocate(float{}) : allocate(double{});
}

nb::object to_numpy(std::span<const double> values, std::initializer_list<Index> shape) {
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  // It is copied, and so never written.
  auto* data = const_cast<double*>(values.data());
  return nb::ndarray<nb::numpy, double>(data, sizes.size(), sizes.data()).cast(nb::rv_policy::copy);
}

void bind_arrays(nb::module_& module) {
  nb::class_<Data>(module, "Data")
      .def_prop_ro("rows", [](const Data& data) { return data.view.rows; })
      .def_prop_ro("cols", [](const Data& data) { return data.view.cols; })
      .def_prop_ro("dtype",
                   [](const Data& data) {
                     return data.view.type == ScalarType::float32 ? "float32" : "float64";
                   })
      .def_prop_ro(
          "order",
          [](const Data& data) { return data.view.layout == Layout::row_major ? "C" : "F"; })
      .def("set_column_names",
           [](Data& data, nb::object names) { data.column_names = std::move(names); })
      .def_prop_ro("on_gpu", [](const Data& data) { return data.view.memory == Memory::device; });
  module.def("borrow", borrow_array);
  module.def("borrow_columns", borrow_columns, nb::rv_policy::take_ownership);
  module.def("allocate_beside", allocate_beside);
  module.def("all_finite", all_finite<double>, nb::arg().noconvert());
  module.def("all_finite", all_finite<float>, nb::arg().noconvert());
  module.def("copy", copy_to);
}

}  // namespace warpfit::python
