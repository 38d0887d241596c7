#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input.hpp"
#include "warpfit/least_squares.hpp"

namespace warpfit::bench {

struct Shape {
  Index rows = 0;  ///< 0 means as many as fill a large case.
  Index features = 0;
  Index targets = 1;
};

/// Large shapes of those widths.
std::vector<Shape> widths(std::initializer_list<Index> features);

/// Some shapes in one place.
struct Placed {
  Place place = Place::host;
  std::vector<Shape> shapes;
};

/// Which cases to run.
struct Selection {
  bool gpu = false;
  bool tiny = false;                ///< Shrinks each case to a few hundred rows.
  double gigabytes = 8;             ///< Of input on a GPU.
  Form form = Form::automatic;      ///< Of least squares.
  std::vector<std::string> shapes;  ///< `[ROWSx]FEATURES[+TARGETS]`, in place of the list.
  std::vector<Place> places;        ///< For `shapes`; empty means the device's own memory.
  std::string filter;               ///< A regular expression that a name must contain.

  Place own_memory() const { return gpu ? Place::device : Place::host; }

  /// The size of a large case.
  double bytes(Place place) const;

  std::function<bool(const std::string& name)> name_filter() const;

  /// Each shape in both types and both layouts.
  std::vector<Input> inputs(const std::vector<Placed>& list) const;

  /// Row-major float64 input of `shape`, in the device's own memory. A GPU also gets a small one.
  std::vector<Input> get_estimator_inputs(const Shape& shape) const;

  /// `shapes` in each of `places`, or if there are none, the list for the device.
  std::vector<Input> given_inputs_or(const std::vector<Placed>& on_cpu,
                                     const std::vector<Placed>& on_gpu) const;
};

}  // namespace warpfit::bench
