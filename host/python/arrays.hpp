// Python's arrays as the library's views, and the library's vectors as NumPy arrays.
#pragma once

#include <nanobind/ndarray.h>

#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "bindings.hpp"
#include "warpfit/context.hpp"

namespace warpfit::python {

/// A matrix that Python owns, and that this keeps alive.
struct Data {
  InputView view;
  Device device;  ///< Where it lies.
  std::vector<nb::ndarray<nb::ro>> arrays;
  std::vector<const void*> column_pointers;
  nb::object column_names;  ///< Null, or a frame's column labels, for error messages.
};

/// An array for a call to fill.
using Output = nb::ndarray<>;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

OutputView view_of(const Output& output);

/// A dense matrix of either type, in a context's memory.
struct Buffer {
  Buffer(Context& context, Index rows, Index cols, ScalarType type, Layout layout);

  std::shared_ptr<void> owner;
  OutputView view;
};

/// A copy, as a NumPy array.
nb::object to_numpy(std::span<const double> values, std::initializer_list<Index> shape);

inline std::vector<double> to_vector(const Numbers& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

}  // namespace warpfit::python
