#include "selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "warpfit/error.hpp"

namespace warpfit::bench {
namespace {

Shape parse_shape(const std::string& text) {
  std::smatch parts;
  if (!std::regex_match(
          text, parts, std::regex(R"((?:([1-9]\d{0,10})x)?([1-9]\d{0,4})(?:\+([1-9]\d{0,4}))?)"))) {
    throw InvalidArgument(fmt::format("shape '{}' is not [ROWSx]FEATURES[+TARGETS]", text));
  }
  const Shape shape{parts[1].matched ? std::stoll(parts[1]) : 0, std::stoll(parts[2]),
                    parts[3].matched ? std::stoll(parts[3]) : 1};
  if (shape.features + shape.targets > kMaxColumns) {
    throw InvalidArgument(fmt::format("shape '{}' has over {} columns", text, kMaxColumns));
  }
  return shape;
}

std::regex parse_filter(const std::string& text) {
  try {
    return std::regex(text);
  } catch (const std::regex_error&) {
    throw InvalidArgument(fmt::format("filter '{}' is not a regular expression", text));
  }
}

Index rows_for(const Selection& selection, const Input& input) {
  // With fewer rows, the coefficients' statistical error is too large to check them by.
  const Index fewest = input.features + 101;
  Index rows = input.rows;
  if (rows == 0) {
    rows = static_cast<Index>(selection.bytes(input.place)) / input.columns() / input.value_bytes();
    rows = std::max(rows, fewest);
  }
  if (rows < fewest) {
    throw InvalidArgument(
        fmt::format("shape {}x{} needs at least {} rows", rows, input.features, fewest));
  }
  return selection.tiny ? std::min(rows, fewest + 100) : rows;
}

}  // namespace

std::vector<Shape> widths(std::initializer_list<Index> features) {
  std::vector<Shape> shapes;
  for (const Index count : features) shapes.push_back({0, count});
  return shapes;
}

double Selection::bytes(Place place) const {
  if (tiny) return 1 << 18;
  if (!gpu) return 256e6;
  return gigabytes * (place == Place::device ? 1e9 : 0.25e9);
}

std::function<bool(const std::string&)> Selection::name_filter() const {
  return [pattern = parse_filter(filter)](const std::string& name) {
    return std::regex_search(name, pattern);
  };
}

std::vector<Input> Selection::inputs(const std::vector<Placed>& list) const {
  std::vector<Input> all;
  for (const Placed& placed : list) {
    for (const auto [rows, features, targets] : placed.shapes) {
      for (const ScalarType type : {ScalarType::float64, ScalarType::float32}) {
        for (const Layout layout : {Layout::row_major, Layout::column_major}) {
          Input& input =
              all.emplace_back(Input{placed.place, type, layout, rows, features, targets});
          input.rows = rows_for(*this, input);
        }
      }
    }
  }
  return all;
}

std::vector<Input> Selection::get_estimator_inputs(const Shape& shape) const {
  std::vector all{inputs({{own_memory(), {shape}}}).front()};
  if (gpu && !tiny) all.push_back(inputs({{own_memory(), {{1000, 8}}}}).front());
  return all;
}

std::vector<Input> Selection::given_inputs_or(const std::vector<Placed>& on_cpu,
                                              const std::vector<Placed>& on_gpu) const {
  if (shapes.empty()) return inputs(gpu ? on_gpu : on_cpu);
  std::vector<Shape> given(shapes.size());
  std::ranges::transform(shapes, given.begin(), parse_shape);
  std::vector<Placed> list;
  for (const Place place : places.empty() ? std::vector{own_memory()} : places) {
    if (place != Place::host && !gpu) {
      throw InvalidArgument("pinned and device memory need --device cuda");
    }
    list.push_back({place, given});
  }
  return inputs(list);
}

}  // namespace warpfit::bench
